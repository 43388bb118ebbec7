// Products with one row. They read each element of the matrix once, so packing would only cost.
#pragma once

#include <weft/cpu/convert.hpp>
#include <weft/cpu/shuffle.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// sums[j] += the sum over Rows rows of vector[k] * matrix[k * pitch + j].
template <std::size_t Rows, class T>
WEFT_INLINE void add_scaled_rows(const working<T>* vector, const T* matrix, index_t pitch,
                                 index_t columns, working<T>* sums) {
  using W = working<T>;
  std::array<batch<W>, Rows> scales;
  WEFT_UNROLL
  for (std::size_t row = 0; row < Rows; ++row) scales[row] = batch<W>(vector[row]);
  index_t column = 0;
  for (; column + lanes<W> <= columns; column += lanes<W>) {
    batch<W> sum = scales[0] * load_widened(matrix + column);
    WEFT_UNROLL
    for (std::size_t row = 1; row < Rows; ++row) {
      sum = multiply_add(scales[row],
                         load_widened(matrix + static_cast<index_t>(row) * pitch + column), sum);
    }
    store(sums + column, load(sums + column) + sum);
  }
  for (; column < columns; ++column) {
    W sum = 0;
    for (index_t row = 0; row < index_t{Rows}; ++row) {
      sum += vector[row] * convert_one<W>(matrix[row * pitch + column]);
    }
    sums[column] += sum;
  }
}

// For a matrix whose rows are contiguous.
template <class T>
void vector_times_rows(const working<T>* vector, const T* matrix, index_t pitch, index_t depth,
                       index_t columns, working<T>* sums) {
  index_t k = 0;
  for (; k + 8 <= depth; k += 8) {
    add_scaled_rows<8>(vector + k, matrix + k * pitch, pitch, columns, sums);
  }
  for (; k < depth; ++k) add_scaled_rows<1>(vector + k, matrix + k * pitch, pitch, columns, sums);
}

// For a matrix whose columns are contiguous: one dot product for each.
template <class T>
void vector_times_columns(const working<T>* vector, const T* matrix, index_t pitch, index_t depth,
                          index_t columns, working<T>* sums) {
  using W = working<T>;
  for (index_t column = 0; column < columns; ++column) {
    const T* line = matrix + column * pitch;
    std::array<batch<W>, 4> parts;
    parts.fill(batch<W>(W{0}));
    index_t k = 0;
    while (k + 4 * lanes<W> <= depth) {
      WEFT_UNROLL
      for (std::size_t part = 0; part < 4; ++part) {
        parts[part] = multiply_add(load(vector + k), load_widened(line + k), parts[part]);
        k += lanes<W>;
      }
    }
    for (; k + lanes<W> <= depth; k += lanes<W>) {
      parts[0] = multiply_add(load(vector + k), load_widened(line + k), parts[0]);
    }
    W sum = fold_lanes<W>((parts[0] + parts[1]) + (parts[2] + parts[3]), std::plus<>{});
    for (; k < depth; ++k) sum += vector[k] * convert_one<W>(line[k]);
    sums[column] += sum;
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
