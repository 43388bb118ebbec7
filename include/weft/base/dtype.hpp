// The element types, at compile time and at run time.
#pragma once

#include <array>
#include <concepts>
#include <cstring>
#include <string>

#include <weft/base/arithmetic.hpp>
#include <weft/base/half.hpp>

namespace weft::detail {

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

// In the order of promotion.
enum class type_kind : std::uint8_t { boolean, integer, floating };

struct type_traits {
  const char* name;
  const char* opencl_name;  // as memory holds it
  type_kind kind;
  bool is_signed;
  std::uint8_t bytes;
  dtype working;
};

// A row for each dtype. Within a kind, the narrowest come first.
inline constexpr std::array<type_traits, 9> type_table{{
    {"bool", "uchar", type_kind::boolean, false, 1, dtype::i32},
    {"uint8_t", "uchar", type_kind::integer, false, 1, dtype::i32},
    {"int8_t", "char", type_kind::integer, true, 1, dtype::i32},
    {"int16_t", "short", type_kind::integer, true, 2, dtype::i32},
    {"int32_t", "int", type_kind::integer, true, 4, dtype::i32},
    {"int64_t", "long", type_kind::integer, true, 8, dtype::i64},
    {"half", "ushort", type_kind::floating, true, 2, dtype::f32},
    {"float", "float", type_kind::floating, true, 4, dtype::f32},
    {"double", "double", type_kind::floating, true, 8, dtype::f64},
}};

constexpr const type_traits& traits_of(dtype type) {
  return type_table[static_cast<std::size_t>(type)];
}

constexpr dtype working_type(dtype type) {
  return traits_of(type).working;
}

constexpr bool is_floating(dtype type) {
  return traits_of(type).kind == type_kind::floating;
}

constexpr index_t size_of(dtype type) {
  return traits_of(type).bytes;
}

// As PyTorch's: the higher kind, or else the narrowest type that holds both.
constexpr dtype common_type(dtype a, dtype b) {
  if (traits_of(a).kind != traits_of(b).kind) return traits_of(a).kind > traits_of(b).kind ? a : b;
  for (std::size_t row = 0;; ++row) {
    const type_traits& wide = type_table[row];
    const auto holds = [&](const type_traits& part) {
      return wide.kind == part.kind &&
             (wide.is_signed == part.is_signed ? wide.bytes >= part.bytes
                                               : wide.is_signed && wide.bytes > part.bytes);
    };
    if (holds(traits_of(a)) && holds(traits_of(b))) return static_cast<dtype>(row);
  }
}

inline void append_text(std::string& text, dtype type) {
  text += traits_of(type).name;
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
