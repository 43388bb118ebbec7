// The two steps between tensors and files that every format shares.
#pragma once

#include <weft/expr/create.hpp>
#include <weft/expr/tensor.hpp>
#include <weft/io/stored_array.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <element T>
tensor<T> load_array(const input_file& file, const stored_array& array) {
  check_loadable(file, array, dtype_of<T>);
  tensor<T> result = weft::empty<T>(array.shape);
  read_elements(file, array, first_of_new(result));
  return result;
}

template <class E>
auto row_major_on_cpu(const E& values) {
  using T = typename E::value_type;
  tensor<T> laid_out = tensor<T>(values).contiguous().to(weft::cpu());
  // A copy of a borrowed mask holds only zeros and ones.
  if constexpr (std::same_as<T, bool>) return laid_out.clone();
  return laid_out;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
