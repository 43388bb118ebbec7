// How many neighbouring elements one work-item takes at a time.
#pragma once

#include <algorithm>
#include <bit>

#include <weft/plan/pass.hpp>

namespace weft::detail::opencl {

// The least that is at least `count`.
inline index_t power_of_two_from(index_t count) {
  return static_cast<index_t>(std::bit_ceil(to_size(count)));
}

// As many as fill 16 bytes of the largest element. More than 8 would only cost registers.
inline int widest_lanes(const fused_work& work) {
  index_t largest = 2;
  for (const operand& each : work.operands) largest = std::max(largest, size_of(each.type));
  return static_cast<int>(16 / largest);
}

}  // namespace weft::detail::opencl
