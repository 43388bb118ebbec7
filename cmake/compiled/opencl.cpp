// The OpenCL back end.
#include <weft/interop/opencl_sharing.hpp>
#include <weft/ops/device_choice.hpp>
