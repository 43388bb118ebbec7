// Sharing queues and buffers with the caller's own OpenCL code, without copies.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#if defined(__APPLE__)
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include <weft/base/linkage.hpp>
#include <weft/expr/tensor.hpp>

namespace weft {
namespace detail::opencl {

cl_mem buffer_of(const node& stored);
node_ref borrow_buffer(backend& home, cl_mem handle, dtype type, const layout& where);

}  // namespace detail::opencl

// A device that works on the caller's in-order queue, which it retains. One queue has one device.
device from_opencl_queue(cl_command_queue queue);

// Not retained for the caller: it lasts as long as the device.
cl_command_queue opencl_queue(const device& dev);

struct opencl_memory {
  cl_mem buffer;
  std::int64_t offset;  // of the tensor's first element, in elements
};

// Keep the tensor until your commands are queued: after that its buffer may go to another tensor.
template <class T>
opencl_memory opencl_buffer(const tensor<T>& of) {
  const detail::node& stored = detail::node_of(of, "opencl_buffer");
  return {detail::opencl::buffer_of(stored), stored.where.offset};
}

// A tensor on the caller's buffer, which it retains. Strides and the offset count elements.
template <detail::element T>
tensor<T> borrow(const device& dev, cl_mem buffer, const ints& shape, const ints& strides,
                 std::int64_t offset = 0) {
  return detail::make_tensor<T>(detail::opencl::borrow_buffer(
      backend_of(dev), buffer, detail::dtype_of<T>, {shape, strides, offset}));
}

template <detail::element T>
tensor<T> borrow(const device& dev, cl_mem buffer, const ints& shape) {
  detail::check_shape("borrow", shape);
  return borrow<T>(dev, buffer, shape, detail::row_major(shape).strides);
}

}  // namespace weft

#if !defined(WEFT_COMPILED)
#include <weft/interop/opencl_sharing.hpp>
#endif
