// How kernels call code that was compiled for one formula or type, perhaps in another file and for
// another instruction set.
#pragma once

#include <weft/plan/formula.hpp>

namespace weft::detail::cpu {

// A rectangle of elements in memory. Strides count elements.
struct plane {
  std::byte* data;
  index_t row_stride;
  index_t column_stride;
  dtype type;

  template <class T>
  static plane of(const T* data, index_t row_stride, index_t column_stride = 1) {
    return {reinterpret_cast<std::byte*>(const_cast<T*>(data)), row_stride, column_stride,
            dtype_of<T>};
  }

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data);
  }

  plane from(index_t row, index_t column) const {
    return {data + (row * row_stride + column * column_stride) * size_of(type), row_stride,
            column_stride, type};
  }

  plane transposed() const { return {data, column_stride, row_stride, type}; }
};

// Copies rectangles between any strides. One side has the type `working`, and the other any type
// that widens to it.
struct mover {
  dtype working;
  void (*move)(const plane& from, const plane& to, index_t rows, index_t columns);
};

// Rows of working values for a formula's loop.
struct stream {
  const std::byte* data;
  index_t row_stride;
  index_t column_mask;  // all ones, or 0 to read the row's first vector throughout
};

inline constexpr index_t most_formula_lanes = 16;

struct compiled_formula {
  // `columns` is a multiple of `lanes`.
  void (*loop)(const stream* inputs, const scalar_bits* scalars, std::byte* result,
               index_t result_row_stride, index_t rows, index_t columns);
  index_t lanes;
  const mover* const* input_movers;
  const mover* result_mover;
};

}  // namespace weft::detail::cpu
