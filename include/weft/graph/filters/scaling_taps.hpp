// The filters of resize: what an output takes from the inputs around it.
#pragma once

#include <weft/graph/filters/source_positions.hpp>
#include <weft/graph/filters/tap_table.hpp>

namespace weft::detail {

inline double widening_of(const axis_filter& filter) {
  return filter.rule.antialias ? std::max(filter.ratio(), 1.0) : 1;
}

// The inputs on each side of a position that a linear or cubic filter can weigh.
inline index_t reach_of(const axis_filter& filter) {
  const bool has_lobes = filter.rule.mode == interpolation::cubic && filter.rule.cubic_a != 0;
  return static_cast<index_t>(std::ceil(widening_of(filter) * (has_lobes ? 2 : 1)));
}

// For a whole output, with the taps outside folded into those inside.
inline index_t most_scaling_taps(const axis_filter& filter) {
  if (filter.rule.mode == interpolation::nearest) return 1;
  const bool is_area = filter.rule.mode == interpolation::area;
  return std::min(is_area ? static_cast<index_t>(filter.ratio()) + 2 : 2 * reach_of(filter),
                  filter.inputs);
}

class scaling_taps {
 public:
  explicit scaling_taps(const axis_filter& filter)
      : filter_(filter),
        rule_(filter.rule),
        positions_(filter),
        narrowing_(1 / widening_of(filter)),
        reach_(reach_of(filter)) {}

  const filter_period& period() const { return positions_.period(); }
  // How far from its position an output may meet the border.
  index_t margin() const { return rule_.mode == interpolation::area ? 0 : reach_ + 2; }

  void add(table_builder& table, index_t first, index_t count) {
    const bool is_short =
        rule_.mode != interpolation::area && filter_.parts == 1 && 2 * reach_ <= most_short_taps;
    for (index_t result = first; result < first + count; ++result) {
      if (rule_.mode == interpolation::nearest) {
        add_nearest(table, positions_.at(result));
      } else if (!is_short || !add_if_inside(table, positions_.at(result))) {
        add_part(table, result);
      }
    }
  }

 private:
  static constexpr index_t most_short_taps = 32;

  // Keeps what each addition loses, since there may be millions.
  struct careful_sum {
    double rounded = 0;
    double lost = 0;

    void add(double term) {
      const double before = std::exchange(rounded, rounded + term);
      lost += (before - rounded) + term;
    }
    double value() const { return rounded + lost; }
  };

  // What is common to an output's taps.
  struct footprint {
    index_t output = -1;
    source_position at = {};
    source_position end = {};  // of an area
    index_t first = 0;
    index_t last = 0;
    double total = 1;
    double before = 0;  // the weights outside
    double after = 0;
    bool is_inside = true;
  };

  bool rounds_up(double fraction) const {
    switch (rule_.rounding) {
      case rounding::automatic: return rule_.sampling != sampling::top_left && fraction >= 0.5;
      case rounding::half_up: return fraction >= 0.5;
      case rounding::half_down: return fraction > 0.5;
      case rounding::ceil: return fraction > 0;
      default: return false;
    }
  }

  void add_nearest(table_builder& table, source_position at) const {
    const index_t input = at.whole + (rounds_up(at.fraction) ? 1 : 0);
    table.add_pick(std::clamp<index_t>(input, 0, filter_.inputs - 1));
    table.end_output();
  }

  // The quick way for a short filter, unless it meets the border.
  WEFT_INLINE bool add_if_inside(table_builder& table, source_position at) const {
    const index_t first = at.whole + 1 - reach_;
    if (first < 0 || at.whole + reach_ >= filter_.inputs) return false;
    if (rule_.mode == interpolation::linear && reach_ == 1) {
      table.add_tap(first, 1 - at.fraction);
      table.add_tap(first + 1, at.fraction);
    } else {
      std::array<double, most_short_taps> weights;
      const index_t count = 2 * reach_;
      double total = 0;
      for (index_t i = 0; i < count; ++i) total += weights[to_size(i)] = weight(at, first + i);
      const double share = 1 / total;
      for (index_t i = 0; i < count; ++i) table.add_tap(first + i, weights[to_size(i)] * share);
    }
    table.end_output();
    return true;
  }

  void add_part(table_builder& table, index_t result) {
    const index_t parts = filter_.parts;
    const index_t output = parts > 1 ? result / parts : result;
    const index_t part = result - output * parts;
    const bool is_area = rule_.mode == interpolation::area;
    if (now_.output != output) now_ = is_area ? area_of(output) : filter_of(output);
    index_t first = now_.first;
    index_t count = now_.last + 1 - first;
    if (parts > 1) {
      first += count / parts * part + std::min(part, count % parts);
      count = count / parts + (part < count % parts ? 1 : 0);
    }
    for (index_t input = first; input < first + count; ++input) {
      table.add_tap(input, (is_area ? overlap(input) : folded_weight(input)) / now_.total);
    }
    const double on_border =
        rule_.border == border::constant && part == 0 ? now_.before + now_.after : 0;
    table.end_output(on_border != 0 ? on_border / now_.total * rule_.border_value : 0);
  }

  footprint area_of(index_t output) {
    const source_position begin = positions_.at(output);
    source_position end = positions_.at(output + 1);
    if (end.whole >= filter_.inputs) end = {filter_.inputs, 0};
    const index_t between = end.whole - begin.whole - 1;
    const double total = between < 0
                             ? end.fraction - begin.fraction
                             : (1 - begin.fraction) + static_cast<double>(between) + end.fraction;
    return {output, begin, end, begin.whole, end.whole - (end.fraction == 0 ? 1 : 0), total};
  }

  double overlap(index_t input) const {
    const double covered = (input == now_.end.whole ? now_.end.fraction : 1) -
                           (input == now_.at.whole ? now_.at.fraction : 0);
    // OpenCV passes over slivers, and does not make up for them.
    const bool is_dropped = covered <= 1e-3 && filter_.outputs <= filter_.inputs &&
                            rule_.arithmetic == index_arithmetic::inverse_double;
    return is_dropped ? 0 : covered;
  }

  footprint filter_of(index_t output) {
    const index_t edge = filter_.inputs - 1;
    source_position at = positions_.at(output);
    if (at.whole > edge) at = {edge, 0};  // only by inexact arithmetic
    const index_t lowest = at.whole + 1 - reach_;
    const index_t highest = at.whole + reach_;
    footprint made{output, at, {}, std::max<index_t>(lowest, 0), std::min(highest, edge)};
    made.is_inside = lowest >= 0 && highest <= edge;
    made.before = sum_of_weights(at, lowest, -1);
    made.after = sum_of_weights(at, edge + 1, highest);
    made.total = sum_of_weights(at, made.first, made.last);
    if (rule_.border != border::exclude) made.total += made.before + made.after;
    if (rule_.border == border::reflect) {
      made.first = std::clamp<index_t>(2 * edge - highest, 0, made.first);
      made.last = std::clamp(-lowest, made.last, edge);
    }
    return made;
  }

  double sum_of_weights(source_position at, index_t first, index_t last) const {
    careful_sum total;
    for (index_t place = first; place <= last; ++place) total.add(weight(at, place));
    return total.value();
  }

  // The weights of all the places at which an input stands.
  double folded_weight(index_t input) const {
    const index_t edge = filter_.inputs - 1;
    if (now_.is_inside || rule_.border == border::constant || rule_.border == border::exclude) {
      return weight(now_.at, input);
    }
    if (rule_.border == border::replicate || edge == 0) {
      return weight(now_.at, input) + (input == 0 ? now_.before : 0) +
             (input == edge ? now_.after : 0);
    }
    double total = 0;
    for (index_t mirror = -round_up(reach_, 2 * edge); mirror <= 2 * edge + reach_;
         mirror += 2 * edge) {
      total += weight(now_.at, mirror + input);
      if (input > 0 && input < edge) total += weight(now_.at, mirror - input);
    }
    return total;
  }

  WEFT_INLINE double weight(source_position at, index_t place) const {
    const double distance =
        std::abs(static_cast<double>(place - at.whole) - at.fraction) * narrowing_;
    // The filters are 0 at distances 1 and 2, which a widened one misses by its roundings.
    const double slack = narrowing_ == 1 ? 0 : 0x1p-50;
    if (std::abs(distance - 1) <= slack || distance >= 2 - 2 * slack) return 0;
    if (rule_.mode == interpolation::linear) return std::max(1 - distance, 0.0);
    // Keys' cubic.
    const double a = rule_.cubic_a;
    return distance < 1 ? (distance - 1) * ((a + 2) * distance * distance - distance - 1)
                        : a * (distance - 1) * (distance - 2) * (distance - 2);
  }

  axis_filter filter_;
  scaling_rule rule_;
  source_positions positions_;
  double narrowing_;
  index_t reach_;
  footprint now_;
};

}  // namespace weft::detail
