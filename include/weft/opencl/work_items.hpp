// The rules for dividing work among work-items that all kernels share.
#pragma once

#include <algorithm>
#include <bit>

#include <weft/graph/fusion.hpp>

namespace weft::detail::opencl {

// Enough work-items to fill the largest devices.
inline constexpr index_t busy_items = index_t{1} << 18;

// The least that is at least `count`.
inline index_t power_of_two_from(index_t count) {
  return static_cast<index_t>(std::bit_ceil(to_size(count)));
}

// Small work whose extents vary should take a kernel that suits any, since a program takes as long
// to build as many thousands of its launches.
inline bool wants_any_extents(const fused_work& work) {
  return work.extents_vary && product(work.shape) < 4 * busy_items;
}

// The elements that an item takes at a time: as many as fill 16 bytes of the largest element. More
// than 8 would only cost registers.
inline int widest_lanes(const fused_work& work) {
  if (wants_any_extents(work)) return 1;
  index_t largest = 2;
  for (const operand& each : work.operands) largest = std::max(largest, size_of(each.type));
  return static_cast<int>(16 / largest);
}

}  // namespace weft::detail::opencl
