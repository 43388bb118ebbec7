// Draws of shapes.
#include <property/dice.hpp>

#include <algorithm>
#include <bit>
#include <utility>

namespace property {

dice::dims dice::permutation(index length) {
  dims order = reference::iota(length);
  for (index i = length - 1; i > 0; --i) std::swap(order[i], order[between(0, i)]);
  return order;
}

dice::index dice::extent(index longest) {
  switch (between(0, 9)) {
    case 0: return 1;
    case 1: return between(2, 9);
    case 2: return pick({2, 3, 5, 7, 11, 13, 19, 29, 37, 67, 101, 131, 263, 521, 1031});
    case 3: return between(1, longest);
    default: break;
  }
  const auto doublings = static_cast<index>(std::bit_width(static_cast<std::uint64_t>(longest)));
  const index factor = pick({1, 1, 1, 1, 3, 3, 5, 7});
  const index edge = factor << between(1, std::max<index>(doublings - 1, 1));
  return edge + between(-1, 1);
}

dice::dims dice::extents(index rank, index longest, index budget, bool tidy) {
  dims shape = reference::filled<index>(rank, 1);
  for (const index axis : permutation(rank)) {
    const index limit = std::clamp<index>(budget, 1, longest);
    index drawn = extent(limit);
    while (drawn > limit) drawn = extent(limit);
    // The better of two draws keeps most cases from being trivially small.
    if (const index second = extent(limit); second <= limit && one_in(2)) {
      drawn = std::max(drawn, second);
    }
    shape[axis] = tidy && drawn >= 8 ? (drawn + 1) / 8 * 8 : drawn;
    budget /= shape[axis];
  }
  return shape;
}

}  // namespace property
