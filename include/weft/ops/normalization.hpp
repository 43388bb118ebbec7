// l2_normalize and softmax.
#pragma once

#include <weft/cpu/kernels.hpp>
#include <weft/graph/sum_scaling.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/maths.hpp>
#include <weft/ops/reduction.hpp>

namespace weft {
namespace detail {

// A few long lines divide better among threads as separate reductions. On the CPU a line is held
// in scratch memory, which bounds its length.
inline bool suits_one_pass(const node& input, const swept_axes& swept) {
  constexpr index_t short_line = 32768;
  constexpr index_t many_lines = 128;
  if (!std::has_single_bit(swept.mask)) return false;
  if (swept.length <= short_line) return true;
  return input.where.size() / swept.length >= many_lines &&
         (!input.home->about.is_host || swept.length <= 8 * short_line);
}

// The largest epsilon that kernels take. Its root is above the norm of any finite floats.
template <class W>
inline constexpr double most_epsilon = std::same_as<W, float>
                                           ? 0x1p316
                                           : std::numeric_limits<double>::infinity();

inline namespace WEFT_ISA {

template <normalizer Method, class T>
lazy<T> normalize_in_one_pass(const node_ref& input, const swept_axes& swept, double epsilon) {
  using W = working<T>;
  const normalization how{swept.mask, Method, epsilon};
  return make_lazy<T>(
      make_operation(make_primitive(how, cpu::kernel<cpu::for_normalization<W, Method>>),
                     dtype_of<W>, dense_like(input->where), input));
}

template <class T>
lazy<T> divide_by_norms(const lazy<T>& values, const ints& axes, double epsilon) {
  using W = working<T>;
  const lazy<W> norms =
      reduce_as<reducer::sum_square, W>("l2_normalize", values, axes, true, finisher::packed_norm,
                                        std::min(epsilon, most_epsilon<W>));
  const double excess = epsilon > most_epsilon<W> ? std::sqrt(epsilon / most_epsilon<W>) : 1;
  const double packing = sum_scaling(dtype_of<W>).packing;
  const auto unit =
      detail::apply<op::choose, W>("l2_normalize", norms < 0, packing, 1 / (packing * excess));
  return computed_as<T>("l2_normalize", values / abs(norms) * unit);
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

// x / sqrt(max(sum_square(x, axes, keep_dims), epsilon)).
template <detail::tensor_like X, class T = detail::made_floating<detail::value_of<X>>>
lazy<T> l2_normalize(const X& x, const ints& axes, double epsilon = 1e-12) {
  const detail::node_ref input = detail::to_node_as<T>(x, "l2_normalize");
  const detail::swept_axes swept("l2_normalize", axes, input->shape());
  if (!(epsilon >= 0)) {
    detail::fail<error>({"l2_normalize: got epsilon ", epsilon, ", but needs 0 or more"});
  }
  if (suits_one_pass(*input, swept) && epsilon <= detail::most_epsilon<detail::working<T>>) {
    return detail::normalize_in_one_pass<detail::normalizer::l2, T>(input, swept, epsilon);
  }
  return detail::divide_by_norms(detail::make_lazy<T>(input), axes, epsilon);
}

template <detail::tensor_like X, class T = detail::made_floating<detail::value_of<X>>>
lazy<T> softmax(const X& x, std::int64_t axis) {
  const detail::node_ref input = detail::to_node_as<T>(x, "softmax");
  const detail::swept_axes swept("softmax", axis, input->shape());
  if (suits_one_pass(*input, swept)) {
    return detail::normalize_in_one_pass<detail::normalizer::softmax, T>(input, swept, 0);
  }
  const auto values = detail::make_lazy<T>(input);
  const lazy<T> powers = exp(values - max(values, axis, keep_dims));
  return detail::computed_as<T>("softmax", powers / sum(powers, axis, keep_dims));
}

}  // namespace WEFT_ISA
}  // namespace weft
