// A thread's rounding mode, and whether it takes subnormal numbers as zero.
#pragma once

#include <cstdint>

namespace weft::detail::cpu {

enum class floating_mode : std::uint64_t {};

inline floating_mode current_floating_mode() {
#if defined(__x86_64__)
  constexpr std::uint32_t raised_exceptions = 0x3F;
  return floating_mode{__builtin_ia32_stmxcsr() & ~raised_exceptions};
#else
  floating_mode mode{};
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
#endif
}

inline void adopt_floating_mode(floating_mode mode) {
  if (mode == current_floating_mode()) return;  // writing it stalls the processor
#if defined(__x86_64__)
  __builtin_ia32_ldmxcsr(static_cast<std::uint32_t>(mode));
#else
  asm volatile("msr fpcr, %0" : : "r"(mode) : "memory");
#endif
}

}  // namespace weft::detail::cpu
