#include "pick_device.hpp"

#ifdef EXAMPLES_WITH_OPENCL

#include <weft/weft.hpp>

weft::device pick_device() {
  return weft::best_device();
}

#else

#include <cstdlib>
#include <string_view>

weft::device pick_device() {
  const char* name = std::getenv("WEFT_DEVICE");
  if (name == nullptr || std::string_view(name) == "cpu") return weft::cpu();
  throw weft::device_error("this build has no OpenCL, so its only device is cpu");
}

#endif
