// The choices that a resize offers.
#pragma once

#include <cstdint>

namespace weft {

enum class interpolation : std::uint8_t {
  linear,
  nearest,
  cubic,
  area,  // the overlap-weighted mean; ignores sampling and border
};

// Where output d lies among the inputs.
enum class sampling : std::uint8_t {
  center,         // (d + 0.5) * in / out - 0.5
  top_left,       // d * in / out
  align_corners,  // d * (in - 1) / (out - 1)
};

// How nearest turns that position into an index.
enum class rounding : std::uint8_t {
  automatic,  // floor for top_left, and half_up otherwise
  half_up,
  half_down,
  floor,
  ceil,
};

// What stands outside the input.
enum class border : std::uint8_t {
  replicate,
  constant,
  reflect,  // without repeating the edge
  exclude,  // nothing: the other taps share the weight
};

// How positions are computed. The inexact ways pick other pixels for some sizes.
enum class index_arithmetic : std::uint8_t {
  exact,
  float_ratio,     // in / out and its products in float
  float_fused,     // likewise, but the half is taken off in a fused multiply-add, as PyTorch
  inverse_double,  // 1 / (out / in) in double, as OpenCV
  accumulated,     // in / out in double, added up step by step, as Pillow's nearest
};

// How uint8_t pixels are blended. A library's own way applies only to the filters of its presets.
enum class pixel_arithmetic : std::uint8_t {
  floating,  // rounded once, at the end
  pillow,    // weights of 22 bits, and rounded to bytes after each axis
  opencv,    // weights of 11 bits
};

}  // namespace weft
