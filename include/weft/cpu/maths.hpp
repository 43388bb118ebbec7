// The maths functions for which xsimd's will not do. Its exp overflows early, its pow misses exact
// results, and its sin and cos give a lane other bits when its neighbours are large.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include <weft/cpu/lane_group.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
inline constexpr bool is_single = std::same_as<W, float>;

constexpr double inverse_factorial(int n) {
  return n < 2 ? 1 : inverse_factorial(n - 1) / n;
}

// 1/First! + x/(First + Step)! + x^2/(First + 2 Step)! + ..., as far as Last.
template <int First, int Step, int Last, class W>
WEFT_INLINE batch<W> factorial_series(const batch<W>& x) {
  constexpr auto coefficient = static_cast<W>(inverse_factorial(First));
  if constexpr (First == Last) {
    return batch<W>(coefficient);
  } else {
    return multiply_add(factorial_series<First + Step, Step, Last>(x), x, batch<W>(coefficient));
  }
}

template <class W>
using bit_lanes = builtin<std::conditional_t<is_single<W>, std::uint32_t, std::uint64_t>>;

template <class W>
inline constexpr int fraction_bits = std::numeric_limits<W>::digits - 1;

// Added to a small number, it leaves that number, rounded and plus `offset`, in the sum's low bits.
template <class W>
constexpr W shifter_for(index_t offset) {
  return static_cast<W>((index_t{3} << (fraction_bits<W> - 1)) + offset);
}

// Replaces the marked lanes with function(lane).
template <class W, class Function>
[[gnu::noinline]] batch<W> patch_lanes(const batch<W>& usual, const batch<W>& marks,
                                       const Function& function) {
  builtin<W> result = to_builtin(usual);
  for (int lane = 0; lane < lanes<W>; ++lane) {
    if (to_builtin(marks)[lane] != 0) result[lane] = function(lane);
  }
  return to_batch<W>(result);
}

// NaN passes through.
template <class W>
WEFT_INLINE batch<W> limited(const batch<W>& x, W lowest, W highest) {
  return at_most(at_least(x, lowest), highest);
}

// e^x as fraction() times a power of two.
template <class W>
class split_exponential {
  using vector = batch<W>;

 public:
  static constexpr index_t bias = std::numeric_limits<W>::max_exponent - 1;
  static constexpr W log2 = std::numbers::ln2_v<W>;

  split_exponential() = default;

  WEFT_INLINE explicit split_exponential(const vector& x) {
    constexpr auto log2_high = static_cast<W>(is_single<W> ? 0x1.62ep-1 : 0x1.62e42feep-1);
    constexpr auto log2_low =
        static_cast<W>(is_single<W> ? 0x1.0bfbe8e7bcd5ep-15 : 0x1.a39ef35793c76p-33);
    // Adding the shifter rounds. -ffast-math must not see that it is taken off again.
    const vector shifter(shifter_for<W>(bias));
    shifted_ = opaque(multiply_add(x, vector(std::numbers::log2e_v<W>), shifter));
    const vector twos = opaque(shifted_ - shifter);
    rest_ = multiply_add(twos, vector(-log2_low), multiply_add(twos, vector(-log2_high), x));
  }

  WEFT_INLINE vector fraction() const {
    if constexpr (is_single<W>) {
      // A minimax fit, 3e-9 off, summed in pairs to shorten the chain of operations.
      const vector square = rest_ * rest_;
      const vector low = multiply_add(rest_, vector(0.1666652F), vector(0.49999994F));
      const vector high =
          multiply_add(square, vector(0.0013814467F),
                       multiply_add(rest_, vector(0.008368781F), vector(0.041668393F)));
      return multiply_add(multiply_add(high, square, low), square, rest_) + vector(1);
    } else {
      return factorial_series<0, 1, 13>(rest_);
    }
  }

  // Its low bits are the power plus `bias`.
  WEFT_INLINE bit_lanes<W> biased_power() const { return same_bits<bit_lanes<W>>(shifted_); }

  // For biased powers from 0, which gives 0, to the one that gives infinity.
  WEFT_INLINE vector joined() const {
    return fraction() * same_bits<vector>(biased_power() << fraction_bits<W>);
  }

 private:
  vector shifted_;
  vector rest_;
};

template <class W>
WEFT_INLINE batch<W> exponential(const batch<W>& x) {
  constexpr W reach = is_single<W> ? 120 : 800;  // past both overflow and underflow
  const split_exponential<W> parts(limited(x, -reach, reach));
  // The power of two comes in two halves, each of which is a normal number.
  const bit_lanes<W> both = parts.biased_power() + unsigned{split_exponential<W>::bias};
  const auto first = same_bits<batch<W>>(both >> 1 << fraction_bits<W>);
  const auto second = same_bits<batch<W>>((both - (both >> 1)) << fraction_bits<W>);
  return parts.fraction() * first * second;
}

// For terms of a sum that is at least 1: subnormal results are 0, and the very largest infinite.
template <class W>
WEFT_INLINE batch<W> exponential_term(const batch<W>& x) {
  using parts = split_exponential<W>;
  // Under -ffast-math a division by infinity gives NaN, so there the result stays finite.
  constexpr W most_twos = __FINITE_MATH_ONLY__ != 0 ? parts::bias - 2 : parts::bias + 1;
  return parts(limited(x, -W{parts::bias} * parts::log2, most_twos * parts::log2)).joined();
}

// The same for `Count` vectors x(i), none of them positive. They go a stage at a time, since one
// exponential is a longer chain of operations than a core can look past.
template <class W, std::size_t Count, class Vectors>
WEFT_INLINE std::array<batch<W>, Count> exponential_terms(const Vectors& x) {
  using parts = split_exponential<W>;
  std::array<parts, Count> split;
  std::array<batch<W>, Count> terms;
  WEFT_UNROLL
  for (std::size_t i = 0; i < Count; ++i)
    split[i] = parts(at_least(x(static_cast<index_t>(i)), -W{parts::bias} * parts::log2));
  WEFT_UNROLL
  for (std::size_t i = 0; i < Count; ++i) terms[i] = split[i].joined();
  return terms;
}

// sin(x + QuarterTurns * pi / 2).
template <unsigned QuarterTurns, class W>
WEFT_INLINE batch<W> sine(const batch<W>& x) {
  using vector = batch<W>;
  // pi / 2 in parts whose products with the number of quarter turns are exact, up to `reach`.
  constexpr std::array<double, 4> parts =
      is_single<W> ? std::array{0x1.92p0, 0x1.fbp-12, 0x1.51p-22, 0x1.0b461p-34}
                   : std::array{0x1.921fb544p0, 0x1.0b46p-34, 0x1.1a626331p-54, 0x1.1701cp-88};
  constexpr W reach = is_single<W> ? 0x1p15 : 0x1p19;
  const vector quarters = xsimd::nearbyint(x * vector(2 * std::numbers::inv_pi_v<W>));
  vector rest = x;
  WEFT_UNROLL
  for (const double part : parts) {
    rest = multiply_add(quarters, vector(static_cast<W>(-part)), rest);
  }

  constexpr int degree = is_single<W> ? 9 : 17;
  const vector negative_square = -(rest * rest);
  const auto near_sine = to_builtin(rest * factorial_series<1, 2, degree>(negative_square));
  const auto near_cosine = to_builtin(factorial_series<0, 2, degree + 1>(negative_square));
  const auto quadrant = same_bits<bit_lanes<W>>(quarters + vector(shifter_for<W>(QuarterTurns)));
  const auto unsigned_result =
      same_bits<bit_lanes<W>>((quadrant & 1U) == 0 ? near_sine : near_cosine);
  const auto result = same_bits<vector>(unsigned_result ^ (quadrant >> 1 << (8 * sizeof(W) - 1)));

  const auto is_far = xsimd::abs(x) > vector(reach);
  if (!xsimd::any(is_far)) return result;
  return patch_lanes(result, xsimd::select(is_far, vector(1), vector(0)), [x](int lane) {
    return QuarterTurns == 0 ? std::sin(to_builtin(x)[lane]) : std::cos(to_builtin(x)[lane]);
  });
}

// Floats go through double, which makes whole powers exact. Doubles have nothing wider, and take
// the C library's pow, as do zeros, infinities and NaN.
template <class W>
batch<W> power(const batch<W>& x, const batch<W>& y) {
  using vector = batch<W>;
  const auto exactly = [&](int lane) { return std::pow(to_builtin(x)[lane], to_builtin(y)[lane]); };
  if constexpr (is_single<W>) {
    const auto through_logarithm = [](const auto& base, const auto& exponent) {
      return exponential(exponent * xsimd::log(base));
    };
    const vector size = convert_lanes<W, double>(
        each_vector<double>(through_logarithm, convert_lanes<double, W>({xsimd::abs(x)}),
                            convert_lanes<double, W>({y})))[0];
    const auto is_whole = [](const vector& value) { return xsimd::nearbyint(value) == value; };
    const vector of_negative =
        xsimd::select(is_whole(y), xsimd::select(is_whole(y * vector(0.5F)), size, -size),
                      vector(std::numeric_limits<W>::quiet_NaN()));
    const vector result = xsimd::select(x < vector(0), of_negative, size);
    const vector highest(std::numeric_limits<W>::max());
    const auto is_usual =
        (xsimd::abs(x) > vector(0)) & (xsimd::abs(x) <= highest) & (xsimd::abs(y) <= highest);
    return xsimd::all(is_usual)
               ? result
               : patch_lanes(result, xsimd::select(is_usual, vector(0), vector(1)), exactly);
  } else {
    return patch_lanes(x, vector(1), exactly);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
