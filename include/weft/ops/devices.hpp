// Choosing a device. With interop/opencl.hpp, this is all that needs OpenCL.
#pragma once

#include <vector>

#include <weft/base/linkage.hpp>
#include <weft/cpu/backend.hpp>

namespace weft {

// GPUs are listed first. An index gives the same device on every call.
device opencl(std::int64_t index = 0);

// The CPU, and then every OpenCL device that works.
std::vector<device> devices();

// The device that WEFT_DEVICE names, or else the strongest GPU, or else the CPU.
device best_device();

}  // namespace weft

#if !defined(WEFT_COMPILED)
#include <weft/ops/device_choice.hpp>
#endif
