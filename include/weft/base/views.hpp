// The view calls and broadcasting, as functions from one layout to another.
#pragma once

#include <optional>

#include <weft/base/layout.hpp>

namespace weft::detail {

inline ints broadcast_shapes(const char* operation, const ints& a, const ints& b) {
  ints result = a.size() < b.size() ? b : a;
  const ints& shorter = a.size() < b.size() ? a : b;
  index_t* extent = result.end() - shorter.size();
  for (const index_t other : shorter) {
    if (*extent == 1) {
      *extent = other;
    } else if (other != 1 && other != *extent) {
      fail<shape_error>({operation, ": shapes ", a, " and ", b, " do not broadcast"});
    }
    ++extent;
  }
  check_shape(operation, result);
  return result;
}

inline bool broadcasts_to(const ints& from, const ints& to) {
  if (from.size() > to.size()) return false;
  const index_t* wanted = to.end() - from.size();
  for (const index_t extent : from) {
    if (extent != *wanted++ && extent != 1) return false;
  }
  return true;
}

inline void check_broadcast(const char* operation, const ints& from, const ints& to) {
  if (broadcasts_to(from, to)) return;
  fail<shape_error>({operation, ": shape ", from, " does not broadcast to ", to});
}

// The strides with which `from` is read as `shape`, to which it is known to broadcast.
inline ints broadcast_strides(const layout& from, const ints& shape) {
  ints strides = repeated(rank_of(shape), 0);
  const int added = rank_of(shape) - from.rank();
  for (int axis = 0; axis < from.rank(); ++axis) {
    if (from.shape.begin()[axis] == shape.begin()[added + axis]) {
      strides.begin()[added + axis] = from.strides.begin()[axis];
    }
  }
  return strides;
}

inline layout broadcast(const layout& from, const ints& shape) {
  check_shape("broadcast_to", shape);
  check_broadcast("broadcast_to", from.shape, shape);
  return {shape, broadcast_strides(from, shape), from.offset};
}

inline layout permute(const layout& from, const ints& axes) {
  if (axes.size() != from.shape.size()) {
    fail<shape_error>(
        {"permute: shape ", from.shape, " needs ", from.rank(), " axes, but got ", axes});
  }
  const ints order = checked_axes("permute", axes, from.shape);
  return {permuted(from.shape, order), permuted(from.strides, order), from.offset};
}

inline layout transpose(layout from) {
  if (from.rank() < 2) {
    fail<shape_error>({"transpose: got shape ", from.shape, ", but needs at least 2 axes"});
  }
  std::swap(from.shape[-1], from.shape[-2]);
  std::swap(from.strides[-1], from.strides[-2]);
  return from;
}

inline layout slice(layout from, index_t axis, index_t begin, index_t end, index_t step) {
  const int along = checked_axis("slice", axis, from.shape);
  if (step == 0) fail<shape_error>({"slice: the step is 0, but must be positive or negative"});
  const index_t extent = from.shape[along];
  step = std::clamp(step, -max_elements, max_elements);
  const auto place = [&](index_t position) {
    const index_t lowest = step < 0 ? -1 : 0;
    return std::clamp(position < 0 ? position + extent : position, lowest, extent + lowest);
  };
  const index_t distance = step > 0 ? place(end) - place(begin) : place(begin) - place(end);
  const index_t count = std::max<index_t>(ceil_div(distance, magnitude(step)), 0);
  if (count > 0) from.offset += place(begin) * from.strides[along];
  if (count > 1) from.strides[along] *= step;
  from.shape[along] = count;
  return from;
}

inline layout select(layout from, index_t axis, index_t index) {
  const int along = checked_axis("select", axis, from.shape);
  const index_t extent = from.shape[along];
  if (index < -extent || index >= extent) {
    fail<shape_error>({"select: index ", index, " is outside axis ", axis, " of ", from.shape});
  }
  from.offset += (index < 0 ? index + extent : index) * from.strides[along];
  erase_at(from.shape, along);
  erase_at(from.strides, along);
  return from;
}

inline layout squeeze(const layout& from, index_t axis) {
  if (from.shape[checked_axis("squeeze", axis, from.shape)] != 1) {
    fail<shape_error>({"squeeze: axis ", axis, " of ", from.shape, " needs extent 1"});
  }
  return select(from, axis, 0);
}

inline layout unsqueeze(layout from, index_t axis) {
  if (axis < -from.rank() - 1 || axis > from.rank()) {
    fail<shape_error>({"unsqueeze: axis ", axis, " is out of range for shape ", from.shape});
  }
  const auto place = static_cast<int>(axis < 0 ? axis + from.rank() + 1 : axis);
  // Outside the slowest of the axes that follow, so that an added batch axis stays outermost.
  index_t stride = 1;
  for (int later = place; later < from.rank(); ++later) {
    stride = std::max(stride, from.shape[later] * magnitude(from.strides[later]));
  }
  insert_at(from.shape, place, 1);
  insert_at(from.strides, place, stride);
  check_shape("unsqueeze", from.shape);
  return from;
}

inline layout flip(layout from, index_t axis) {
  const int along = checked_axis("flip", axis, from.shape);
  if (from.shape[along] > 1) {
    from.offset += (from.shape[along] - 1) * from.strides[along];
    from.strides[along] = -from.strides[along];
  }
  return from;
}

// `wanted` with its -1 worked out.
inline ints reshape_target(const ints& from, const ints& wanted) {
  ints shape = wanted;
  index_t* const unknown = std::find(shape.begin(), shape.end(), -1);
  if (unknown != shape.end()) *unknown = 1;
  if (std::find(shape.begin(), shape.end(), -1) != shape.end()) {
    fail<shape_error>({"reshape: shape ", wanted, " has more than one -1"});
  }
  check_shape("reshape", shape);
  if (unknown != shape.end()) {
    if (product(shape) == 0) fail<shape_error>({"reshape: the -1 in ", wanted, " is ambiguous"});
    *unknown = product(from) / product(shape);
  }
  if (product(shape) != product(from)) {
    fail<shape_error>(
        {"reshape: ", from, " has ", product(from), " elements, which do not fill ", wanted});
  }
  return shape;
}

// Nothing, if no strides can show the elements in that shape.
inline std::optional<layout> reshape(const layout& from, const ints& shape) {
  layout result = row_major(shape);
  result.offset = from.offset;
  if (from.size() == 0) return result;
  int source = from.rank();
  index_t stride = 1;
  index_t run = 1;  // elements left in the evenly spaced run that new axes are being cut from
  for (int axis = rank_of(shape) - 1; axis >= 0; --axis) {
    while (run % shape[axis] != 0) {
      if (from.shape[--source] == 1) continue;
      if (run == 1) stride = from.strides[source];
      if (from.strides[source] != stride * run) return std::nullopt;
      run *= from.shape[source];
    }
    result.strides[axis] = stride;
    stride *= shape[axis];
    run /= shape[axis];
  }
  return result;
}

}  // namespace weft::detail
