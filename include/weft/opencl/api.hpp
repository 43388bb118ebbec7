// The parts of Boost.Compute that weft uses, and the translation of OpenCL's errors into weft's.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#ifdef WEFT_OPENCL_DYNAMIC
#include <weft/opencl/dynamic.hpp>
#endif

// Not <boost/compute/core.hpp>: it costs more, and does not compile in every release.
#include <boost/compute/buffer.hpp>
#include <boost/compute/command_queue.hpp>
#include <boost/compute/kernel.hpp>
#include <boost/compute/platform.hpp>
#include <boost/compute/program.hpp>

#include <weft/base/error.hpp>

namespace weft::detail::opencl {

namespace compute = boost::compute;

constexpr bool means_no_room(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
}

inline std::string status_text(cl_int status) {
  return join({compute::opencl_error::to_string(status), " (OpenCL error ", status, ")"});
}

inline void check(const char* operation, cl_int status) {
  if (status == CL_SUCCESS) return;
  if (means_no_room(status)) fail<out_of_memory>({operation, ": ", status_text(status)});
  fail<device_error>({operation, ": ", status_text(status)});
}

// Calls `action`, so that no exception of Boost's reaches the user.
template <class Action>
auto translating_errors(const char* operation, const Action& action) {
  try {
    return action();
  } catch (const compute::opencl_error& failure) {
    check(operation, failure.error_code());
    throw;
  }
}

}  // namespace weft::detail::opencl
