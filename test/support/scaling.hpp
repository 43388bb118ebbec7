// The reference's scaling options, as the library's.
#pragma once

#include <array>

#include <reference/filters.hpp>
#include <weft/core.hpp>

namespace weft_test {

inline weft::border border_for(reference::edge border) {
  using enum weft::border;
  return std::array{replicate, constant, reflect, exclude}[static_cast<std::size_t>(border)];
}

inline weft::resize_options options_for(const reference::scaling& how, const weft::ints& axes) {
  using enum weft::interpolation;
  using enum weft::sampling;
  using enum weft::rounding;
  constexpr std::array modes{linear, nearest, cubic, area};
  constexpr std::array samplings{center, top_left, align_corners};
  constexpr std::array roundings{automatic, half_up, half_down, floor, ceil};
  return {.mode = modes[static_cast<std::size_t>(how.mode)],
          .sampling = samplings[static_cast<std::size_t>(how.sampling)],
          .rounding = roundings[static_cast<std::size_t>(how.rounding)],
          .border = border_for(how.border),
          .border_value = how.border_value,
          .antialias = how.antialias,
          .cubic_a = how.cubic_a,
          .axes = axes};
}

}  // namespace weft_test
