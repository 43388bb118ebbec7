// The maths functions. They make integers float.
#pragma once

#include <weft/expr/tensor.hpp>

namespace weft {
inline namespace WEFT_ISA {

template <detail::tensor_like X>
auto sqrt(X&& x) {
  return detail::apply_floating<detail::op::square_root>("sqrt", std::forward<X>(x));
}

template <detail::tensor_like X>
auto rsqrt(X&& x) {
  return detail::apply_floating<detail::op::inverse_root>("rsqrt", std::forward<X>(x));
}

template <detail::tensor_like X>
auto exp(X&& x) {
  return detail::apply_floating<detail::op::exponential>("exp", std::forward<X>(x));
}

template <detail::tensor_like X>
auto log(X&& x) {
  return detail::apply_floating<detail::op::logarithm>("log", std::forward<X>(x));
}

template <detail::tensor_like X>
auto sin(X&& x) {
  return detail::apply_floating<detail::op::sine>("sin", std::forward<X>(x));
}

template <detail::tensor_like X>
auto cos(X&& x) {
  return detail::apply_floating<detail::op::cosine>("cos", std::forward<X>(x));
}

template <detail::tensor_like X>
auto tanh(X&& x) {
  return detail::apply_floating<detail::op::hyperbolic_tangent>("tanh", std::forward<X>(x));
}

template <detail::tensor_like X>
auto erf(X&& x) {
  return detail::apply_floating<detail::op::error_function>("erf", std::forward<X>(x));
}

template <class X, class Y>
auto pow(X&& x, Y&& y) requires detail::elementwise_operands<X, Y> {
  return detail::apply_floating<detail::op::power>("pow", std::forward<X>(x), std::forward<Y>(y));
}

}  // namespace WEFT_ISA
}  // namespace weft
