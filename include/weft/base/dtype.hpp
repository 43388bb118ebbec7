// The element types, at compile time and at run time.
#pragma once

#include <array>
#include <concepts>
#include <cstring>
#include <string>

#include <weft/base/arithmetic.hpp>
#include <weft/base/half.hpp>

namespace weft::detail {

// In the order of promotion.
enum class dtype : std::uint8_t { boolean, u8, i8, i16, i32, i64, f16, f32, f64 };

template <class T, class... Candidates>
concept one_of = (std::same_as<T, Candidates> || ...);

template <class T>
concept floating = one_of<T, half, float, double>;

template <class T>
concept element =
    floating<T> || one_of<T, bool, std::uint8_t, std::int8_t, std::int16_t, std::int32_t, index_t>;

template <element T>
inline constexpr dtype dtype_of = std::same_as<T, bool>           ? dtype::boolean
                                  : std::same_as<T, std::uint8_t> ? dtype::u8
                                  : std::same_as<T, std::int8_t>  ? dtype::i8
                                  : std::same_as<T, std::int16_t> ? dtype::i16
                                  : std::same_as<T, std::int32_t> ? dtype::i32
                                  : std::same_as<T, std::int64_t> ? dtype::i64
                                  : std::same_as<T, half>         ? dtype::f16
                                  : std::same_as<T, float>        ? dtype::f32
                                                                  : dtype::f64;

// Kernels compute in only four "working" types. Narrower elements are widened as they are loaded
// and narrowed as they are stored; a bool is 0 or 1.
template <class T>
using working =
    std::conditional_t<sizeof(T) == 8, T, std::conditional_t<floating<T>, float, std::int32_t>>;

constexpr dtype working_type(dtype type) {
  if (type < dtype::i32) return dtype::i32;
  return type == dtype::f16 ? dtype::f32 : type;
}

constexpr bool is_floating(dtype type) {
  return type >= dtype::f16;
}

inline constexpr std::array<std::uint8_t, 9> element_sizes{1, 1, 1, 2, 4, 8, 2, 4, 8};

constexpr index_t size_of(dtype type) {
  return element_sizes[static_cast<std::size_t>(type)];
}

inline void append_text(std::string& text, dtype type) {
  constexpr std::array names{"bool",    "uint8_t", "int8_t", "int16_t", "int32_t",
                             "int64_t", "half",    "float",  "double"};
  text += names[static_cast<std::size_t>(type)];
}

// One value of a working type, with the type erased.
class scalar_bits {
 public:
  scalar_bits() = default;

  template <class W>
  explicit scalar_bits(W value) {
    std::memcpy(&bits_, &value, sizeof value);
  }

  template <class W>
  W as() const {
    W value;
    std::memcpy(&value, &bits_, sizeof value);
    return value;
  }

 private:
  std::uint64_t bits_ = 0;
};

}  // namespace weft::detail
