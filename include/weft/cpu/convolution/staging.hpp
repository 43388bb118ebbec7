// How the convolution routes get at their inputs and weights.
//
// A box of the input is copied to scratch memory: channels last, widened, and with zeros where it
// reaches outside. After that every layout is the same, and a tap is a fixed offset.
#pragma once

#include <weft/cpu/convolution/tiling.hpp>
#include <weft/cpu/line_writer.hpp>
#include <weft/cpu/mover.hpp>

namespace weft::detail::cpu {

// Element strides along (image, z, y, x).
using box_pitches = std::array<index_t, 4>;

inline bool lies_inside(const convolution_geometry& geometry, const position_tiles::box& box) {
  for (std::size_t axis = 0; axis < spatial_rank; ++axis) {
    if (box[axis + 1].first < 0 || box[axis + 1].end() > geometry.axes[axis].input) return false;
  }
  return true;
}

// The pixels in the box of a typical tile, for each that a tap reads. Strides and dilation leave
// gaps between those.
inline double staging_waste(const convolution_geometry& geometry) {
  double waste = 1;
  index_t room = 384;
  for (std::size_t axis = spatial_rank; axis-- > 0;) {
    const convolution_axis& along = geometry.axes[axis];
    const index_t phases = geometry.transposed ? along.phases() : 1;
    const index_t step = geometry.transposed ? 1 : along.stride;
    // Two cells at least, so that the stride counts wherever a tile could span it.
    const index_t cells =
        std::min(ceil_div(along.output, phases), std::clamp<index_t>(room, 2, 96));
    room /= cells;
    waste *= static_cast<double>((cells - 1) * step + ceil_div(along.reach(), phases)) /
             (static_cast<double>(cells) * static_cast<double>(along.kernel));
  }
  return waste;
}

// Against gathering for each tap, which is slowest for few channels.
inline bool staging_pays(const convolution_geometry& geometry) {
  const index_t channels = geometry.is_depthwise() ? geometry.groups : geometry.inputs_per_group;
  const index_t most_waste = std::max<index_t>(64 / std::max<index_t>(channels, 1), 8);
  return staging_waste(geometry) <= static_cast<double>(most_waste);
}

inline namespace WEFT_ISA {

template <class W>
bool has_channels_last(const operand& input) {
  return input.type == dtype_of<W> && input.strides[1] == 1;
}

// It writes `channels.count` elements of each pixel, and leaves the rest of its pitch alone.
template <class W>
void stage_input(const operand& input, const convolution_geometry& geometry,
                 const position_tiles::box& box, interval channels, const box_pitches& pitch,
                 W* to) {
  const auto is_inside = [&](std::size_t axis, index_t at) {
    return at >= 0 && at < geometry.axes[axis].input;
  };
  const auto clear = [&](W* first, index_t count) {
    if (pitch[3] == channels.count) return void(std::fill_n(first, count * pitch[3], W{0}));
    for (index_t x = 0; x < count; ++x) std::fill_n(first + x * pitch[3], channels.count, W{0});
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
        clear(row, left);
        clear(row + end * pitch[3], box[3].count - end);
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

// A box of the input with its channels last, wherever it lies.
template <class W>
struct input_box {
  const W* first;
  box_pitches pitch;

  // For an input that has_channels_last, and a box that lies_inside.
  static input_box in_place(const operand& input, const position_tiles::box& box,
                            index_t first_channel) {
    const ints origin{box[0].first, first_channel, box[1].first, box[2].first, box[3].first};
    const ints& strides = input.strides;
    return {data_of<W>(*input.memory, input.offset + dot(origin, strides)),
            {strides[0], strides[2], strides[3], strides[4]}};
  }

  static input_box staged(const operand& input, const convolution_geometry& geometry,
                          const position_tiles::box& box, interval channels, index_t pixel_pitch,
                          W* to) {
    box_pitches pitch{0, 0, 0, pixel_pitch};
    for (std::size_t axis = 3; axis > 0; --axis) pitch[axis - 1] = pitch[axis] * box[axis].count;
    stage_input(input, geometry, box, channels, pitch, to);
    return {to, pitch};
  }

  const W* row(index_t image, index_t z, index_t y) const {
    return first + image * pitch[0] + z * pitch[1] + y * pitch[2];
  }
};

// What pack() makes of the weights. Frozen weights keep it, under the type of `pack`.
template <class Pack>
ref<storage> packed_weights(const operand& weights, const convolution_geometry& geometry,
                            const Pack& pack) {
  static const char format = 0;
  if (!weights.memory->frozen) return pack();
  cache_key key = packed_weights_key(weights, geometry);
  key.add_address(&format).add(
      {geometry.axes[0].kernel, geometry.axes[1].kernel, geometry.axes[2].kernel});
  return weights.memory->packed_forms.get<storage>(std::move(key), pack);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
