#include <array>
#include <cmath>

#include "picture.hpp"

namespace {

using colour = std::array<double, 3>;

colour shaded(const colour& base, double light) {
  return {base[0] * light, base[1] * light, base[2] * light};
}

// Both coordinates are in units of the picture's height.
colour cloth_at(double x, double y) {
  constexpr std::array<colour, 3> warps{{{236, 226, 200}, {60, 130, 170}, {236, 226, 200}}};
  constexpr std::array<colour, 3> wefts{{{222, 84, 56}, {242, 178, 60}, {40, 150, 130}}};
  const double u = 12 * (0.94 * x + 0.34 * y) + 0.25 * std::sin(5 * y) + 30;
  const double v = 12 * (0.94 * y - 0.34 * x) + 0.35 * std::sin(4 * x) + 30;
  const auto column = static_cast<std::size_t>(u);
  const auto row = static_cast<std::size_t>(v);
  const double off_warp = std::abs(u - std::floor(u) - 0.5);
  const double off_weft = std::abs(v - std::floor(v) - 0.5);

  constexpr double radius = 0.38;
  const bool weft_shows = off_weft < radius && (off_warp >= radius || (row + column) % 2 == 0);
  if (!weft_shows && off_warp >= radius) return {24, 26, 40};
  const double across = weft_shows ? off_weft : off_warp;
  const double twist = std::sin(weft_shows ? 25 * u + 16 * v : 25 * v - 16 * u);
  return shaded(weft_shows ? wefts[row % 3] : warps[column % 3],
                0.92 - 2.2 * across * across + 0.08 * twist);
}

colour colour_at(double x, double y, double width) {
  const double distance = std::hypot(x - (width - 0.42), y - 0.5);
  if (distance > 0.31) return cloth_at(x, y);
  return shaded({250, 248, 240},
                distance > 0.3 ? 1 : 0.55 + 0.45 * std::cos(700 * distance * distance));
}

}  // namespace

picture draw_test_picture(std::int64_t height, std::int64_t width) {
  constexpr int samples = 3;  // along each side of a pixel
  const double step = 1.0 / static_cast<double>(height * samples);
  const auto place = [&](std::int64_t sample) {
    return (static_cast<double>(sample) + 0.5) * step;
  };
  picture result = weft::empty<std::uint8_t>({height, width, 3});
  std::uint8_t* next = result.mutable_data();
  for (std::int64_t y = 0; y < height * samples; y += samples) {
    for (std::int64_t x = 0; x < width * samples; x += samples) {
      colour sum{};
      for (int i = 0; i < samples * samples; ++i) {
        const colour one =
            colour_at(place(x + i % samples), place(y + i / samples), place(width * samples));
        for (std::size_t c = 0; c < 3; ++c) sum[c] += one[c] / (samples * samples);
      }
      for (const double value : sum) *next++ = static_cast<std::uint8_t>(std::lround(value));
    }
  }
  return result;
}
