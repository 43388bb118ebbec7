// All of weft: the core, and the OpenCL devices.
#pragma once

#include <weft/core.hpp>
#include <weft/interop/opencl.hpp>
#include <weft/ops/devices.hpp>
