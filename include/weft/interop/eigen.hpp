// CPU tensors to and from Eigen's matrices and arrays, without copies. Neither side owns the other.
#pragma once

#include <Eigen/Core>

#include <weft/expr/create.hpp>

namespace weft {
namespace detail {

// T is const for a map that only reads.
template <class T>
auto eigen_map(const char* operation, T* first, const ints& shape, const ints& strides) {
  if (shape.size() != 1 && shape.size() != 2) {
    fail<shape_error>({operation, ": got shape ", shape, ", but needs a vector or a matrix"});
  }
  using matrix =
      Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using steps = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  const bool is_column = shape.size() == 1;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const matrix, matrix>, 0, steps>(
      first, shape[0], is_column ? 1 : shape[1], steps(strides[0], is_column ? 1 : strides[1]));
}

}  // namespace detail

// Takes a matrix, an array, a Map, a Ref, or a block or transpose of one. What is const gives a
// read-only tensor, and a type that can only be a vector gives rank 1.
template <class Dense>
auto from_eigen(Dense&& dense) {
  using plain = std::remove_cvref_t<Dense>;
  static_assert((plain::Flags & Eigen::DirectAccessBit) != 0,
                "from_eigen needs values in memory: assign the Eigen expression to a matrix first");
  static_assert(
      std::is_lvalue_reference_v<Dense> || !std::is_base_of_v<Eigen::PlainObjectBase<plain>, plain>,
      "from_eigen borrows, so it needs a matrix that has a name and lives on");
  if constexpr (plain::IsVectorAtCompileTime) {
    return borrow(dense.data(), {dense.size()}, {dense.innerStride()});
  } else {
    return borrow(dense.data(), {dense.rows(), dense.cols()},
                  {dense.rowStride(), dense.colStride()});
  }
}

// An Eigen::Map, valid while the tensor's memory lives. Rank 1 gives a column.
template <class T>
auto to_eigen(const tensor<T>& source) {
  detail::check_on_host("to_eigen", detail::node_of(source, "to_eigen"));
  return detail::eigen_map("to_eigen", source.data(), source.shape(), source.strides());
}

template <class T>
auto to_mutable_eigen(const tensor<T>& source) {
  return detail::eigen_map("to_mutable_eigen", source.mutable_data(), source.shape(),
                           source.strides());
}

}  // namespace weft
