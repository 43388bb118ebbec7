// What reductions, normalisations and rankings share: their axes and the layout of their result.
#pragma once

#include <weft/expr/tensor.hpp>
#include <weft/graph/reduction.hpp>

namespace weft {
namespace detail {

struct keep_dims_t {
  explicit keep_dims_t() = default;
};

struct swept_axes {
  swept_axes(const char* operation, const ints& axes, const ints& shape) {
    for (const index_t axis : checked_axes(operation, axes, shape)) {
      mask |= 1U << axis;
      length *= shape[axis];
    }
  }

  // In the input's memory order, with `extent` along the swept axes.
  layout result_of(const layout& input, index_t extent) const {
    ints shape = input.shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (has(axis)) shape[axis] = extent;
    }
    return dense_layout(shape, memory_order(input));
  }

  layout reduced(const layout& input, bool keeps_dims) const {
    layout result = result_of(input, 1);
    for (int axis = input.rank(); !keeps_dims && axis-- > 0;) {
      if (has(axis)) result = select(result, axis, 0);
    }
    return result;
  }

  void check_not_empty(const char* operation, const ints& axes, const ints& shape) const {
    if (length == 0) {
      fail<shape_error>({operation, ": axes ", axes, " of ", shape,
                         " are empty, but it needs at least one element"});
    }
  }

  bool has(int axis) const { return (mask >> axis & 1U) != 0; }

  unsigned mask = 0;
  index_t length = 1;
};

}  // namespace detail

// Leaves each reduced axis in the result, with extent 1.
inline constexpr detail::keep_dims_t keep_dims;

}  // namespace weft
