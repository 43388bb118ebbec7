// xtensor with xsimd, and with OpenMP for all but small work.
#define XTENSOR_USE_XSIMD
#define XTENSOR_USE_OPENMP
#define XTENSOR_OPENMP_TRESHOLD 32768

#if __has_include(<xtensor/core/xnoalias.hpp>)
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/core/xnoalias.hpp>
#include <xtensor/views/xview.hpp>
#else
#include <xtensor/xadapt.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xview.hpp>
#endif

#include "common/harness.hpp"

namespace bench {
namespace {

template <xt::layout_type Order = xt::layout_type::row_major>
auto adapted(const operand& layout, void* memory) {
  const std::array shape = {static_cast<std::size_t>(layout.shape[0]),
                            static_cast<std::size_t>(layout.shape[1])};
  return xt::adapt<Order>(static_cast<float*>(memory), shape[0] * shape[1], xt::no_ownership(),
                          shape);
}

job prepare_xtensor(const problem& work, const workspace& memory) {
  auto y = adapted(work.output, memory.output);
  const auto a = adapted(work.inputs[0], memory.inputs[0]);
  const auto b = adapted(work.inputs[1], memory.inputs[1]);
  const auto c = adapted(work.inputs.back(), memory.inputs.back());
  if (work.operation == "activation") {
    return {[=]() mutable { xt::noalias(y) = a / (1.0F + xt::exp(-b)); }};
  }
  if (work.operation == "broadcast") {
    return {[=]() mutable { xt::noalias(y) = xt::maximum(a * b + c, 0.0F); }};
  }
  if (work.operation == "transposed") {
    const auto by_columns =
        adapted<xt::layout_type::column_major>(work.inputs[1], memory.inputs[1]);
    return {[=]() mutable { xt::noalias(y) = a + by_columns; }};
  }
  if (work.operation == "strided") {
    const std::int64_t end = work.inputs[1].shape[1];
    return {[=]() mutable { xt::noalias(y) = a + xt::view(b, xt::all(), xt::range(0, end, 2)); }};
  }
  return {[=]() mutable { xt::noalias(y) = a * b + c; }};
}

std::string describe_xtensor() {
  return "xtensor 0." + std::to_string(XTENSOR_VERSION_MINOR);
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"xtensor",
           {"contiguous", "activation", "broadcast", "transposed", "strided"},
           prepare_xtensor,
           describe_xtensor}};
}

}  // namespace bench
