// Products with one row or a few. They use each element of B too seldom for packing to pay.
#pragma once

#include <weft/cpu/compiled_formula.hpp>
#include <weft/cpu/gemm/micro_kernel.hpp>
#include <weft/cpu/shuffle.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// sums += a b, for a `b` whose rows are contiguous and are read in turn.
template <class T>
class few_rows_product {
  using W = working<T>;

 public:
  static void run(const plane& a, const plane& b, const plane& sums, index_t rows, index_t depth,
                  index_t columns) {
    index_t k = 0;
    for (; rows == 1 && k + 8 <= depth; k += 8) {
      // A copy, which can stay in registers.
      std::array<W, 8> factors;
      std::copy_n(a.as<W>() + k, 8, factors.begin());
      add_rows<8, 2, true>(plane::of(factors.data(), 0), b.from(k, 0), sums, 1, columns);
    }
    // Two vectors from each of six rows of B fill the registers.
    for (; k + 6 <= depth; k += 6) {
      const index_t ahead = std::min<index_t>(6, depth - k - 6);
      add_rows<6, 2>(a.from(0, k), b.from(k, 0), sums, rows, columns, ahead);
    }
    for (; k < depth; ++k) add_rows<1, 1>(a.from(0, k), b.from(k, 0), sums, rows, columns);
  }

 private:
  // B is fetched `ahead` rows further down.
  template <index_t Depth, index_t Vectors, bool OneRow = false>
  WEFT_INLINE static void add_rows(const plane a, const plane b, const plane sums, index_t rows,
                                   index_t columns, index_t ahead = 0) {
    index_t column = 0;
    for (; column + Vectors * lanes<W> <= columns; column += Vectors * lanes<W>)
      add_vectors<Depth, Vectors, OneRow>(a, b, sums, rows, column, ahead);
    if (Vectors > 1 && column + lanes<W> <= columns)
      add_vectors<Depth, 1, OneRow>(a, b, sums, rows, std::exchange(column, column + lanes<W>));
    for (; column < columns; ++column) {
      for (index_t row = 0; row < rows; ++row) {
        W sum = 0;
        for (index_t k = 0; k < Depth; ++k) {
          sum += a.as<W>()[row * a.row_stride + k] *
                 convert_one<W>(b.as<T>()[k * b.row_stride + column]);
        }
        sums.as<W>()[row * sums.row_stride + column] += sum;
      }
    }
  }

  // One row loads B as it goes, so that widening overlaps the arithmetic. It is too quick for a
  // prefetch to pay.
  template <index_t Depth, std::size_t Vectors, bool OneRow>
  WEFT_INLINE static void add_vectors(const plane& a, const plane& b, const plane& sums,
                                      index_t rows, index_t column, index_t ahead = 0) {
    const auto row_of_b = [&](index_t k) { return b.as<T>() + k * b.row_stride + column; };
    std::array<std::array<batch<W>, Vectors>, Depth> right;
    WEFT_UNROLL
    for (index_t k = 0; k < (OneRow ? 0 : Depth); ++k) {
      right[to_size(k)] = load_row<Vectors>(row_of_b(k));
      if (Vectors > 1) fetch_ahead(row_of_b(k + ahead));
    }
    const W* left = a.as<W>();
    W* place = sums.as<W>() + column;
    for (; rows > 0; --rows, left += a.row_stride, place += sums.row_stride) {
      std::array<batch<W>, Vectors> totals;
      WEFT_UNROLL
      for (std::size_t k = 0; k < right.size(); ++k) {
        const batch<W> factor(left[k]);
        if (OneRow) right[k] = load_row<Vectors>(row_of_b(static_cast<index_t>(k)));
        WEFT_UNROLL
        for (std::size_t v = 0; v < Vectors; ++v) {
          totals[v] = k == 0 ? factor * right[k][v] : multiply_add(factor, right[k][v], totals[v]);
        }
      }
      WEFT_UNROLL
      for (std::size_t v = 0; v < Vectors; ++v) {
        W* const sum = place + v * to_size(lanes<W>);
        store(sum, load(sum) + totals[v]);
      }
    }
  }
};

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
