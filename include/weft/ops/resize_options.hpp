// The options of resize and rescale, and ready sets that reproduce other libraries.
#pragma once

#include <weft/base/ints.hpp>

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

struct resize_options {
  interpolation mode = interpolation::linear;
  weft::sampling sampling = weft::sampling::center;
  weft::rounding rounding = weft::rounding::automatic;
  weft::border border = weft::border::replicate;
  double border_value = 0;
  bool antialias = false;  // widens a linear or cubic filter by in / out when shrinking
  double cubic_a = -0.75;
  ints axes = {};  // the trailing ones, if left empty
  weft::index_arithmetic index_arithmetic = weft::index_arithmetic::exact;
  // A cubic's overshoot on integers is clipped after each axis, from the last axis to the first.
  bool clip_between_axes = false;
};

namespace like {

inline constexpr resize_options pytorch_nearest{.mode = interpolation::nearest,
                                                .sampling = sampling::top_left,
                                                .index_arithmetic = index_arithmetic::float_ratio};
inline constexpr resize_options pytorch_nearest_exact{
    .mode = interpolation::nearest, .index_arithmetic = index_arithmetic::float_fused};
inline constexpr resize_options pytorch_bilinear{.index_arithmetic = index_arithmetic::float_fused};
inline constexpr resize_options pytorch_bicubic{.mode = interpolation::cubic,
                                                .index_arithmetic = index_arithmetic::float_fused,
                                                .clip_between_axes = true};

inline constexpr resize_options opencv_nearest{
    .mode = interpolation::nearest,
    .sampling = sampling::top_left,
    .index_arithmetic = index_arithmetic::inverse_double};
inline constexpr resize_options opencv_linear{.index_arithmetic = index_arithmetic::inverse_double};
// For shrinking. When it enlarges, OpenCV's INTER_AREA is another filter.
inline constexpr resize_options opencv_area{.mode = interpolation::area,
                                            .index_arithmetic = index_arithmetic::inverse_double};

inline constexpr resize_options pillow_nearest{.mode = interpolation::nearest,
                                               .index_arithmetic = index_arithmetic::accumulated};
inline constexpr resize_options pillow_bilinear{.border = border::exclude, .antialias = true};
inline constexpr resize_options pillow_bicubic{.mode = interpolation::cubic,
                                               .border = border::exclude,
                                               .antialias = true,
                                               .cubic_a = -0.5,
                                               .clip_between_axes = true};

// Arm Compute Library, with centre sampling.
inline constexpr resize_options acl_nearest{.mode = interpolation::nearest,
                                            .index_arithmetic = index_arithmetic::float_ratio};
inline constexpr resize_options acl_bilinear{.index_arithmetic = index_arithmetic::float_ratio};

}  // namespace like
}  // namespace weft
