// Comparisons, the logical operators and `where`.
#pragma once

#include <cmath>

#include <weft/expr/tensor.hpp>

namespace weft {
namespace detail {

// The value of W nearest to `limit` on one side of it, the low one if `direction` is -1.
template <class W>
exact_number nearest_beside(exact_number limit, int direction, bool may_equal) {
  if constexpr (floating<W>) {
    const auto nearest = static_cast<W>(limit);
    const bool will_do = (nearest - limit) * direction > 0 || (may_equal && nearest == limit);
    return will_do ? nearest
                   : std::nextafter(nearest,
                                    static_cast<W>(direction) * std::numeric_limits<W>::infinity());
  } else {
    return may_equal ? limit : limit + direction;
  }
}

// The range of the values of W for which `value <comparison> limit` holds, given whether that is
// so below, at and above the limit. It is exact, whether or not W can hold the limit.
template <class W>
std::array<W, 2> matching_range(exact_number limit, bool below, bool at, bool above) {
  using limits = std::numeric_limits<W>;
  const exact_number lowest = floating<W> ? -limits::infinity() : limits::min();
  const exact_number highest = floating<W> ? limits::infinity() : limits::max();
  const exact_number low = below ? lowest : std::max(nearest_beside<W>(limit, 1, at), lowest);
  const exact_number high = above ? highest : std::min(nearest_beside<W>(limit, -1, at), highest);
  if (low > high) return {W{1}, W{0}};
  return {static_cast<W>(low), static_cast<W>(high)};
}

inline namespace WEFT_ISA {

template <class Comparison, class A, class B>
auto compare(const char* operation, A&& a, B&& b) {
  const auto with_integer = [&](auto&& x, auto limit, bool below, bool above) {
    using W = working<value_of<decltype(x)>>;
    const auto [low, high] =
        matching_range<W>(exactly(limit), below, Comparison::holds_if_equal, above);
    return detail::apply<op::within, W, bool>(operation, std::forward<decltype(x)>(x), low, high);
  };
  if constexpr (integer<std::remove_cvref_t<B>>) {
    return with_integer(std::forward<A>(a), b, Comparison::holds_if_less,
                        Comparison::holds_if_greater);
  } else if constexpr (integer<std::remove_cvref_t<A>>) {
    return with_integer(std::forward<B>(b), a, Comparison::holds_if_greater,
                        Comparison::holds_if_less);
  } else {
    return detail::apply<Comparison, promoted<A, B>, bool>(operation, std::forward<A>(a),
                                                           std::forward<B>(b));
  }
}

// A bool scalar or expression.
template <class X>
decltype(auto) truth_of(const char* operation, X&& x) {
  if constexpr (scalar_like<X>) {
    return x != 0;
  } else if constexpr (std::same_as<value_of<X>, bool>) {
    return std::forward<X>(x);
  } else {
    return detail::apply<op::is_nonzero, value_of<X>, bool>(operation, std::forward<X>(x));
  }
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

template <class A, class B>
auto operator<(A&& a, B&& b) requires detail::elementwise_operands<A, B> {
  return detail::compare<detail::op::less>("operator<", std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
auto operator<=(A&& a, B&& b) requires detail::elementwise_operands<A, B> {
  return detail::compare<detail::op::less_equal>("operator<=", std::forward<A>(a),
                                                 std::forward<B>(b));
}

template <class A, class B>
auto operator>(A&& a, B&& b) requires detail::elementwise_operands<A, B> {
  return detail::compare<detail::op::greater>("operator>", std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
auto operator>=(A&& a, B&& b) requires detail::elementwise_operands<A, B> {
  return detail::compare<detail::op::greater_equal>("operator>=", std::forward<A>(a),
                                                    std::forward<B>(b));
}

template <class A, class B>
auto operator==(A&& a, B&& b) requires detail::elementwise_operands<A, B> {
  return detail::compare<detail::op::equal>("operator==", std::forward<A>(a), std::forward<B>(b));
}

template <detail::tensor_like X>
auto operator!(X&& x) {
  return detail::apply<detail::op::is_zero, detail::value_of<X>, bool>("operator!",
                                                                       std::forward<X>(x));
}

template <class A, class B>
auto operator!=(A&& a, B&& b) requires detail::elementwise_operands<A, B> {
  return !detail::compare<detail::op::equal>("operator!=", std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
auto operator&&(A&& a, B&& b) requires detail::elementwise_operands<A, B> {
  return detail::apply<detail::op::both, bool>("operator&&",
                                               detail::truth_of("operator&&", std::forward<A>(a)),
                                               detail::truth_of("operator&&", std::forward<B>(b)));
}

template <class A, class B>
auto operator||(A&& a, B&& b) requires detail::elementwise_operands<A, B> {
  return detail::apply<detail::op::either, bool>(
      "operator||", detail::truth_of("operator||", std::forward<A>(a)),
      detail::truth_of("operator||", std::forward<B>(b)));
}

// `a` where the condition is not 0, and `b` elsewhere.
template <class Condition, class A, class B>
auto where(Condition&& condition, A&& a,
           B&& b) requires detail::elementwise_operands<Condition, A, B> {
  return detail::apply<detail::op::choose, detail::promoted<A, B>>(
      "where", detail::truth_of("where", std::forward<Condition>(condition)), std::forward<A>(a),
      std::forward<B>(b));
}

}  // namespace WEFT_ISA
}  // namespace weft
