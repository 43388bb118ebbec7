#include "library/allocations.hpp"
#include "library/tensors.hpp"

namespace bench {
namespace {

// Adds the number of allocations in one call, on the heap and on the device.
job counting_allocations(job timed) {
  timed.count = [run = timed.run] {
    const auto total = [] { return heap_allocations() + measured_device().stats().allocations; };
    const std::int64_t before = total();
    run();
    const std::int64_t made = total() - before;
    return counters{{"allocations", static_cast<double>(made)}};
  };
  return timed;
}

job tiny_work(const problem& work, const workspace& memory) {
  const auto a = input<float>(work, memory, 0), b = input<float>(work, memory, 1);
  if (work.operation == "tiny_matmul") {
    return assignment<float>(work, memory, [=] { return weft::matmul(a, b); });
  }
  const auto c = input<float>(work, memory, 2);
  return assignment<float>(work, memory, [=] { return a * b + c; });
}

job prepare_fixed_costs(const problem& work, const workspace& memory) {
  if (work.operation.starts_with("tiny")) return counting_allocations(tiny_work(work, memory));

  const auto source = on_host<float>(work.inputs[0], memory.inputs[0]);
  auto result = on_host<float>(work.output, memory.output);
  const auto wait = [] { measured_device().sync(); };
  if (work.operation == "download") {
    const auto there = source.to(measured_device());
    return {.run = [=]() mutable { result.copy_from(there); }, .wait = wait};
  }
  auto there = result.to(measured_device());
  return {.run = [=]() mutable { there.copy_from(source); },
          .wait = wait,
          .fetch = [=]() mutable { result.copy_from(there); }};
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"weft",
           {"tiny_contiguous", "tiny_matmul", "upload", "download"},
           prepare_fixed_costs,
           describe_device}};
}

}  // namespace bench
