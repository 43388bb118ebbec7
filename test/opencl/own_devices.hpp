// Devices that a test has to itself, and a little work for them.
#pragma once

#include <cstdlib>
#include <optional>

#include <opencl/mock_driver.hpp>
#include <support/arrays.hpp>
#include <weft/opencl/api.hpp>
#include <weft/weft.hpp>

namespace weft_test {

namespace compute = boost::compute;

// Sets an environment variable for as long as it lives.
class scoped_variable {
 public:
  scoped_variable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ~scoped_variable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

inline compute::command_queue new_queue(cl_command_queue_properties properties = 0) {
  const compute::command_queue known(opencl_queue(opencl()));
  return {known.get_context(), known.get_device(), properties};
}

// With an empty pool and no programs, and with the limits that the driver claims just now.
inline device new_device() {
  return from_opencl_queue(new_queue());
}

[[gnu::noinline]] inline tensor<float> doubled(const tensor<float>& x) {
  return x + x;
}

inline verdict works(const device& dev) {
  return agrees(doubled(ramp({3}, dev)), {0, 2, 4});
}

}  // namespace weft_test
