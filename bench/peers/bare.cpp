// A device's limits through bare OpenCL: copying, enqueueing, and transfers of pinned memory.
#include <cstring>
#include <memory>

#include "peers/opencl_queue.hpp"

namespace bench {
namespace {

constexpr const char* source = R"(
kernel void copy(global float4* y, global const float4* x) {
  y[get_global_id(0)] = x[get_global_id(0)];
}
kernel void tiny_contiguous(global float4* y, global const float4* a, global const float4* b,
                            global const float4* c) {
  const size_t i = get_global_id(0);
  y[i] = a[i] * b[i] + c[i];
})";

// The arguments are set once, so a call is nothing but the enqueue.
job launch(const problem& work, const workspace& memory) {
  auto program = compute::program::create_with_source(source, queue().get_context());
  program.build();
  compute::kernel kernel(program, work.operation);
  std::vector<compute::buffer> buffers = {uploaded(work.output, memory.output)};
  for (std::size_t i = 0; i < work.inputs.size(); ++i) {
    buffers.push_back(uploaded(work.inputs[i], memory.inputs[i]));
  }
  for (std::size_t i = 0; i < buffers.size(); ++i) kernel.set_arg(i, buffers[i]);

  const auto items = static_cast<std::size_t>(work.output.size() / 4);
  const std::size_t group = std::min<std::size_t>(items, 256);
  const auto run = [kernel, buffers, items, group, commands = queue().get()] {
    const cl_int status = clEnqueueNDRangeKernel(commands, kernel.get(), 1, nullptr, &items, &group,
                                                 0, nullptr, nullptr);
    if (status != CL_SUCCESS) throw compute::opencl_error(status);
  };
  return queued(run, buffers[0], memory);
}

job transfer(const problem& work, const workspace& memory) {
  const auto bytes = static_cast<std::size_t>(work.output.bytes());
  const compute::buffer backing(queue().get_context(), bytes, CL_MEM_ALLOC_HOST_PTR);
  const std::shared_ptr<void> pinned(
      queue().enqueue_map_buffer(backing, CL_MAP_READ | CL_MAP_WRITE, 0, bytes),
      [=](void* mapped) { queue().enqueue_unmap_buffer(backing, mapped).wait(); });

  if (work.operation == "upload") {
    std::memcpy(pinned.get(), memory.inputs[0], bytes);
    const compute::buffer there = uploaded(work.output, memory.output);
    return queued([=] { queue().enqueue_write_buffer(there, 0, bytes, pinned.get()); }, there,
                  memory);
  }
  const compute::buffer there = uploaded(work.inputs[0], memory.inputs[0]);
  return {.run = [=] { queue().enqueue_read_buffer(there, 0, bytes, pinned.get()); },
          .fetch = [=] { std::memcpy(memory.output, pinned.get(), bytes); }};
}

std::string describe_bare() {
  return queue().get_device().name();
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"bare", {"copy", "tiny_contiguous"}, launch, describe_bare},
          {"bare_pinned", {"upload", "download"}, transfer, describe_bare}};
}

}  // namespace bench
