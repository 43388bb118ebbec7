// Packs a convolution's weights, slab by slab and window by window.
#pragma once

#include <limits>

#include <weft/cpu/convolution/tiling.hpp>
#include <weft/cpu/gemm/pack.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// For whole vectors.
template <class W>
bool all_finite(const W* first, const W* end) {
  const batch<W> highest(std::numeric_limits<W>::max());
  typename batch<W>::batch_bool_type are_finite(true);
  for (; first != end; first += lanes<W>)
    are_finite = are_finite & (xsimd::abs(load(first)) <= highest);
  return xsimd::all(are_finite);
}

// A window's weights are a matrix: rows (tap, input channel), columns (phase, output channel).
// It is stored as the GEMM's panels, one chunk of input channels after another.
template <class W>
struct weight_format {
  division chunks;  // of a group's input channels

  // The row length of a window's weights and sums.
  index_t pitch(const slab& part, const window& each) const {
    return round_up(part.columns(each), lanes<W>);
  }

  index_t size(const slab& part, const window& each) const {
    return each.taps() * chunks.extent * pitch(part, each);
  }

  // Returns the end of what it wrote.
  W* pack(const operand& weights, const convolution_geometry& geometry, const slab& part,
          W* to) const {
    const index_t* strides = weights.strides.begin();
    const index_t first_output = part.outputs.first - part.group * geometry.outputs_per_group;
    const index_t output_stride = strides[1];
    const index_t offset = weights.offset + part.group * strides[0] + first_output * output_stride;

    for (const window& each : part.windows) {
      std::fill_n(to, size(part, each), W{0});
      const ints taps{each.axes[0].taps, each.axes[1].taps, each.axes[2].taps};
      const ints phases{each.axes[0].phases, each.axes[1].phases, each.axes[2].phases};
      ints tap = taps;
      ints phase = phases;
      for (index_t t = 0; t < each.taps() && chunks.extent > 0; ++t) {
        unflatten(t, taps, 0, spatial_rank, tap);
        for (index_t p = 0; p < part.phase_rows.count * phases[2]; ++p) {
          unflatten(part.phase_rows.first * phases[2] + p, phases, 0, spatial_rank, phase);
          index_t source = offset;
          for (std::size_t axis = 0; axis < spatial_rank; ++axis) {
            const window_axis& along = each.axes[axis];
            source += (along.first_weight + phase[axis] + tap[axis] * along.tap_weight_step) *
                      strides[3 + axis];
          }
          const plane matrix{data_of<std::byte>(*weights.memory, source * size_of(weights.type)),
                             strides[2], output_stride, weights.type};
          place(matrix, t, each.taps(), {p * part.outputs.count, part.outputs.count},
                pitch(part, each), to);
        }
      }
      to += size(part, each);
    }
    return to;
  }

 private:
  // Stores one tap's [input channel, output channel] matrix as the given columns.
  void place(const plane& matrix, index_t tap, index_t taps, interval columns, index_t row_length,
             W* to) const {
    for (index_t chunk = 0; chunk < chunks.parts; ++chunk) {
      const interval inputs = chunks[chunk];
      for (index_t column = columns.first; column < columns.end();) {
        const index_t panel = column - column % tile_columns<W>;
        const index_t width = panel_width<W>(panel, row_length);
        const index_t count = std::min(panel + width, columns.end()) - column;
        W* target = to + taps * (inputs.first * row_length + panel * inputs.count) +
                    tap * inputs.count * width + column - panel;
        mover_of<W>.move(matrix.from(inputs.first, column - columns.first),
                         plane::of(target, width), inputs.count, count);
        column += count;
      }
    }
  }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
