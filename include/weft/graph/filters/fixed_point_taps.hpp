// The whole weights with which Pillow and OpenCV scale bytes. Every rounding here is theirs, since
// one weight that differs in its last bit changes some pixel.
#pragma once

#include <weft/graph/filters/source_positions.hpp>
#include <weft/graph/filters/tap_table.hpp>

namespace weft::detail {

// A byte is the sum of the taps, with these bits rounded off and the rest saturated.
inline constexpr int pillow_weight_bits = 22;

// A sum across drops its last 4 bits. Each product of those with a weight down drops 16, and the
// byte is their sum with the last 2 rounded off.
inline constexpr int opencv_weight_bits = 11;

inline double pillow_filter_at(double distance, interpolation mode) {
  if (mode == interpolation::linear) return std::max(1 - distance, 0.0);
  const auto times = [distance](double value) { return rounded_product(value, distance); };
  if (distance < 1) return times(times(times(1.5) - 2.5)) + 1;
  return distance < 2 ? (times(times(distance - 5) + 8) - 4) * -0.5 : 0;
}

struct pillow_taps {
  explicit pillow_taps(const axis_filter& of)
      : inputs(of.inputs),
        mode(of.rule.mode),
        // The length is a corner of a box, which Pillow holds in float.
        ratio(of.rule.factor > 0 ? of.ratio()
                                 : static_cast<float>(inputs) / static_cast<double>(of.outputs)),
        radius(std::max(ratio, 1.0) * (mode == interpolation::cubic ? 2 : 1)) {}

  index_t most() const { return std::min(2 * static_cast<index_t>(std::ceil(radius)) + 1, inputs); }

  void add(table_builder& table, index_t output) const {
    const double centre = rounded_product(static_cast<double>(output) + 0.5, ratio);
    const auto nearest = [](double at) { return static_cast<index_t>(std::floor(at + 0.5)); };
    const index_t first = std::max<index_t>(nearest(centre - radius), 0);
    const index_t end = std::min(nearest(centre + radius), inputs);
    const double narrowing = 1 / std::max(ratio, 1.0);
    const auto weight = [&](index_t input) {
      const double offset = static_cast<double>(input) - centre + 0.5;
      return pillow_filter_at(std::abs(rounded_product(offset, narrowing)), mode);
    };
    double total = 0;
    for (index_t input = first; input < end; ++input) total += weight(input);
    for (index_t input = first; input < end && total != 0; ++input) {
      const double scaled = weight(input) / total * (1 << pillow_weight_bits);
      table.add_tap(input, std::trunc(scaled + std::copysign(0.5, scaled)));
    }
    table.end_output();
  }

  index_t inputs;
  interpolation mode;
  double ratio;
  double radius;
};

inline void add_opencv_taps(table_builder& table, const axis_filter& filter, index_t output) {
  const double centre = rounded_product(static_cast<double>(output) + 0.5, inverted_ratio(filter));
  const source_position at = source_position::of(static_cast<float>(centre - 0.5));
  const index_t edge = filter.inputs - 1;
  // Past an edge, a row is still weighed twice, and so rounded twice. A column is not.
  const bool is_single =
      filter.kind == filter_kind::opencv_across && (at.whole < 0 || at.whole >= edge);
  const float share = is_single ? 0 : static_cast<float>(at.fraction);
  constexpr float whole = 1 << opencv_weight_bits;
  table.add_tap(std::clamp<index_t>(at.whole, 0, edge), std::nearbyint((1 - share) * whole));
  table.add_tap(std::clamp<index_t>(at.whole + 1, 0, edge), std::nearbyint(share * whole));
  table.end_output();
}

}  // namespace weft::detail
