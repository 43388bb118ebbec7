// Tells which 4x4 patches of a row may take Winograd's route: those that are finite, far from
// overflow, and have the spread that the kernels ask for in the 3x3 inputs of each output.
#pragma once

#include <weft/cpu/convolution/winograd_kernels.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
class patch_judge {
 public:
  // Pixels are whole vectors of channels. At an odd edge, patches have no lower or right outputs.
  WEFT_INLINE patch_judge(const winograd_kernels<W>& kernels, const W* first, index_t down,
                          index_t across, bool has_lower)
      : scales_(kernels.scales()),
        channels_(kernels.scale_count()),
        least_spread_(kernels.least_spread()),
        next_(first),
        down_(down),
        across_(across),
        has_lower_(has_lower),
        left_(measure_next()) {}

  WEFT_INLINE bool is_next_even(bool has_right) {
    const half_patch right = measure_next();
    const auto least_in = [&](const pair& left_sums, const pair& right_sums) WEFT_INLINE_LAMBDA {
      const vector outer = has_right ? xsimd::min(left_sums[0], right_sums[1]) : left_sums[0];
      return left_sums[1] + right_sums[0] + outer;
    };
    // Taking the least lane by lane errs on the safe side, and leaves one sum across the lanes.
    vector least = least_in(left_.upper, right.upper);
    if (has_lower_) least = xsimd::min(least, least_in(left_.lower, right.lower));
    const vector total(fold_lanes<W>(least, std::plus<>{}));
    const vector largest = xsimd::max(left_.largest, right.largest);
    const bool is_even =
        xsimd::all((largest * vector(least_spread_) <= total) &
                   (left_.range + right.range <= vector(winograd_kernels<W>::highest)));
    left_ = right;
    return is_even;
  }

 private:
  using vector = batch<W>;
  using pair = std::array<vector, 2>;

  // The scaled magnitudes in two columns of four pixels, which neighbouring patches share.
  struct half_patch {
    pair upper;  // each column's sum over the first three rows
    pair lower;  // and over the last three
    vector largest;
    vector range;  // bounds the values, scaled or not, and is NaN if one is
  };

  WEFT_INLINE half_patch measure_next() {
    const vector zero(W{0});
    half_patch found{{zero, zero}, {zero, zero}, zero, zero};
    for (index_t channel = 0; channel < channels_; channel += lanes<W>) {
      const vector scale = load(scales_ + channel);
      pair tops;
      WEFT_UNROLL
      for (std::size_t x = 0; x < 2; ++x) {
        const W* const column = next_ + static_cast<index_t>(x) * across_ + channel;
        const auto size = [&](index_t y)
                              WEFT_INLINE_LAMBDA { return xsimd::abs(load(column + y * down_)); };
        const std::array sizes{size(0), size(1), size(2), size(3)};
        const vector middle = sizes[1] + sizes[2];
        found.upper[x] = multiply_add(sizes[0] + middle, scale, found.upper[x]);
        found.lower[x] = multiply_add(sizes[3] + middle, scale, found.lower[x]);
        tops[x] = xsimd::max(xsimd::max(sizes[0], sizes[1]), xsimd::max(sizes[2], sizes[3]));
      }
      const vector top = xsimd::max(tops[0], tops[1]);
      found.largest = xsimd::max(found.largest, top * scale);
      found.range = xsimd::max(found.range, top);
    }
    found.range += (found.upper[0] + found.upper[1]) + (found.lower[0] + found.lower[1]);
    next_ += 2 * across_;
    return found;
  }

  const W* scales_;
  index_t channels_;
  W least_spread_;
  const W* next_;
  index_t down_;
  index_t across_;
  bool has_lower_;
  half_patch left_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
