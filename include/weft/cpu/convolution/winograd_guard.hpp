// What a layer's kernels ask of the inputs for Winograd's route to keep the error
// bound of a direct sum, which is n epsilons of the sum of the n terms' magnitudes.
//
// The transforms multiply each of an output's inputs by other weights of its channel, and cancel
// those again. So the error follows the largest weights, and the bound those that the
// inputs really meet. They part when a few inputs outweigh the rest, and these meet very small
// weights.
//
// Weights are divided by the scale of their input channel, and inputs are multiplied by it. The
// *spread* m of an output's inputs is then the sum of their magnitudes, in units of the largest.
// For any level t, let z be the sum of max(1 - |w| / t, 0) over the output's weights. Wherever the
// inputs lie, the terms' magnitudes add up to t (m - z) or more, while the roundings, which add as
// independent errors do, come to about growth * max |w| * sqrt(m) half epsilons. That gives the
// least spread that is safe.
//
// Weights that are *alike*, in sign or in size, can round the same way all along a sum. For them
// the levels are higher and m must be twice z, which allows for errors that add up in full.
#pragma once

#include <cmath>
#include <limits>

#include <weft/cpu/convolution/stacked_kernels.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
class winograd_guard {
 public:
  // Values up to this pass through the transforms without overflow.
  static constexpr W highest = std::numeric_limits<W>::max() / 1024;

  // A point's sum is rounded `chain` times in a row.
  winograd_guard(const operand& weights, const convolution_geometry& geometry,
                 const packed_kernels<W>& kernels, index_t chain)
      : kernels_(kernels, geometry),
        groups_(geometry.groups),
        taps_(kernels_.taps()),
        depth_(kernels_.channels()),
        padded_outputs_(round_up(geometry.outputs_per_group, lanes<W>)),
        chain_(static_cast<W>(chain)) {
    found_ = packed_weights(weights, geometry, [&] {
      found_ =
          allocate_storage(weights.memory->home(), (groups_ * scale_count() + 1) * bytes_of<W>);
      std::fill(scales(0), scales(groups_), W{0});
      const index_t chunks = kernels_.chunk_count();
      run_items(0.05 * static_cast<double>(kernels.count), groups_ * chunks, {},
                [&](index_t item, std::byte*) {
                  find_scales(item / chunks, kernels_.chunk(item % chunks));
                });
      *scales(groups_) = find_least_spread();
      return found_;
    });
  }

  // For each input channel, the sum of its weights' magnitudes; then zeros, up to whole vectors.
  W* scales(index_t group) const { return data_of<W>(*found_, group * scale_count()); }
  index_t scale_count() const { return round_up(depth_, lanes<W>); }

  W least_spread() const { return *scales(groups_); }

  // Whether ordinary inputs have that spread. They do not for masked, sparse or infinite weights.
  bool has_even_kernels() const { return least_spread() <= terms() / 9 + 8; }

 private:
  using vector = batch<W>;
  using per_lane = std::array<W, lanes<W>>;

  static constexpr W never = std::numeric_limits<W>::infinity();
  // Weights from here up can be halved and compared without underflow.
  static constexpr W lowest = std::numeric_limits<W>::min() / std::numeric_limits<W>::epsilon();
  static constexpr std::size_t levels = 3;
  static constexpr W raise_if_alike = 4;

  // Of the scaled magnitudes of a vector of output channels' weights.
  struct summary {
    per_lane total;
    per_lane least_tap_total;
    per_lane largest;
    per_lane largest_unscaled;
    // The part of the weights that lie below a sixteenth of their kernel's largest, each counted by
    // how far below.
    per_lane dominated;
    per_lane alike;                           // 1 or 0
    std::array<per_lane, levels> shortfalls;  // z t
  };

  void find_scales(index_t group, interval inputs) const {
    for (index_t output = 0; output < padded_outputs_; output += tile_columns<W>) {
      const index_t width = panel_width<W>(output, padded_outputs_);
      const W* row = kernels_.panel(group, output, inputs);
      for (index_t channel = inputs.first; channel < inputs.end(); ++channel, row += width) {
        vector total(W{0});
        for (index_t at = 0; at < width; at += lanes<W>) {
          vector part(W{0});
          for (index_t tap = 0; tap < taps_; ++tap) {
            part += xsimd::abs(load(row + tap * inputs.count * width + at));
          }
          total += part;
        }
        scales(group)[channel] += fold_lanes<W>(total, std::plus<>{});
      }
    }
  }

  W find_least_spread() const {
    // A channel whose weights are all zero adds neither to the sum nor to its error.
    list<W> inverses(groups_ * scale_count());
    W least_scale = 1;
    for (index_t channel = 0; channel < inverses.size(); ++channel) {
      const W scale = scales(0)[channel];
      if (scale == 0) continue;
      if (!(scale >= lowest && scale <= highest)) return never;
      inverses[channel] = 1 / scale;
      least_scale = std::min(least_scale, scale);
    }
    list<W> spreads(groups_ * padded_outputs_);
    run_items(0.3 * static_cast<double>(kernels_.weight_count()), spreads.size() / lanes<W>, {},
              [&](index_t item, std::byte*) {
                const index_t first = item * lanes<W>;
                const index_t group = first / padded_outputs_;
                const summary found =
                    summarize(group, first % padded_outputs_, &inverses[group * scale_count()]);
                for (index_t lane = 0; lane < lanes<W>; ++lane) {
                  spreads[first + lane] = spread_for(found, to_size(lane), least_scale);
                }
              });
    // The smallest terms can also be lost one after the other beside a spike, whatever the weights.
    constexpr W without_spikes = 6;
    return std::max(*std::max_element(spreads.begin(), spreads.end()), without_spikes);
  }

  W terms() const { return static_cast<W>(taps_ * depth_); }

  // The levels that are tried, as parts of an output's total. Trained weights need the high ones.
  // None is far below the mean, since long sums of equal values round worse than independent ones.
  W level(std::size_t number) const {
    constexpr std::array<W, levels> usual{8, 20, 48};
    return std::max(usual[number], chain_ / 4) / (terms() * terms());
  }

  summary summarize(index_t group, index_t first_output, const W* inverses) const {
    const index_t panel = first_output - first_output % tile_columns<W>;
    const index_t width = panel_width<W>(panel, padded_outputs_);
    const vector zero(W{0});
    vector total = zero;
    vector signed_total = zero;
    vector largest = zero;
    vector largest_unscaled = zero;
    vector limits = zero;
    vector up_to_limits = zero;
    for (index_t chunk = 0; chunk < kernels_.chunk_count(); ++chunk) {
      const interval inputs = kernels_.chunk(chunk);
      const index_t step = inputs.count * width;
      const W* kernel = kernels_.panel(group, panel, inputs) + first_output - panel;
      for (index_t channel = inputs.first; channel < inputs.end(); ++channel, kernel += width) {
        vector sum = zero;
        vector signed_sum = zero;
        vector top = zero;
        for (index_t tap = 0; tap < taps_; ++tap) {
          const vector weight = load(kernel + tap * step);
          const vector size = xsimd::abs(weight);
          signed_sum += weight;
          sum += size;
          top = xsimd::max(top, size);
        }
        const vector limit = top * vector(W{1} / 16);
        vector clipped = zero;
        for (index_t tap = 0; tap < taps_; ++tap) {
          clipped += xsimd::min(xsimd::abs(load(kernel + tap * step)), limit);
        }
        const vector inverse(inverses[channel]);
        total = multiply_add(sum, inverse, total);
        signed_total = multiply_add(signed_sum, inverse, signed_total);
        largest = xsimd::max(largest, top * inverse);
        largest_unscaled = xsimd::max(largest_unscaled, top);
        limits = multiply_add(limit, inverse, limits);
        up_to_limits = multiply_add(clipped, inverse, up_to_limits);
      }
    }

    const auto are_alike = (xsimd::abs(signed_total) > total * vector(W{7} / 8)) |
                           (largest * vector(terms()) < total * vector(W{1.5}));
    const vector unit = xsimd::select(are_alike, total * vector(raise_if_alike), total);
    const std::array heights{unit * vector(level(0)), unit * vector(level(1)),
                             unit * vector(level(2))};
    std::array<vector, levels> shortfalls{zero, zero, zero};
    vector least_tap_total = total;
    for (index_t tap = 0; tap < taps_; ++tap) {
      vector tap_total = zero;
      for (index_t chunk = 0; chunk < kernels_.chunk_count(); ++chunk) {
        const interval inputs = kernels_.chunk(chunk);
        const W* weight = kernels_.panel(group, panel, inputs) + first_output - panel +
                          tap * inputs.count * width;
        for (index_t channel = inputs.first; channel < inputs.end(); ++channel, weight += width) {
          if (inverses[channel] == 0) continue;
          const vector size = xsimd::abs(load(weight)) * vector(inverses[channel]);
          tap_total += size;
          WEFT_UNROLL
          for (std::size_t i = 0; i < levels; ++i) {
            shortfalls[i] += xsimd::max(heights[i] - size, zero);
          }
        }
      }
      least_tap_total = xsimd::min(least_tap_total, tap_total);
    }
    const vector taps(static_cast<W>(taps_));
    return {same_bits<per_lane>(total),
            same_bits<per_lane>(least_tap_total),
            same_bits<per_lane>(largest),
            same_bits<per_lane>(largest_unscaled),
            same_bits<per_lane>(vector(W{1}) - quotient(up_to_limits, limits * taps)),
            same_bits<per_lane>(xsimd::select(are_alike, vector(W{1}), zero)),
            same_bits<std::array<per_lane, levels>>(shortfalls)};
  }

  W spread_for(const summary& found, std::size_t lane, W least_scale) const {
    if (found.largest_unscaled[lane] == 0) return 0;
    if (found.largest[lane] * least_scale < lowest) return never;
    // Channels with equal values round alike, and their errors add up in full. No spread makes up
    // for that if a tap is small in all of them, or if many kernels have a dominant one.
    const W least_tap = std::max(W{9} / 64, chain_ * 9 / 10 / terms());  // as a part of their mean
    if (static_cast<W>(taps_) * found.least_tap_total[lane] < least_tap * found.total[lane]) {
      return never;
    }
    if (5 * found.dominated[lane] > 1) return never;

    const W growth = std::sqrt(chain_ / 2 + 8);
    const bool are_alike = found.alike[lane] != 0;
    W least = never;
    for (std::size_t i = 0; i < levels; ++i) {
      // 2 n t (m - z) >= growth * largest * sqrt(m), as a quadratic in sqrt(m).
      const W height = found.total[lane] * (are_alike ? raise_if_alike : 1) * level(i);
      const W middle = growth * found.largest[lane] / (4 * terms() * height);
      const W z = found.shortfalls[i][lane] / height;
      const W root = middle + std::sqrt(middle * middle + z);
      least = std::min(least, std::max(root * root, are_alike ? 2 * z : 0));
    }
    return least;
  }

  stacked_kernels<W> kernels_;
  index_t groups_;
  index_t taps_;
  index_t depth_;
  index_t padded_outputs_;
  W chain_;
  ref<storage> found_;  // the scales and the least spread
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
