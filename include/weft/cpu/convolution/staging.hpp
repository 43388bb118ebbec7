// Copies a box of a convolution's input to scratch memory: channels last, widened, and with zeros
// where it reaches outside. After that every layout is the same, and a tap is a fixed offset.
#pragma once

#include <weft/cpu/convolution/tiling.hpp>
#include <weft/cpu/mover.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// Element strides of a staged box along (image, z, y, x).
using staged_pitches = std::array<index_t, 4>;

template <class W>
void stage_input(const operand& input, const convolution_geometry& geometry,
                 const position_tiles::box& box, interval channels, const staged_pitches& pitch,
                 W* to) {
  const auto is_inside = [&](std::size_t axis, index_t at) {
    return at >= 0 && at < geometry.axes[axis].input;
  };
  const index_t left = std::clamp<index_t>(-box[3].first, 0, box[3].count);
  const index_t right = std::clamp(geometry.axes[2].input - box[3].first, left, box[3].count);
  const index_t* strides = input.strides.begin();
  const plane pixels{data_of<std::byte>(*input.memory), strides[4], strides[1], input.type};

  for (index_t image = box[0].first; image < box[0].end(); ++image) {
    for (index_t z = box[1].first; z < box[1].end(); ++z) {
      for (index_t y = box[2].first; y < box[2].end(); ++y) {
        W* row = to + (image - box[0].first) * pitch[0] + (z - box[1].first) * pitch[1] +
                 (y - box[2].first) * pitch[2];
        const index_t end = is_inside(0, z) && is_inside(1, y) ? right : left;
        std::fill(row, row + left * pitch[3], W{0});
        std::fill(row + end * pitch[3], row + box[3].count * pitch[3], W{0});
        if (end == left) continue;
        plane source = pixels;
        source.data += (input.offset + image * strides[0] + channels.first * strides[1] +
                        z * strides[2] + y * strides[3] + (box[3].first + left) * strides[4]) *
                       size_of(input.type);
        mover_of<W>.move(source, plane::of(row + left * pitch[3], pitch[3]), end - left,
                         channels.count);
      }
    }
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
