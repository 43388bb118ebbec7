// The elementwise operations, each with its xsimd form and its OpenCL spelling. All arguments and
// the result have one working type. graph/formula.hpp explains the $ signs.
#pragma once

#include <weft/cpu/maths.hpp>
#include <weft/graph/formula.hpp>

namespace weft::detail::op {
inline namespace WEFT_ISA {

using cpu::to_builtin;

struct cheap {
  static constexpr bool is_cheap = true;
  static constexpr opcode meaning = opcode::other;
  // For where `opencl` will not do: signed overflow is undefined, and some functions take no
  // integers.
  static constexpr const char* opencl_for_integers = nullptr;
};

// With a `meaning`, it also needs its line in cmake/compiled/elementwise.cpp.
struct costly : cheap {
  static constexpr bool is_cheap = false;
};

// Arithmetic

struct add : cheap {
  static constexpr opcode meaning = opcode::add;
  static constexpr auto opencl = "$0 + $1";
  static constexpr auto opencl_for_integers = "($W)(($U)$0 + ($U)$1)";
  template <class V>
  WEFT_INLINE static V on(V a, V b) {
    return a + b;
  }
};

struct subtract : cheap {
  static constexpr opcode meaning = opcode::subtract;
  static constexpr auto opencl = "$0 - $1";
  static constexpr auto opencl_for_integers = "($W)(($U)$0 - ($U)$1)";
  template <class V>
  WEFT_INLINE static V on(V a, V b) {
    return a - b;
  }
};

struct multiply : cheap {
  static constexpr opcode meaning = opcode::multiply;
  static constexpr auto opencl = "$0 * $1";
  static constexpr auto opencl_for_integers = "($W)(($U)$0 * ($U)$1)";
  template <class V>
  WEFT_INLINE static V on(V a, V b) {
    return cpu::multiply(a, b);
  }
};

struct divide : costly {
  static constexpr opcode meaning = opcode::divide;
  static constexpr auto opencl = "$0 / $1";
  template <class V>
  WEFT_INLINE static V on(V a, V b) {
    return a / b;
  }
};

struct negate : cheap {
  static constexpr auto opencl = "-$0";
  static constexpr auto opencl_for_integers = "($W)(0 - ($U)$0)";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return -x;
  }
};

struct absolute : cheap {
  static constexpr auto opencl = "fabs($0)";
  static constexpr auto opencl_for_integers = "$0 < 0 ? ($W)(0 - ($U)$0) : $0";
  template <class V>
  WEFT_INLINE static V on(V x) {
    if constexpr (floating<typename V::value_type>) {
      return xsimd::abs(x);
    } else {
      return cpu::larger(x, -x);
    }
  }
};

struct square : cheap {
  static constexpr auto opencl = "$0 * $0";
  static constexpr auto opencl_for_integers = "($W)(($U)$0 * ($U)$0)";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return cpu::multiply(x, x);
  }
};

// Comparisons and choices. The compiler's own comparisons treat NaN and 64-bit integers alike on
// every instruction set.

template <class V, class Mask>
WEFT_INLINE V one_where(const Mask& mask) {
  return cpu::same_bits<V>(mask & cpu::same_bits<Mask>(V(1)));
}

template <bool IfLess, bool IfEqual, bool IfGreater>
struct comparison : cheap {
  static constexpr bool holds_if_less = IfLess;
  static constexpr bool holds_if_equal = IfEqual;
  static constexpr bool holds_if_greater = IfGreater;
};

struct less : comparison<true, false, false> {
  static constexpr auto opencl = "$0 < $1";
  template <class V>
  WEFT_INLINE static V on(V a, V b) {
    return one_where<V>(to_builtin(a) < to_builtin(b));
  }
};

struct less_equal : comparison<true, true, false> {
  static constexpr auto opencl = "$0 <= $1";
  template <class V>
  WEFT_INLINE static V on(V a, V b) {
    return one_where<V>(to_builtin(a) <= to_builtin(b));
  }
};

struct greater : comparison<false, false, true> {
  static constexpr auto opencl = "$0 > $1";
  template <class V>
  WEFT_INLINE static V on(V a, V b) {
    return less::on(b, a);
  }
};

struct greater_equal : comparison<false, true, true> {
  static constexpr auto opencl = "$0 >= $1";
  template <class V>
  WEFT_INLINE static V on(V a, V b) {
    return less_equal::on(b, a);
  }
};

struct equal : comparison<false, true, false> {
  static constexpr auto opencl = "$0 == $1";
  template <class V>
  WEFT_INLINE static V on(V a, V b) {
    return one_where<V>(to_builtin(a) == to_builtin(b));
  }
};

struct within : cheap {
  static constexpr auto opencl = "$1 <= $0 && $0 <= $2";
  template <class V>
  WEFT_INLINE static V on(V x, V low, V high) {
    return less_equal::on(low, x) & less_equal::on(x, high);
  }
};

struct is_zero : cheap {
  static constexpr auto opencl = "$0 == 0";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return equal::on(x, V(0));
  }
};

struct is_nonzero : cheap {
  static constexpr auto opencl = "$0 != 0";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return one_where<V>(to_builtin(x) != 0);
  }
};

// These two take only zeros and ones.
struct both : cheap {
  static constexpr auto opencl = "$0 != 0 && $1 != 0";
  template <class V>
  WEFT_INLINE static V on(V a, V b) {
    return a & b;
  }
};

struct either : cheap {
  static constexpr auto opencl = "$0 != 0 || $1 != 0";
  template <class V>
  WEFT_INLINE static V on(V a, V b) {
    return a | b;
  }
};

struct choose : cheap {
  static constexpr auto opencl = "$0 != 0 ? $1 : $2";
  template <class V>
  WEFT_INLINE static V on(V condition, V a, V b) {
    return cpu::same_bits<V>(to_builtin(condition) != 0 ? to_builtin(a) : to_builtin(b));
  }
};

struct minimum : cheap {
  static constexpr auto opencl = "$0 < $1 || $0 != $0 ? $0 : $1";
  static constexpr auto opencl_for_integers = "min($0, $1)";
  template <class V>
  WEFT_INLINE static V on(V a, V b) {
    return cpu::smaller(a, b);
  }
};

struct maximum : cheap {
  static constexpr auto opencl = "$0 > $1 || $0 != $0 ? $0 : $1";
  static constexpr auto opencl_for_integers = "max($0, $1)";
  template <class V>
  WEFT_INLINE static V on(V a, V b) {
    return cpu::larger(a, b);
  }
};

struct clamp : cheap {
  static constexpr auto opencl =
      "$1 != $1 ? $1 : $2 != $2 || $0 > $2 || $1 > $2 ? $2 : $0 < $1 ? $1 : $0";
  static constexpr auto opencl_for_integers = "min(max($0, $1), $2)";
  template <class V>
  WEFT_INLINE static V on(V x, V low, V high) {
    return cpu::smaller(high, cpu::larger(low, x));
  }
};

// Maths functions and roundings, for floating types only.

struct square_root : costly {
  static constexpr opcode meaning = opcode::square_root;
  static constexpr auto opencl = "sqrt($0)";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return xsimd::sqrt(x);
  }
};

// xsimd's rsqrt has only 12 bits.
struct inverse_root : costly {
  static constexpr opcode meaning = opcode::inverse_root;
  static constexpr auto opencl = "rsqrt($0)";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return V(1) / xsimd::sqrt(x);
  }
};

struct exponential : costly {
  static constexpr opcode meaning = opcode::exponential;
  static constexpr auto opencl = "exp_$W($0)";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return cpu::exponential(x);
  }
};

struct logarithm : costly {
  static constexpr opcode meaning = opcode::logarithm;
  static constexpr auto opencl = "log($0)";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return cpu::logarithm(x);
  }
};

struct power : costly {
  static constexpr opcode meaning = opcode::power;
  static constexpr auto opencl = "pow($0, $1)";
  template <class V>
  WEFT_INLINE static V on(V x, V y) {
    return cpu::power(x, y);
  }
};

struct sine : costly {
  static constexpr opcode meaning = opcode::sine;
  static constexpr auto opencl = "sin($0)";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return cpu::sine<0>(x);
  }
};

struct cosine : costly {
  static constexpr opcode meaning = opcode::cosine;
  static constexpr auto opencl = "cos($0)";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return cpu::sine<1>(x);
  }
};

struct hyperbolic_tangent : costly {
  static constexpr opcode meaning = opcode::hyperbolic_tangent;
  static constexpr auto opencl = "tanh($0)";
  template <class V>
  WEFT_INLINE static V on(V x) {
    // It is 1 by then. Further out, xsimd's would overflow inside, to NaN under -ffast-math.
    constexpr typename V::value_type reach = 20;
    return xsimd::tanh(cpu::limited(x, -reach, reach));
  }
};

struct error_function : costly {
  static constexpr opcode meaning = opcode::error_function;
  static constexpr auto opencl = "erf($0)";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return cpu::error_function(x);
  }
};

struct round_down : cheap {
  static constexpr auto opencl = "floor($0)";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return xsimd::floor(x);
  }
};

struct round_up : cheap {
  static constexpr auto opencl = "ceil($0)";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return xsimd::ceil(x);
  }
};

struct round_to_even : cheap {
  static constexpr auto opencl = "rint($0)";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return xsimd::nearbyint(x);
  }
};

// Activations

struct relu : cheap {
  static constexpr auto opencl = "$0 < 0 ? 0 : $0";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return cpu::at_least(x, 0);
  }
};

struct leaky_relu : cheap {
  static constexpr auto opencl = "$0 < 0 ? $0 * $1 : $0";
  template <class V>
  WEFT_INLINE static V on(V x, V slope) {
    return xsimd::select(x < V(0), x * slope, x);
  }
};

struct sigmoid : costly {
  static constexpr opcode meaning = opcode::sigmoid;
  static constexpr auto opencl = "sigmoid_$W($0)";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return cpu::sigmoid(x);
  }
};

struct silu : costly {
  static constexpr opcode meaning = opcode::silu;
  static constexpr auto opencl = "silu_$W($0)";
  template <class V>
  WEFT_INLINE static V on(V x) {
    return cpu::silu(x);
  }
};

// Below -10 the last factor is 0, which must not meet an infinity.
struct gelu : costly {
  static constexpr opcode meaning = opcode::gelu;
  static constexpr auto opencl =
      "0.5$f * ($0 < -10 ? -10 : $0) * (1 + erf($0 * 0.70710678118654752$f))";
  template <class V>
  WEFT_INLINE static V on(V x) {
    using W = typename V::value_type;
    return V(W{0.5}) * cpu::at_least(x, -10) *
           (V(1) + cpu::error_function(x * V(std::numbers::sqrt2_v<W> / 2)));
  }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::op
