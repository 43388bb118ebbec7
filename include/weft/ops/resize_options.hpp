// The options of resize and rescale, and ready sets that reproduce other libraries.
#pragma once

#include <weft/base/ints.hpp>
#include <weft/graph/filters/scaling_choices.hpp>

namespace weft {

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
  weft::pixel_arithmetic pixel_arithmetic = weft::pixel_arithmetic::floating;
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
inline constexpr resize_options opencv_linear{.index_arithmetic = index_arithmetic::inverse_double,
                                              .pixel_arithmetic = pixel_arithmetic::opencv};
// For shrinking. When it enlarges, OpenCV's INTER_AREA is another filter.
inline constexpr resize_options opencv_area{.mode = interpolation::area,
                                            .index_arithmetic = index_arithmetic::inverse_double};

inline constexpr resize_options pillow_nearest{.mode = interpolation::nearest,
                                               .index_arithmetic = index_arithmetic::accumulated};
inline constexpr resize_options pillow_bilinear{
    .border = border::exclude, .antialias = true, .pixel_arithmetic = pixel_arithmetic::pillow};
inline constexpr resize_options pillow_bicubic{.mode = interpolation::cubic,
                                               .border = border::exclude,
                                               .antialias = true,
                                               .cubic_a = -0.5,
                                               .clip_between_axes = true,
                                               .pixel_arithmetic = pixel_arithmetic::pillow};

// Arm Compute Library, with centre sampling.
inline constexpr resize_options acl_nearest{.mode = interpolation::nearest,
                                            .index_arithmetic = index_arithmetic::float_ratio};
inline constexpr resize_options acl_bilinear{.index_arithmetic = index_arithmetic::float_ratio};

}  // namespace like
}  // namespace weft
