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
}
kernel void tiny_layer(global float* y, global const float* x, global const float* w, float step) {
  const size_t i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < 16; ++k) sum += x[i / 16 * 16 + k] * w[k * 16 + i % 16];
  y[i] = max(sum, 0.0f) * step + x[i];
})";

compute::program built_program() {
  auto program = compute::program::create_with_source(source, queue().get_context());
  program.build();
  return program;
}

void enqueue(cl_command_queue commands, cl_kernel kernel, std::size_t items) {
  const std::size_t group = std::min<std::size_t>(items, 256);
  const cl_int status =
      clEnqueueNDRangeKernel(commands, kernel, 1, nullptr, &items, &group, 0, nullptr, nullptr);
  if (status != CL_SUCCESS) throw compute::opencl_error(status);
}

// The arguments are set once, so a call is nothing but the enqueue.
job launch(const problem& work, const workspace& memory) {
  compute::kernel kernel(built_program(), work.operation);
  std::vector<compute::buffer> buffers = {uploaded(work.output, memory.output)};
  for (std::size_t i = 0; i < work.inputs.size(); ++i) {
    buffers.push_back(uploaded(work.inputs[i], memory.inputs[i]));
  }
  for (std::size_t i = 0; i < buffers.size(); ++i) kernel.set_arg(i, buffers[i]);

  const auto items = static_cast<std::size_t>(work.output.size() / 4);
  const auto run = [kernel, buffers, items, commands = queue().get()] {
    enqueue(commands, kernel.get(), items);
  };
  return queued(run, buffers[0], memory);
}

// Likewise, with a kernel object and a buffer for each layer.
job launch_chain(const problem& work, const workspace& memory) {
  const compute::program program = built_program();
  const compute::buffer weights = uploaded(work.inputs[1], memory.inputs[1]);
  std::vector<compute::buffer> buffers = {uploaded(work.inputs[0], memory.inputs[0])};
  std::vector<compute::kernel> kernels;
  const int layers = work.option("layers");
  for (int i = 0; i < layers; ++i) {
    const compute::buffer input = buffers.back();
    buffers.push_back(uploaded(work.output, memory.output));
    kernels.emplace_back(program, "tiny_layer");
    kernels.back().set_args(buffers.back(), input, weights, 1 / static_cast<float>(layers));
  }
  const auto items = static_cast<std::size_t>(work.output.size());
  const auto run = [kernels, buffers, weights, items, commands = queue().get()] {
    for (const compute::kernel& kernel : kernels) enqueue(commands, kernel.get(), items);
  };
  return queued(run, buffers.back(), memory);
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
          {"bare", {"replay"}, launch_chain, describe_bare},
          {"bare_pinned", {"upload", "download"}, transfer, describe_bare}};
}

}  // namespace bench
