#include <clblast.h>

#include "peers/opencl_queue.hpp"

namespace bench {
namespace {

job prepare_clblast(const problem& work, const workspace& memory) {
  const auto size = [&](const char* name) { return static_cast<std::size_t>(work.option(name)); };
  const std::size_t m = size("m"), n = size("n"), k = size("k");
  const compute::buffer a = uploaded(work.inputs[0], memory.inputs[0]);
  const compute::buffer b = uploaded(work.inputs[1], memory.inputs[1]);
  const compute::buffer c = uploaded(work.output, memory.output);
  // CLBlast multiplies the old output by a beta of 0, so that must not be NaN.
  const float zero = 0;
  queue().enqueue_fill_buffer(c, &zero, sizeof zero, 0, c.size());

  constexpr auto by_rows = clblast::Layout::kRowMajor;
  constexpr auto plain = clblast::Transpose::kNo;
  cl_command_queue commands = queue().get();
  std::size_t scratch_bytes = 0;
  clblast::GemmTempBufferSize<float>(by_rows, plain, plain, m, n, k, 0, k, 0, n, 0, n, &commands,
                                     scratch_bytes);
  const compute::buffer scratch(queue().get_context(), scratch_bytes + 1);

  const auto run = [=]() mutable {
    const auto status = clblast::Gemm(by_rows, plain, plain, m, n, k, 1.0F, a.get(), 0, k, b.get(),
                                      0, n, 0.0F, c.get(), 0, n, &commands, nullptr, scratch.get());
    if (status != clblast::StatusCode::kSuccess) {
      throw std::runtime_error("CLBlast error " + std::to_string(static_cast<int>(status)));
    }
  };
  return queued(run, c, memory);
}

std::string describe_clblast() {
  return "CLBlast, untuned, on " + queue().get_device().name();
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"clblast", {"matmul"}, prepare_clblast, describe_clblast}};
}

}  // namespace bench
