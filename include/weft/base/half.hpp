// IEEE binary16, as a storage type: arithmetic on it happens in float.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace weft {
namespace detail {

// A float that rounds to the same half as `value` does. It is the nearest one, unless that could be
// a tie between two halves that `value` is not: then it is the neighbour on `value`'s side.
template <class Number>
constexpr float float_for_half(Number value) {
  const auto nearest = static_cast<float>(value);
  if constexpr (std::is_floating_point_v<Number> && sizeof(Number) > sizeof(float)) {
    const auto bits = std::bit_cast<std::uint32_t>(nearest);
    const auto size = std::bit_cast<float>(bits & 0x7fffffffU);
    if ((bits & 0xfffU) == 0 && size >= 0x1p-25F && size <= 65520.0F && nearest != value) {
      return std::bit_cast<float>((nearest < value) == (value > 0) ? bits + 1 : bits - 1);
    }
  }
  return nearest;
}

}  // namespace detail

class half {
 public:
  half() = default;

  template <class Number>
  requires std::is_arithmetic_v<Number>
  constexpr half(Number value) : bits_(round_to_bits(detail::float_for_half(value))) {}

  constexpr operator float() const {
    const std::uint32_t sign = (bits_ & 0x8000U) << 16;
    const std::uint32_t rest = bits_ & 0x7fffU;
    if (rest >= 0x7c00U) return std::bit_cast<float>(sign | 0x7f800000U | rest << 13);
    if (rest >= 0x0400U) return std::bit_cast<float>(sign | ((rest << 13) + rebias));
    const float subnormal = static_cast<float>(rest) * 0x1p-24F;
    return std::bit_cast<float>(sign | std::bit_cast<std::uint32_t>(subnormal));
  }

  static constexpr half from_bits(std::uint16_t bits) { return std::bit_cast<half>(bits); }
  constexpr std::uint16_t bits() const { return bits_; }

  constexpr half& operator+=(float other) { return *this = *this + other; }
  constexpr half& operator-=(float other) { return *this = *this - other; }
  constexpr half& operator*=(float other) { return *this = *this * other; }
  constexpr half& operator/=(float other) { return *this = *this / other; }

 private:
  static constexpr std::uint32_t rebias = (127U - 15U) << 23;

  // To nearest, ties to even.
  static constexpr std::uint16_t round_to_bits(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t rest = bits & 0x7fffffffU;
    std::uint32_t result = 0;
    if (rest > 0x7f800000U) {
      result = 0x7e00U;
    } else if (rest >= std::bit_cast<std::uint32_t>(65520.0F)) {
      result = 0x7c00U;
    } else if (rest >= std::bit_cast<std::uint32_t>(0x1p-14F)) {
      result = (rest - rebias + 0xfffU + ((rest >> 13) & 1U)) >> 13;
    } else {
      // Floats just above 0.5 are spaced as half's subnormals are, so the addition rounds for us.
      result = std::bit_cast<std::uint32_t>(std::bit_cast<float>(rest) + 0.5F) & 0x7ffU;
    }
    return static_cast<std::uint16_t>(result | ((bits >> 16) & 0x8000U));
  }

  std::uint16_t bits_;
};

}  // namespace weft

template <>
struct std::numeric_limits<weft::half> : std::numeric_limits<float> {
  static constexpr int digits = 11, digits10 = 3, max_digits10 = 5;
  static constexpr int min_exponent = -13, min_exponent10 = -4;
  static constexpr int max_exponent = 16, max_exponent10 = 4;

  static constexpr weft::half min() { return weft::half::from_bits(0x0400); }
  static constexpr weft::half max() { return weft::half::from_bits(0x7bff); }
  static constexpr weft::half lowest() { return weft::half::from_bits(0xfbff); }
  static constexpr weft::half epsilon() { return weft::half::from_bits(0x1400); }
  static constexpr weft::half round_error() { return weft::half::from_bits(0x3800); }
  static constexpr weft::half infinity() { return weft::half::from_bits(0x7c00); }
  static constexpr weft::half quiet_NaN() { return weft::half::from_bits(0x7e00); }
  static constexpr weft::half signaling_NaN() { return weft::half::from_bits(0x7d00); }
  static constexpr weft::half denorm_min() { return weft::half::from_bits(0x0001); }
};
