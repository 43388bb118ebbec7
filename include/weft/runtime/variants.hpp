// Lets tests force the kernel variants that a shape would not get by itself.
#pragma once

#include <atomic>
#include <cstdlib>

#include <weft/base/process_wide.hpp>

namespace weft::detail {

inline constexpr int natural_variant = -1;

// Starts as WEFT_FORCE_VARIANT, if that is set.
inline std::atomic<int>& forced_variant() {
  return process_wide("forced variant", []() -> std::atomic<int> {
    const char* text = std::getenv("WEFT_FORCE_VARIANT");
    return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : natural_variant;
  });
}

// Chooses among `count` variants that are all correct for the work in hand. Forcing 0, 1, 2, ...
// walks through them; a second choice in one kernel passes the first one's count as `period`, so
// that every pair comes up.
inline int choose_variant(int preferred, int count, int period = 1) {
  const int forced = forced_variant().load(std::memory_order_relaxed);
  return forced < 0 ? preferred : forced / period % count;
}

inline bool choose_whether(bool preferred, int period = 1) {
  return choose_variant(preferred ? 1 : 0, 2, period) == 1;
}

}  // namespace weft::detail
