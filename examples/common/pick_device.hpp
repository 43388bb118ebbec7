// Only the file that picks the device needs <weft/weft.hpp>, and with it Boost. The examples
// include <weft/core.hpp>, and still run on whichever device they are handed.
#pragma once

#include <weft/core.hpp>

// weft::best_device(), or the CPU in a build without OpenCL.
weft::device pick_device();
