// argmin, argmax and topk. NaN counts as the best value, and of equal values the first does.
#pragma once

#include <weft/cpu/kernels.hpp>
#include <weft/expr/eval.hpp>
#include <weft/ops/sweep.hpp>

namespace weft {

template <class T>
struct topk_result {
  tensor<T> values;
  tensor<std::int64_t> indices;
};

namespace detail {
inline namespace WEFT_ISA {

template <bool Largest, class T>
node_ref make_ranking(const node_ref& input, const swept_axes& swept, const layout& where,
                      index_t count = 1) {
  const host_function kernel = cpu::kernel<cpu::for_ranking<working<T>, Largest>>;
  return make_operation(make_primitive(ranking{swept.mask, count, Largest}, kernel), dtype::i64,
                        where, input);
}

template <bool Largest, class X>
lazy<index_t> find_best(const char* operation, const X& x, index_t axis, bool keeps_dims) {
  const node_ref input = to_node(x, operation);
  const swept_axes swept(operation, axis, input->shape());
  swept.check_not_empty(operation, axis, input->shape());
  return make_lazy<index_t>(
      make_ranking<Largest, value_of<X>>(input, swept, swept.reduced(input->where, keeps_dims)));
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

template <detail::tensor_like X>
lazy<std::int64_t> argmin(const X& x, std::int64_t axis) {
  return detail::find_best<false>("argmin", x, axis, false);
}

template <detail::tensor_like X>
lazy<std::int64_t> argmin(const X& x, std::int64_t axis, detail::keep_dims_t /*keep_dims*/) {
  return detail::find_best<false>("argmin", x, axis, true);
}

template <detail::tensor_like X>
lazy<std::int64_t> argmax(const X& x, std::int64_t axis) {
  return detail::find_best<true>("argmax", x, axis, false);
}

template <detail::tensor_like X>
lazy<std::int64_t> argmax(const X& x, std::int64_t axis, detail::keep_dims_t /*keep_dims*/) {
  return detail::find_best<true>("argmax", x, axis, true);
}

// The k largest values along an axis, the largest first. It is computed at once.
template <detail::tensor_like X>
topk_result<detail::value_of<X>> topk(const X& x, std::int64_t k, std::int64_t axis = -1) {
  using T = detail::value_of<X>;
  const detail::node_ref input = detail::to_node(x, "topk");
  const detail::swept_axes swept("topk", axis, input->shape());
  if (k < 0 || k > swept.length) {
    detail::fail<shape_error>({"topk: got k = ", k, ", but axis ", axis, " of ", input->shape(),
                               " allows 0 to ", swept.length});
  }
  const detail::node_ref indices =
      detail::make_ranking<true, T>(input, swept, swept.result_of(input->where, k), k);
  const auto [best, places] =
      eval(detail::make_lazy<T>(detail::make_second_result(indices, detail::dtype_of<T>)),
           detail::make_lazy<std::int64_t>(indices));
  return {best, places};
}

}  // namespace WEFT_ISA
}  // namespace weft
