// Options that take one number for each spatial axis, or one for all of them.
#pragma once

#include <weft/base/layout.hpp>

namespace weft::detail {

inline ints per_axis(const char* operation, const char* name, const ints& given, int axes,
                     index_t least) {
  if (given.size() != 1 && rank_of(given) != axes) {
    fail<shape_error>({operation, ": got ", name, " ", given,
                       ", but needs one number, or one for each of the ", axes, " spatial axes"});
  }
  constexpr index_t most = std::numeric_limits<std::int32_t>::max();
  for (const index_t value : given) {
    if (value < least || value > most) {
      fail<shape_error>(
          {operation, ": got ", name, " ", given, ", but needs values from ", least, " to ", most});
    }
  }
  return given.size() == 1 ? repeated(axes, given[0]) : given;
}

}  // namespace weft::detail
