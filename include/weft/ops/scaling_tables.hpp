// The mathematics of resize: where each output lies among the inputs, and what it takes from them.
#pragma once

#include <cmath>

#include <weft/ops/tap_tables.hpp>

namespace weft::detail {

struct scaled_axis {
  index_t inputs;
  index_t outputs;
  double factor;  // 0 if the sizes alone give the ratio

  double ratio() const {
    return factor > 0 ? 1 / factor : static_cast<double>(inputs) / static_cast<double>(outputs);
  }
};

// A place among the inputs. The fraction is exactly 0 or 0.5 where it should be.
struct source_position {
  index_t whole;
  double fraction;

  static source_position of(exact_number place) {
    return {static_cast<index_t>(std::floor(place)),
            static_cast<double>(place - std::floor(place))};
  }

  // (a * b + c) / divisor, where c is no less than -divisor.
  static source_position of(index_t a, index_t b, index_t c, index_t divisor) {
    __extension__ using wide = __int128;
    const wide raised = wide{a} * b + c + divisor;
    return {static_cast<index_t>(raised / divisor) - 1,
            static_cast<double>(raised % divisor) / static_cast<double>(divisor)};
  }
};

// Gives the positions of outputs 0, 1, 2, ... in turn.
class position_stream {
 public:
  position_stream(const scaled_axis& axis, const resize_options& options)
      : axis_(axis),
        arithmetic_(options.index_arithmetic),
        is_centred_(options.sampling == sampling::center),
        is_nearest_(options.mode == interpolation::nearest) {
    if (options.sampling == sampling::align_corners) {
      axis_ = {axis.inputs - 1, std::max<index_t>(axis.outputs - 1, 1), 0};
    }
    running_ = shift() * axis_.ratio();
  }

  source_position next() {
    const index_t output = output_++;
    if (arithmetic_ == index_arithmetic::exact && axis_.factor == 0) {
      return source_position::of(2 * output, axis_.inputs,
                                 is_centred_ ? axis_.inputs - axis_.outputs : 0, 2 * axis_.outputs);
    }
    // A weight needs all its digits, far along an axis too. An index does not, and in double it
    // falls as its factor was meant: 3 / 0.6 is 5.
    if (arithmetic_ == index_arithmetic::exact && !is_nearest_) {
      return source_position::of((exactly(output) + shift()) / axis_.factor - shift());
    }
    return source_position::of(scaled(static_cast<double>(output) + shift()) - shift());
  }

 private:
  double shift() const { return is_centred_ ? 0.5 : 0; }

  double scaled(double output) {
    switch (arithmetic_) {
      case index_arithmetic::float_ratio:
        return static_cast<float>(output) * static_cast<float>(axis_.ratio());
      case index_arithmetic::float_fused: {
        const float place = std::fma(static_cast<float>(output), static_cast<float>(axis_.ratio()),
                                     static_cast<float>(-shift()));
        // For nearest, the half is added back in float.
        return is_nearest_ ? static_cast<float>(place + shift()) : place + shift();
      }
      case index_arithmetic::inverse_double: {
        const double factor = axis_.factor > 0 ? axis_.factor
                                               : static_cast<double>(axis_.outputs) /
                                                     static_cast<double>(axis_.inputs);
        // Kept apart from the subtraction that follows, which a compiler could fuse with it.
        return std::fma(output, 1 / factor, 0);
      }
      case index_arithmetic::accumulated: return std::exchange(running_, running_ + axis_.ratio());
      default: return output / axis_.factor;
    }
  }

  scaled_axis axis_;
  index_arithmetic arithmetic_;
  bool is_centred_;
  bool is_nearest_;
  index_t output_ = 0;
  double running_ = 0;
};

inline bool rounds_up(double fraction, const resize_options& options) {
  switch (options.rounding) {
    case rounding::automatic: return options.sampling != sampling::top_left && fraction >= 0.5;
    case rounding::half_up: return fraction >= 0.5;
    case rounding::half_down: return fraction > 0.5;
    case rounding::ceil: return fraction > 0;
    default: return false;
  }
}

inline void add_nearest_taps(table_builder& table, const scaled_axis& axis,
                             const resize_options& options) {
  position_stream positions(axis, options);
  for (index_t output = 0; output < axis.outputs; ++output) {
    const source_position at = positions.next();
    table.add_tap(fold_inside(at.whole + (rounds_up(at.fraction, options) ? 1 : 0), axis.inputs,
                              border::replicate),
                  1);
    table.end_output();
  }
}

inline double filter_weight(double distance, const resize_options& options) {
  if (options.mode == interpolation::linear) return std::max(1 - distance, 0.0);
  const double a = options.cubic_a;
  // Keys' cubic, factored so that it is exactly 0 at distances 1 and 2.
  if (distance < 1) return (distance - 1) * ((a + 2) * distance * distance - distance - 1);
  return distance < 2 ? a * (distance - 1) * (distance - 2) * (distance - 2) : 0;
}

inline void add_filter_taps(table_builder& table, const scaled_axis& axis,
                            const resize_options& options) {
  const double widening = options.antialias ? std::max(axis.ratio(), 1.0) : 1;
  const auto reach =
      static_cast<index_t>(std::ceil(widening * (options.mode == interpolation::cubic ? 2 : 1)));
  position_stream positions(axis, options);
  for (index_t output = 0; output < axis.outputs; ++output) {
    const source_position at = positions.next();
    double total = 0;
    double on_border = 0;
    for (index_t step = 1 - reach; step <= reach; ++step) {
      const double weight =
          filter_weight(std::abs(static_cast<double>(step) - at.fraction) / widening, options);
      const index_t input = at.whole + step;
      const bool is_outside = input < 0 || input >= axis.inputs;
      if (is_outside && options.border == border::exclude) continue;
      total += weight;
      if (is_outside && options.border == border::constant) {
        on_border += weight;
      } else {
        table.add_tap(fold_inside(input, axis.inputs, options.border), weight);
      }
    }
    table.end_output(total, on_border != 0 ? on_border * options.border_value : 0);
  }
}

inline void add_area_taps(table_builder& table, const scaled_axis& axis,
                          const resize_options& options) {
  // OpenCV passes over slivers, and does not make up for them.
  const double sliver = options.index_arithmetic == index_arithmetic::inverse_double ? 1e-3 : 0;
  position_stream edges(axis, {.sampling = sampling::top_left});
  source_position begin = edges.next();
  for (index_t output = 0; output < axis.outputs; ++output) {
    const source_position end = edges.next();
    double total = 0;
    for (index_t input = begin.whole; input <= std::min(end.whole, axis.inputs - 1); ++input) {
      const double overlap =
          (input == end.whole ? end.fraction : 1) - (input == begin.whole ? begin.fraction : 0);
      total += overlap;
      if (overlap > sliver || axis.outputs > axis.inputs) table.add_tap(input, overlap);
    }
    table.end_output(total);
    begin = end;
  }
}

inline resampler resampler_for(const resize_options& options) {
  return options.mode == interpolation::nearest ? resampler::pick : resampler::blend;
}

inline table_ref scaling_table(const scaled_axis& axis, const resize_options& options) {
  const auto word = [](auto choice) { return static_cast<index_t>(choice); };
  const auto bits = [](double value) { return std::bit_cast<index_t>(value); };
  return shared_table(
      table_kind::scaling,
      {axis.inputs, axis.outputs, bits(axis.factor), word(options.mode), word(options.sampling),
       word(options.rounding), word(options.border), bits(options.border_value),
       word(options.antialias), bits(options.cubic_a), word(options.index_arithmetic)},
      [&] {
        table_builder table(axis.inputs, axis.outputs);
        const auto add_taps = options.mode == interpolation::nearest ? add_nearest_taps
                              : options.mode == interpolation::area  ? add_area_taps
                                                                     : add_filter_taps;
        add_taps(table, axis, options);
        return table.finish(resampler_for(options));
      });
}

}  // namespace weft::detail
