// A layer's 3x3 kernels, and what they ask of the inputs for Winograd's route to keep the error
// bound of a direct sum, which is n epsilons of the sum of the n terms' magnitudes.
//
// The transforms multiply each of an output's inputs by all nine weights of its channel, and cancel
// eight of them again. So the error follows the largest weights, and the bound those that the
// inputs really meet. They part when a few inputs outweigh the rest, and these meet very small
// weights.
//
// Weights are divided by the scale of their input channel, and inputs are multiplied by it. The
// *spread* m of an output's inputs is then the sum of their magnitudes, in units of the largest.
// For any level t, let z be the sum of max(1 - |w| / t, 0) over the output's weights. Wherever the
// inputs lie, the terms' magnitudes add up to t (m - z) or more, while the roundings, which add as
// independent errors do, come to about growth * max |w| * sqrt(m) half epsilons. That gives the
// least spread that is safe.
#pragma once

#include <cmath>
#include <limits>

#include <weft/cpu/convolution/staging.hpp>
#include <weft/cpu/gemm/pack.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
class winograd_kernels {
 public:
  // Values up to this pass through the transforms without overflow.
  static constexpr W highest = std::numeric_limits<W>::max() / 1024;

  winograd_kernels(const operand& weights, const convolution_geometry& geometry)
      : depth_(geometry.inputs_per_group),
        padded_outputs_(round_up(geometry.outputs_per_group, lanes<W>)),
        count_(taps * depth_ * padded_outputs_) {
    packed_ = packed_weights(weights, geometry, [&] {
      packed_ =
          allocate_storage(weights.memory->home(), (count_ + scale_count() + 1) * bytes_of<W>);
      run_items(0.5 * static_cast<double>(count_), ceil_div(depth_, block), {},
                [&](index_t item, std::byte*) {
                  pack(weights, geometry, {item * block, std::min(block, depth_ - item * block)});
                });
      std::fill(scales() + depth_, scales() + scale_count(), W{0});
      scales()[scale_count()] = find_least_spread();
      return packed_;
    });
  }

  // The GEMM's panels from this output channel on, with rows (tap, input channel).
  W* panels_from(index_t output) const { return data_of<W>(*packed_, output * taps * depth_); }

  // For each input channel, the sum of its weights' magnitudes; then zeros, up to whole vectors.
  W* scales() const { return data_of<W>(*packed_, count_); }
  index_t scale_count() const { return round_up(depth_, lanes<W>); }

  W least_spread() const { return scales()[scale_count()]; }

  // Whether ordinary inputs have that spread. They do not for masked, sparse or infinite weights.
  bool are_even() const { return least_spread() <= static_cast<W>(depth_ + 8); }

 private:
  using vector = batch<W>;
  using per_lane = std::array<W, lanes<W>>;

  static constexpr index_t taps = 9;
  static constexpr index_t block = 8;  // input channels that are packed together
  static constexpr W never = std::numeric_limits<W>::infinity();
  // Weights from here up can be halved and compared without underflow.
  static constexpr W lowest = std::numeric_limits<W>::min() / std::numeric_limits<W>::epsilon();
  static constexpr std::size_t levels = 3;

  // Of the scaled magnitudes of a vector of output channels' weights.
  struct summary {
    per_lane total;
    per_lane least_tap_total;
    per_lane largest;
    per_lane largest_unscaled;
    // The part of the weights that lie below a sixteenth of their kernel's largest, each counted by
    // how far below.
    per_lane dominated;
    std::array<per_lane, levels> shortfalls;  // z t
  };

  // Packs some input channels, and finds their scales.
  void pack(const operand& weights, const convolution_geometry& geometry, interval inputs) const {
    const auto& [z, y, x] = geometry.windows[0].axes;
    const index_t* strides = weights.strides.begin();
    // Usual weights are transposed in one piece, which is several times quicker than tap by tap.
    const bool is_dense = strides[2] == taps && strides[4] == 3 && strides[5] == 1;
    std::array<W, block * taps * tile_columns<W>> transposed;
    std::array<vector, block> totals;
    totals.fill(vector(W{0}));
    for (index_t panel = 0; panel < padded_outputs_; panel += tile_columns<W>) {
      const index_t width = panel_width<W>(panel, padded_outputs_);
      const index_t columns = std::min(width, geometry.outputs_per_group - panel);
      const index_t offset = weights.offset + panel * strides[1] + inputs.first * strides[2];
      plane source{data_of<std::byte>(*weights.memory, offset * size_of(weights.type)), strides[2],
                   strides[1], weights.type};
      if (is_dense) {
        mover_of<W>.move({source.data, 1, strides[1], source.type},
                         plane::of(transposed.data(), width), inputs.count * taps, columns);
        source = plane::of(transposed.data(), taps * width);
      }
      for (index_t tap = 0; tap < taps; ++tap) {
        const index_t place = (y.first_weight + tap / 3 * y.tap_weight_step) * strides[4] +
                              (x.first_weight + tap % 3 * x.tap_weight_step) * strides[5];
        plane matrix = source;
        matrix.data += place * (is_dense ? width : 1) * size_of(source.type);
        W* target = panels_from(panel) + (tap * depth_ + inputs.first) * width;
        if (columns < width) std::fill_n(target, inputs.count * width, W{0});
        mover_of<W>.move(matrix, plane::of(target, width), inputs.count, columns);
        for (vector& total : std::span(totals).first(to_size(inputs.count))) {
          for (const W* const end = target + width; target != end; target += lanes<W>) {
            total += xsimd::abs(load(target));
          }
        }
      }
    }
    for (index_t i = 0; i < inputs.count; ++i) {
      scales()[inputs.first + i] = fold_lanes<W>(totals[to_size(i)], std::plus<>{});
    }
  }

  W find_least_spread() const {
    // A channel whose weights are all zero adds neither to the sum nor to its error.
    list<W> inverses(depth_);
    W least_scale = 1;
    for (index_t channel = 0; channel < depth_; ++channel) {
      const W scale = scales()[channel];
      if (scale == 0) continue;
      if (!(scale >= lowest && scale <= highest)) return never;
      inverses[channel] = 1 / scale;
      least_scale = std::min(least_scale, scale);
    }
    list<W> spreads(padded_outputs_);
    run_items(0.15 * static_cast<double>(count_), padded_outputs_ / lanes<W>, {},
              [&](index_t item, std::byte*) {
                const summary found = summarize(item * lanes<W>, inverses);
                for (index_t lane = 0; lane < lanes<W>; ++lane) {
                  spreads[item * lanes<W> + lane] = spread_for(found, to_size(lane), least_scale);
                }
              });
    // The smallest terms can also be lost one after the other beside a spike, whatever the weights.
    constexpr W without_spikes = 6;
    return std::max(*std::max_element(spreads.begin(), spreads.end()), without_spikes);
  }

  W terms() const { return static_cast<W>(taps * depth_); }

  // The levels that are tried, as parts of an output's total. Trained weights need the high ones.
  // None is far below the mean, since long sums of equal values round worse than independent ones.
  W level(std::size_t number) const {
    constexpr std::array<W, levels> usual{8, 20, 48};
    return std::max(usual[number], static_cast<W>(depth_) / 4) / (terms() * terms());
  }

  summary summarize(index_t first_output, const list<W>& inverses) const {
    const index_t panel = first_output - first_output % tile_columns<W>;
    const index_t width = panel_width<W>(panel, padded_outputs_);
    const W* const column = panels_from(panel) + first_output - panel;
    const auto size_at = [&](index_t tap, index_t channel) WEFT_INLINE_LAMBDA {
      return xsimd::abs(load(column + (tap * depth_ + channel) * width));
    };
    const vector zero(W{0});
    vector largest = zero;
    vector largest_unscaled = zero;
    vector limits = zero;
    vector up_to_limits = zero;
    std::array<vector, taps> tap_totals;
    tap_totals.fill(zero);
    for (index_t channel = 0; channel < depth_; ++channel) {
      const vector inverse(inverses[channel]);
      vector top = zero;
      WEFT_UNROLL
      for (index_t tap = 0; tap < taps; ++tap) {
        tap_totals[to_size(tap)] =
            multiply_add(size_at(tap, channel), inverse, tap_totals[to_size(tap)]);
        top = xsimd::max(top, size_at(tap, channel));
      }
      largest = xsimd::max(largest, top * inverse);
      largest_unscaled = xsimd::max(largest_unscaled, top);
      const vector limit = top * vector(W{1} / 16);
      vector clipped = zero;
      WEFT_UNROLL
      for (index_t tap = 0; tap < taps; ++tap) clipped += xsimd::min(size_at(tap, channel), limit);
      limits = multiply_add(limit, inverse, limits);
      up_to_limits = multiply_add(clipped, inverse, up_to_limits);
    }
    vector total = zero;
    vector least_tap_total = tap_totals[0];
    for (const vector& each : tap_totals) {
      total += each;
      least_tap_total = xsimd::min(least_tap_total, each);
    }

    const std::array heights{total * vector(level(0)), total * vector(level(1)),
                             total * vector(level(2))};
    std::array<vector, levels> shortfalls{zero, zero, zero};
    for (index_t tap = 0; tap < taps; ++tap) {
      for (index_t channel = 0; channel < depth_; ++channel) {
        if (inverses[channel] == 0) continue;
        const vector size = size_at(tap, channel) * vector(inverses[channel]);
        WEFT_UNROLL
        for (std::size_t i = 0; i < levels; ++i)
          shortfalls[i] += xsimd::max(heights[i] - size, zero);
      }
    }
    return {same_bits<per_lane>(total),
            same_bits<per_lane>(least_tap_total),
            same_bits<per_lane>(largest),
            same_bits<per_lane>(largest_unscaled),
            same_bits<per_lane>(vector(W{1}) - up_to_limits / (limits * vector(W{taps}))),
            same_bits<std::array<per_lane, levels>>(shortfalls)};
  }

  W spread_for(const summary& found, std::size_t lane, W least_scale) const {
    if (found.largest_unscaled[lane] == 0) return 0;
    if (found.largest[lane] * least_scale < lowest) return never;
    // Channels with equal values round alike, and their errors add up in full. No spread makes up
    // for that if a tap is small in all of them, or if many kernels have a dominant one.
    if (64 * found.least_tap_total[lane] < found.total[lane]) return never;
    if (5 * found.dominated[lane] > 1) return never;

    const W growth = std::sqrt(static_cast<W>(depth_) / 2 + 8);
    W least = never;
    for (std::size_t i = 0; i < levels; ++i) {
      // 2 n t (m - z) >= growth * largest * sqrt(m), as a quadratic in sqrt(m).
      const W height = found.total[lane] * level(i);
      const W middle = growth * found.largest[lane] / (4 * terms() * height);
      const W root = middle + std::sqrt(middle * middle + found.shortfalls[i][lane] / height);
      least = std::min(least, root * root);
    }
    return least;
  }

  index_t depth_;
  index_t padded_outputs_;
  index_t count_;
  ref<storage> packed_;  // the panels, the scales and the least spread
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
