// The arguments and results of compiled functions: tensors, alone or in tuples, pairs and vectors.
#pragma once

#include <tuple>
#include <utility>
#include <vector>

#include <weft/expr/tensor.hpp>

namespace weft::detail {

template <class X, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

template <class X>
concept tuple_like = is_instance<X, std::tuple> || is_instance<X, std::pair>;

// An argument that is part of a signature by its value.
template <class X>
concept number_like = scalar_like<X> || std::is_enum_v<X> || std::same_as<X, ints>;

// Calls `visit` with each tensor and number, and with each vector's length, in order.
template <class X, class Visit>
void for_each_leaf(X& arranged, const Visit& visit) {
  using plain = std::remove_const_t<X>;
  if constexpr (tuple_like<plain>) {
    std::apply([&](auto&... parts) { (detail::for_each_leaf(parts, visit), ...); }, arranged);
  } else if constexpr (is_instance<plain, std::vector>) {
    const std::size_t length = arranged.size();
    visit(length);
    for (auto& part : arranged) detail::for_each_leaf(part, visit);
  } else {
    visit(arranged);
  }
}

// Only those that are defined.
template <class X, class Visit>
void for_each_tensor(X& arranged, const Visit& visit) {
  for_each_leaf(arranged, [&]<class Leaf>(Leaf& leaf) {
    if constexpr (tensor_like<Leaf>) {
      if (leaf.defined()) visit(leaf);
    }
  });
}

inline namespace WEFT_ISA {

// The same arrangement, with each expression evaluated, or recorded.
template <class X>
auto as_tensors(const X& arranged) {
  if constexpr (tensor_like<X>) {
    return tensor<value_of<X>>(arranged);
  } else if constexpr (is_instance<X, std::pair>) {
    return std::pair(as_tensors(arranged.first), as_tensors(arranged.second));
  } else if constexpr (is_instance<X, std::tuple>) {
    return std::apply([](const auto&... parts) { return std::make_tuple(as_tensors(parts)...); },
                      arranged);
  } else if constexpr (is_instance<X, std::vector>) {
    std::vector<decltype(as_tensors(arranged[0]))> parts;
    parts.reserve(arranged.size());
    for (const auto& part : arranged) parts.push_back(as_tensors(part));
    return parts;
  } else {
    static_assert(number_like<X>,
                  "a compiled function takes and gives tensors, expressions and numbers, alone or "
                  "in a std::tuple, std::pair or std::vector");
    return arranged;
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
