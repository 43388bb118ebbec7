// The inner product of a depthwise layer, in which each channel meets only its own weights.
#pragma once

#include <weft/cpu/gemm/micro_kernel.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// For tile_rows positions, of which the first `rows` are stored. `job.depth` is the number of
// channels, and the weights have the row pitch of the sums. A last, ragged vector spills into the
// next phase's columns, which are written after it.
template <class W>
void depthwise_kernel(const tile_job<W>& given, index_t rows, index_t phases) {
  const tile_job<W> job = given;
  for (index_t phase = 0; phase < phases; ++phase) {
    for (index_t channel = 0; channel < job.depth; channel += lanes<W>) {
      const index_t column = phase * job.depth + channel;
      std::array<batch<W>, tile_rows> sums;
      sums.fill(batch<W>(W{0}));
      const W* weights = job.b + column;
      for (const index_t segment : job.segments) {
        const batch<W> weight = load(weights);
        WEFT_UNROLL
        for (std::size_t row = 0; row < sums.size(); ++row) {
          sums[row] = multiply_add(load(job.a[row] + segment + channel), weight, sums[row]);
        }
        weights += job.c_pitch;
      }
      WEFT_UNROLL
      for (index_t row = 0; row < tile_rows; ++row) {
        if (row < rows) store(job.c + row * job.c_pitch + column, sums[to_size(row)]);
      }
    }
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
