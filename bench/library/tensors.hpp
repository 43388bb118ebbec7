// Puts a problem's operands on the device that is being measured.
#pragma once

#include <memory>

#include <weft/core.hpp>

#include "common/harness.hpp"

namespace bench {

#ifdef BENCH_OPENCL
weft::device measured_device();
#else
inline weft::device measured_device() {
  return weft::cpu();
}
#endif

inline std::string describe_device() {
  return measured_device().name();
}

template <class T>
weft::tensor<T> on_host(const operand& layout, void* memory) {
  return weft::borrow(static_cast<T*>(memory), layout.shape, layout.strides);
}

// On the CPU these are the workspace itself, as they are for the peers.
template <class T>
weft::tensor<T> input(const problem& work, const workspace& memory, std::size_t index) {
  return on_host<T>(work.inputs[index], memory.inputs[index]).to(measured_device());
}

// A job that builds an expression and assigns it to the output, every time.
template <class T, class MakeExpression>
job assignment(const problem& work, const workspace& memory, const MakeExpression& make) {
  const weft::device dev = measured_device();
  weft::tensor<T> host = on_host<T>(work.output, memory.output);
  weft::tensor<T> output = host.to(dev);
  job result{.run = [=]() mutable { output.assign(make()); }};
  if (dev != weft::cpu()) {
    result.wait = [=] { dev.sync(); };
    result.fetch = [=]() mutable { host.copy_from(output); };
  }
  return result;
}

// A job whose `run` leaves a new tensor in `latest`.
template <class T>
job job_giving(const problem& work, const workspace& memory, const std::function<void()>& run,
               const std::shared_ptr<weft::tensor<T>>& latest, const counters& figures) {
  const weft::device dev = measured_device();
  const weft::tensor<T> host = on_host<T>(work.output, memory.output);
  job result{
      .run = run, .fetch = [=] { host.copy_from(*latest); }, .count = [=] { return figures; }};
  if (dev != weft::cpu()) result.wait = [=] { dev.sync(); };
  return result;
}

inline double launches_of(const std::function<void()>& run) {
  const std::int64_t before = measured_device().stats().kernels_launched;
  run();
  return static_cast<double>(measured_device().stats().kernels_launched - before);
}

}  // namespace bench
