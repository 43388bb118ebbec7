// What the plug-in exports, and how a host loads a copy of it.
#pragma once

#include <dlfcn.h>

#include <filesystem>

#include <support/files.hpp>
#include <weft/fwd.hpp>

namespace weft_test {

struct plugin_calls {
  weft::device (*device)(bool on_opencl);
  int (*thread_count)();
  weft::tensor<float> (*ones)(int count, const weft::device& dev);
  weft::lazy<float> (*twice_plus)(const weft::lazy<float>& a, const weft::lazy<float>& b);
  // For a host that knows no weft. Gives the device's identity, or null for a wrong result.
  const void* (*work)(bool on_opencl);
};

// Each is a file of its own, and so a new library to the loader.
class loaded_plugin {
 public:
  explicit loaded_plugin(const std::string& original) {
    std::filesystem::copy_file(original, folder_ / "plugin.so");
    library_ = dlopen((folder_ / "plugin.so").c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_ == nullptr) throw std::runtime_error(dlerror());
    calls_ = static_cast<const plugin_calls*>(dlsym(library_, "weft_test_plugin"));
    if (calls_ == nullptr) throw std::runtime_error(dlerror());
  }
  ~loaded_plugin() { dlclose(library_); }

  const plugin_calls* operator->() const { return calls_; }

 private:
  scratch_folder folder_;
  void* library_ = nullptr;
  const plugin_calls* calls_ = nullptr;
};

}  // namespace weft_test
