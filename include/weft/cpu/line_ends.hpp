// How a line of memory is covered by steps of whole vectors.
#pragma once

#include <algorithm>

#include <weft/base/arithmetic.hpp>
#include <weft/cpu/machine.hpp>

namespace weft::detail::cpu {

// The middle of the line is whole steps. Each end is cut from `reach` elements that overlap it.
// Stores that bypass the caches gain only on whole cache lines, so then the middle is those.
struct line_ends {
  line_ends(const void* start, index_t count, index_t element_bytes, index_t step,
            bool would_bypass)
      : bypasses_caches(would_bypass && count * element_bytes >= 16 * cache_line),
        reach(bypasses_caches ? std::max(step, cache_line / element_bytes) : step),
        head(bypasses_caches
                 ? static_cast<index_t>(-reinterpret_cast<std::uintptr_t>(start) % cache_line) /
                       element_bytes
                 : 0),
        tail((count - head) & (reach - 1)) {}

  bool bypasses_caches;
  index_t reach;
  index_t head;
  index_t tail;
};

}  // namespace weft::detail::cpu
