// Turns source into a program for one device, by way of the binaries that are kept on disk.
#pragma once

#include <cstdlib>
#include <string>

#include <weft/base/system/cache_folder.hpp>
#include <weft/opencl/limits.hpp>
#include <weft/opencl/ptx_assembler.hpp>
#include <weft/opencl/recipe.hpp>
#include <weft/runtime/disk_cache.hpp>

namespace weft::detail::opencl {

// Empty, if programs are not to be kept.
inline std::filesystem::path program_folder(const std::string& platform) {
  const char* const text = std::getenv("WEFT_CACHE");
  const std::string_view setting = text != nullptr ? text : "";
  if (setting == "off" || setting == "0") return {};
  std::error_code failure;
  if (!setting.empty()) {
    return std::filesystem::absolute(std::filesystem::path(setting) / "programs", failure);
  }
  // PoCL has a cache, and compiles again when asked for a binary. Oclgrind's reports quote source.
  if (platform == "Portable Computing Language" || platform == "Oclgrind") return {};
  const std::filesystem::path shared = user_cache_folder();
  return shared.empty() ? shared : shared / "weft" / "programs";
}

// Thread-safe.
class program_builder {
 public:
  program_builder(compute::context context, compute::device id, const device_limits& limits)
      : context_(std::move(context)),
        id_(std::move(id)),
        options_(limits.rounds_division ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w"),
        compiler_(join({id_.platform().name(), "\n", id_.platform().version(), "\n", id_.name(),
                        "\n", id_.version(), "\n", id_.driver_version(), "\n", options_, "\n"})),
        nvidia_capability_(limits.nvidia_capability),
        binaries_(program_folder(id_.platform().name()), 256 << 20) {}

  // What is kept is the binary before any edit, so the source is all that it depends on.
  WEFT_COLD compute::kernel build(const recipe& wanted, const std::string& source) const {
    const std::string key = compiler_ + source;
    if (const std::optional<std::string> kept = binaries_.find(key)) {
      try {
        return kernel_of(wanted, *kept, {});
      } catch (const compute::opencl_error&) {
        // The driver has changed without saying so. The entry is replaced below.
      }
    }
    const compute::program program = compile(wanted.name, source);
    if (!binaries_.is_on() && wanted.edit == nullptr) return {program, wanted.name};
    const std::string binary = binary_of(program);
    if (!binary.empty()) binaries_.store(key, binary);
    return kernel_of(wanted, binary, program);
  }

 private:
  compute::program compile(const char* name, const std::string& source) const {
    compute::program program = compute::program::create_with_source(source, context_);
    const cl_int status = clBuildProgram(program.get(), 1, &id_.get(), options_, nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      fail<device_error>({name, ": ", id_.name(), " failed to build the kernel:\n",
                          program.get_build_info<std::string>(CL_PROGRAM_BUILD_LOG, id_)});
    }
    check(name, status);
    return program;
  }

  // Empty, if the driver gives none. The caller's context may have other devices too.
  std::string binary_of(const compute::program& program) const {
    const std::vector<compute::device> all = program.get_devices();
    const auto mine = to_size(std::find(all.begin(), all.end(), id_) - all.begin());
    std::vector<std::size_t> sizes(all.size());
    const auto ask = [&](cl_program_info question, auto& answers) {
      return clGetProgramInfo(program.get(), question, answers.size() * sizeof answers[0],
                              answers.data(), nullptr) == CL_SUCCESS;
    };
    if (mine == all.size() || !ask(CL_PROGRAM_BINARY_SIZES, sizes)) return {};
    std::vector<std::string> binaries(all.size());
    std::vector<char*> places(all.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      binaries[i].resize(sizes[i]);
      places[i] = binaries[i].data();
    }
    return ask(CL_PROGRAM_BINARIES, places) ? binaries[mine] : std::string();
  }

  compute::program load(const std::string& binary) const {
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    cl_int status = CL_SUCCESS;
    compute::program program(
        clCreateProgramWithBinary(context_.get(), 1, &id_.get(), &size, &bytes, nullptr, &status),
        false);
    if (status == CL_SUCCESS) {
      status = clBuildProgram(program.get(), 1, &id_.get(), options_, nullptr, nullptr);
    }
    if (status != CL_SUCCESS) throw compute::opencl_error(status);
    return program;
  }

  // That is kept too, by its PTX. An empty entry says that there is none to be had.
  std::optional<compute::kernel> from_machine_code(const recipe& wanted,
                                                   const std::string& ptx) const {
    const std::string key = compiler_ + ptx;
    std::optional<std::string> code = binaries_.find(key);
    if (!code) {
      code = assemble_ptx(ptx, nvidia_capability_).value_or("");
      binaries_.store(key, *code);
    }
    try {
      if (!code->empty()) return compute::kernel(load(*code), wanted.name);
    } catch (const compute::opencl_error&) {
      binaries_.store(key, "");
    }
    return std::nullopt;
  }

  // `built` is the program of that binary, if it is at hand.
  compute::kernel kernel_of(const recipe& wanted, const std::string& binary,
                            const compute::program& built) const {
    std::string edited = binary;
    const bool needs_edit = wanted.edit != nullptr && wanted.edit(edited);
    if (wanted.may_use_ptx && binaries_.is_on()) {
      if (auto kernel = from_machine_code(wanted, edited)) return *kernel;
    }
    try {
      if (edited != binary) return {load(edited), wanted.name};
    } catch (const compute::opencl_error&) {
      if (needs_edit) throw;
    }
    return {built.get() != nullptr ? built : load(binary), wanted.name};
  }

  compute::context context_;
  compute::device id_;
  const char* options_;
  std::string compiler_;  // all that a binary depends on, beside its source
  int nvidia_capability_;
  disk_cache binaries_;
};

}  // namespace weft::detail::opencl
