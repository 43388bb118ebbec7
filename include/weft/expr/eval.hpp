// eval, explain and freeze.
#pragma once

#include <tuple>

#include <weft/expr/tensor.hpp>

namespace weft {
namespace detail {
inline namespace WEFT_ISA {

// As a new tensor.
template <class T>
wanted_result wanted_as(const node& root) {
  return {&root, dtype_of<T>, dense_like(root.where), &copy_formula<T>()};
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

// Evaluates into new memory. A tensor is shared instead.
template <detail::tensor_like X>
tensor<detail::value_of<X>> eval(const X& x) {
  return x;
}

// Likewise for several on one device, with what they share computed once.
template <detail::tensor_like... Xs>
std::tuple<tensor<detail::value_of<Xs>>...> eval(const Xs&... xs) requires(sizeof...(Xs) > 1) {
  const std::array<detail::node_ref, sizeof...(Xs)> roots{detail::to_node(xs, "eval")...};
  for (const detail::node_ref& root : roots)
    detail::check_same_device("eval", *roots[0]->home, *root->home);
  if (detail::recording::active() != nullptr) return {eval(xs)...};

  detail::list<detail::wanted_result> wanted;
  const detail::node_ref* root = roots.data();
  const auto want = [&]<class X>(const X& /*x*/) {
    if constexpr (!detail::is_tensor<X>)
      wanted.push_back(detail::wanted_as<detail::value_of<X>>(**root));
    ++root;
  };
  (want(xs), ...);
  detail::list<detail::node_ref> made;
  if (!wanted.empty()) made = detail::compiler::evaluate_all(wanted);
  detail::node_ref* next = made.data();
  const auto take = [&]<class X>(const X& x) {
    if constexpr (detail::is_tensor<X>) {
      return x;
    } else {
      return detail::make_tensor<detail::value_of<X>>(std::move(*next++));
    }
  };
  return {take(xs)...};  // braces fix the order
}

// What evaluating `x` would do, without doing it.
template <detail::tensor_like X>
explanation explain(const X& x) {
  const detail::node_ref root = detail::to_node(x, "explain");
  if constexpr (detail::is_tensor<X>) return {0, 0, "a tensor: nothing to compute\n"};
  return detail::compiler::explain_statement(detail::wanted_as<detail::value_of<X>>(*root));
}

// A read-only private copy, on which operations keep their packed forms between calls.
template <detail::tensor_like X>
tensor<detail::value_of<X>> freeze(const X& x) {
  using T = detail::value_of<X>;
  return detail::make_tensor<T>(detail::evaluate_frozen(
      *detail::to_node(x, "freeze"), detail::dtype_of<T>, detail::copy_formula<T>()));
}

}  // namespace WEFT_ISA
}  // namespace weft
