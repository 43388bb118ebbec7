// What weft asks of the compiler beyond standard C++, and the names of the target's features.
//
// g++ and clang get the GNU extensions. Other compilers get plain forms, which a test forces on
// those two with WEFT_STANDARD_CXX.
#pragma once

#include <cstdint>

#if (defined(__GNUC__) || defined(__clang__)) && !defined(WEFT_STANDARD_CXX)
#define WEFT_GNU
#endif

#if defined(__x86_64__) || defined(_M_X64)
#define WEFT_X86_64
#elif defined(__aarch64__) || defined(_M_ARM64)
#define WEFT_AARCH64
#endif

// MSVC names only the widest set, and that implies these.
#if defined(__SSE4_2__) || defined(__AVX__)
#define WEFT_SSE4_2
#endif
#if defined(__FMA__) || (defined(__AVX2__) && defined(_MSC_VER) && !defined(__clang__))
#define WEFT_FMA
#endif
#if defined(__F16C__) || (defined(__AVX2__) && defined(_MSC_VER) && !defined(__clang__))
#define WEFT_F16C
#endif

#if defined(__FINITE_MATH_ONLY__)
#define WEFT_FINITE_MATH_ONLY __FINITE_MATH_ONLY__
#else
#define WEFT_FINITE_MATH_ONLY 0
#endif

#if defined(_WIN32)
#define WEFT_IS_WINDOWS true
#else
#define WEFT_IS_WINDOWS false
#endif

#define WEFT_PRAGMA(text) _Pragma(#text)

#if defined(WEFT_GNU)

#define WEFT_INLINE [[gnu::always_inline]] inline
#define WEFT_INLINE_LAMBDA __attribute__((always_inline))
#define WEFT_NOINLINE [[gnu::noinline]]
// Code that runs once for a plan, and is then built for size, and sooner. A library is built once.
#if defined(WEFT_COMPILED)
#define WEFT_COLD
#else
#define WEFT_COLD [[gnu::cold]]
#endif
#define WEFT_UNROLL_BY(count) WEFT_PRAGMA(GCC unroll count)
#define WEFT_UNLIKELY(condition) __builtin_expect(condition, 0)
// The address, then perhaps whether it will be written, and how close to keep it from 0 to 3.
#define WEFT_PREFETCH(...) __builtin_prefetch(__VA_ARGS__)
#define WEFT_PRODUCT_OVERFLOWS(a, b, product) __builtin_mul_overflow(a, b, product)

#define WEFT_ALLOW_DEPRECATED \
  WEFT_PRAGMA(GCC diagnostic push) WEFT_PRAGMA(GCC diagnostic ignored "-Wdeprecated-declarations")
#define WEFT_END_ALLOWANCE WEFT_PRAGMA(GCC diagnostic pop)

#else

#if defined(_MSC_VER)
#define WEFT_INLINE __forceinline
#define WEFT_NOINLINE __declspec(noinline)
#define WEFT_ALLOW_DEPRECATED WEFT_PRAGMA(warning(push)) WEFT_PRAGMA(warning(disable : 4996))
#define WEFT_END_ALLOWANCE WEFT_PRAGMA(warning(pop))
#else
#define WEFT_INLINE inline
#define WEFT_NOINLINE
#define WEFT_ALLOW_DEPRECATED
#define WEFT_END_ALLOWANCE
#endif
#define WEFT_INLINE_LAMBDA
#define WEFT_COLD
#define WEFT_UNROLL_BY(count)
#define WEFT_UNLIKELY(condition) (condition)
#define WEFT_PREFETCH(...) ::weft::detail::ignore_hint(__VA_ARGS__)
#define WEFT_PRODUCT_OVERFLOWS(a, b, product) ::weft::detail::product_overflows(a, b, product)

#endif

// For loops of up to 16 turns. An array that a longer one indexes is kept in memory.
#define WEFT_UNROLL WEFT_UNROLL_BY(16)

namespace weft::detail {

struct quotient_and_rest {
  std::int64_t quotient;
  std::int64_t rest;
};

#if defined(WEFT_GNU)

// (a * b + c) / divisor, where only the quotient needs to fit. None of them is negative.
inline quotient_and_rest divide_product(std::int64_t a, std::int64_t b, std::int64_t c,
                                        std::int64_t divisor) {
  __extension__ using wide = __int128;
  const wide dividend = wide{a} * b + c;
  return {static_cast<std::int64_t>(dividend / divisor),
          static_cast<std::int64_t>(dividend % divisor)};
}

#else

inline quotient_and_rest divide_product(std::int64_t a, std::int64_t b, std::int64_t c,
                                        std::int64_t divisor) {
  const auto add = [divisor](quotient_and_rest x, quotient_and_rest y) -> quotient_and_rest {
    const bool carries = x.rest >= divisor - y.rest;
    return {x.quotient + y.quotient + carries, x.rest - (carries ? divisor : 0) + y.rest};
  };
  quotient_and_rest product{0, 0};
  for (int bit = 62; bit >= 0; --bit) {
    product = add(product, product);
    if ((a >> bit & 1) != 0) product = add(product, {b / divisor, b % divisor});
  }
  return add(product, {c / divisor, c % divisor});
}

inline bool product_overflows(std::int64_t a, std::int64_t b, std::int64_t* product) {
  *product =
      static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
  return a == -1 ? b == INT64_MIN : a != 0 && *product / a != b;
}

inline void ignore_hint(const void* /*address*/, int /*is_written*/ = 0, int /*locality*/ = 3) {}

#endif

}  // namespace weft::detail
