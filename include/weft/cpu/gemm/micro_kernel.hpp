// The register tile at the heart of products and convolutions.
#pragma once

#include <span>

#include <weft/cpu/simd.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// Six rows of accumulators, the vectors of one row of B and one broadcast fill the registers.
inline constexpr index_t tile_rows = 6;
inline constexpr index_t tile_vectors = vector_registers / 8;
template <class W>
inline constexpr index_t tile_columns = tile_vectors* lanes<W>;

// C += A B on one tile. A is read where it lies, a row at a time, so it needs no packing.
template <class W>
struct tile_job {
  std::array<const W*, tile_rows> a;
  // The sum runs over `depth` elements from each of these offsets: a convolution's taps.
  std::span<const index_t> segments;
  index_t depth;
  const W* b;  // a packed panel
  W* c;
  index_t c_pitch;
  bool accumulate;  // or overwrite
};

template <class W, std::size_t Rows, std::size_t Vectors>
void micro_kernel(const tile_job<W>& job) {
  constexpr auto width = to_size(lanes<W>);
  std::array<std::array<batch<W>, Vectors>, Rows> sums;
  WEFT_UNROLL
  for (std::size_t row = 0; row < Rows; ++row) {
    __builtin_prefetch(job.c + static_cast<index_t>(row) * job.c_pitch, 1);
    WEFT_UNROLL
    for (std::size_t v = 0; v < Vectors; ++v) sums[row][v] = batch<W>(W{0});
  }

  const W* b = job.b;
  for (const index_t segment : job.segments) {
    const index_t end = segment + job.depth;
#pragma GCC unroll 2
    for (index_t k = segment; k < end; ++k, b += Vectors * width) {
      std::array<batch<W>, Vectors> right;
      WEFT_UNROLL
      for (std::size_t v = 0; v < Vectors; ++v) right[v] = load(b + v * width);
      WEFT_UNROLL
      for (std::size_t row = 0; row < Rows; ++row) {
        const batch<W> left(job.a[row][k]);
        WEFT_UNROLL
        for (std::size_t v = 0; v < Vectors; ++v)
          sums[row][v] = multiply_add(left, right[v], sums[row][v]);
      }
    }
  }

  W* c = job.c;
  const index_t pitch = job.c_pitch;
  const bool accumulate = job.accumulate;
  WEFT_UNROLL
  for (std::size_t row = 0; row < Rows; ++row) {
    WEFT_UNROLL
    for (std::size_t v = 0; v < Vectors; ++v) {
      W* place = c + static_cast<index_t>(row) * pitch + v * width;
      store(place, accumulate ? sums[row][v] + load(place) : sums[row][v]);
    }
  }
}

template <class W, std::size_t... Shape>
constexpr auto micro_kernel_table(std::index_sequence<Shape...> /*shapes*/) {
  return std::array{&micro_kernel<W, Shape / tile_vectors + 1, Shape % tile_vectors + 1>...};
}

// Runs a tile of up to tile_rows by tile_columns; `columns` is a whole number of vectors.
template <class W>
WEFT_INLINE void multiply_tile(const tile_job<W>& job, index_t rows, index_t columns) {
  static constexpr auto kernels =
      micro_kernel_table<W>(std::make_index_sequence<tile_rows * tile_vectors>{});
  kernels[to_size((rows - 1) * tile_vectors + columns / lanes<W> - 1)](job);
}

// The height of the next strip when `left` rows remain. A strip of one or two rows has too few
// sums in flight to keep the processor busy, so the last ones share their rows out evenly.
constexpr index_t strip_height(index_t left) {
  return left > 3 * tile_rows ? tile_rows : ceil_div(left, ceil_div(left, tile_rows));
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
