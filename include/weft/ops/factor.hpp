// Prepares an operand of matmul, conv or deconv.
#pragma once

#include <weft/expr/tensor.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

// For a kernel that computes in W. Half values are rounded first, and a float kernel reads them
// as they are.
template <class W, tensor_like X>
node_ref to_factor(const X& x, const char* operation) {
  using T = value_of<X>;
  node_ref factor = to_node(x, operation);
  if constexpr (std::same_as<T, half>) {
    if (factor->type != dtype::f16) {
      factor = make_copy(copy_formula<T>(), factor, dtype::f16, dense_like(factor->where));
    }
  }
  if constexpr (floating<T> && std::same_as<W, working<T>>) {
    return factor;
  } else {
    return to_node_as<W>(make_lazy<T>(std::move(factor)), operation);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
