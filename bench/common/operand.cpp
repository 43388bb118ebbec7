#include "common/operand.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace bench {
namespace {

// peers/python/harness.py makes the same values.
std::int32_t random_bits(std::int64_t offset, std::uint32_t seed) {
  std::uint32_t bits = static_cast<std::uint32_t>(offset) + seed * 0x10000019U;
  bits = (bits ^ bits >> 16) * 0x45d9f3bU;
  bits = (bits ^ bits >> 16) * 0x45d9f3bU;
  return static_cast<std::int32_t>(bits >> 8);
}

// Bytes keep to the middle of their range, where no cubic filter clips.
template <type Element>
float value_of(std::int32_t bits, float scale) {
  if constexpr (Element == type::u8) return static_cast<float>(64 + (bits >> 17));
  if constexpr (Element == type::f16) {
    return static_cast<float>((bits >> 13) - 1024) * 0x1p-10F * scale;
  }
  return static_cast<float>(bits - (1 << 23)) * 0x1p-23F * scale;
}

std::uint16_t exact_half_bits(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t rest = bits & 0x7fffffffU;
  const std::uint32_t magnitude = rest == 0 ? 0 : (rest >> 13) - (112U << 10);
  return static_cast<std::uint16_t>((bits >> 16 & 0x8000U) | magnitude);
}

double from_half_bits(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  if (exponent == 31) return std::numeric_limits<double>::quiet_NaN();
  const double magnitude =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

template <type Element, class Stored>
void fill_as(Stored* memory, std::int64_t count, std::uint32_t seed, float scale) {
  for (std::int64_t i = 0; i < count; ++i) {
    const float value = value_of<Element>(random_bits(i, seed), scale);
    memory[i] = Element == type::f16 ? static_cast<Stored>(exact_half_bits(value))
                                     : static_cast<Stored>(value);
  }
}

}  // namespace

std::string name_of(type element) {
  return element == type::u8 ? "u8" : "f" + std::to_string(8 * size_of(element));
}

std::string name_of(layout order) {
  return order == layout::nchw ? "nchw" : "nhwc";
}

std::int64_t size_of(type element) {
  return std::int64_t{1} << static_cast<int>(element);
}

std::int64_t product(const extents& shape) {
  std::int64_t result = 1;
  for (const std::int64_t extent : shape) result *= extent;
  return result;
}

bool advance(extents& index, const extents& shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

std::int64_t operand::offset(const extents& index) const {
  std::int64_t result = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) result += index[axis] * strides[axis];
  return result;
}

double operand::value(std::int64_t offset) const {
  const std::int32_t bits = random_bits(offset, seed);
  if (element == type::u8) return value_of<type::u8>(bits, scale);
  if (element == type::f16) return value_of<type::f16>(bits, scale);
  return value_of<type::f32>(bits, scale);
}

void operand::fill(void* memory) const {
  const std::int64_t n = size();
  switch (element) {
    case type::u8: return fill_as<type::u8>(static_cast<std::uint8_t*>(memory), n, seed, scale);
    case type::f16: return fill_as<type::f16>(static_cast<std::uint16_t*>(memory), n, seed, scale);
    case type::f32: return fill_as<type::f32>(static_cast<float*>(memory), n, seed, scale);
    case type::f64: return fill_as<type::f64>(static_cast<double*>(memory), n, seed, scale);
  }
}

double operand::read(const void* memory, std::int64_t offset) const {
  switch (element) {
    case type::u8: return static_cast<const std::uint8_t*>(memory)[offset];
    case type::f16: return from_half_bits(static_cast<const std::uint16_t*>(memory)[offset]);
    case type::f32: return static_cast<const float*>(memory)[offset];
    default: return static_cast<const double*>(memory)[offset];
  }
}

operand dense(type element, const extents& shape, std::uint32_t seed, layout order) {
  const bool channels_last = order == layout::nhwc;
  extents strides(shape.size(), 1);
  std::int64_t stride = channels_last ? shape[1] : 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (channels_last && axis == 1) continue;
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return {element, shape, strides, seed};
}

}  // namespace bench
