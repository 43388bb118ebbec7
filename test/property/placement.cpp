// Works out strides without the library, so that its views are tested too.
#include <property/placement.hpp>

#include <algorithm>
#include <utility>

namespace property {

placement::placement(dice& draw, dims shape, bool tidy, bool may_broadcast)
    : shape_(std::move(shape)), order_(reference::iota(shape_.length())) {
  const index rank = shape_.length();
  const index style = draw.between(0, 5);
  if (style < 2 && rank > 2) std::rotate(order_.begin() + 1, order_.begin() + 2, order_.end());
  if (style == 2 && rank > 1) std::swap(order_[rank - 2], order_[rank - 1]);
  if (style == 3 && !tidy) order_ = draw.permutation(rank);

  for (const index extent : shape_) axes_.push_back({.stored = extent});
  if (!tidy) guard_ += draw.pick({0, 1, 2, 3, 4, 7, 8});
  for (index twists = tidy || rank == 0 ? 0 : draw.pick({0, 0, 1, 1, 2}); twists > 0; --twists) {
    axis_layout& axis = axes_[draw.between(0, rank - 1)];
    switch (draw.between(0, 4)) {
      case 0: axis.flipped = true; break;
      case 1: axis.step = draw.between(2, 3); break;
      case 2: axis.stored = may_broadcast ? std::min<index>(axis.stored, 1) : axis.stored; break;
      case 3: axis.before = draw.between(1, 3); [[fallthrough]];
      default: axis.after = draw.pick({1, 2, 8});
    }
  }

  const dims steps = reference::row_major_strides(reference::permuted(padded_shape(), order_));
  strides_ = shape_;
  offset_ = guard_;
  for (index place = 0; place < rank; ++place) {
    const axis_layout& axis = axes_[order_[place]];
    const index stride = axis.stored > 1 ? steps[place] * axis.step : 0;
    offset_ += axis.before * steps[place] + (axis.flipped ? (axis.stored - 1) * stride : 0);
    strides_[order_[place]] = axis.flipped ? -stride : stride;
  }
}

dims placement::padded_shape() const {
  dims padded;
  for (const axis_layout& axis : axes_) {
    padded.push_back(axis.before + axis.stored * axis.step + axis.after);
  }
  return padded;
}

index placement::buffer_size() const {
  return reference::count(padded_shape()) + 2 * guard_;
}

bool placement::is_broadcast() const {
  for (index axis = 0; axis < shape_.length(); ++axis) {
    if (axes_[axis].stored != shape_[axis]) return true;
  }
  return false;
}

any_tensor placement::view_of(const any_tensor& buffer) const {
  const dims in_memory = reference::permuted(padded_shape(), order_);
  dims inverse = order_;
  for (index place = 0; place < order_.length(); ++place) inverse[order_[place]] = place;
  return std::visit(
      [&](auto view) -> any_tensor {
        view = view.slice(0, guard_, buffer_size() - guard_).reshape(in_memory).permute(inverse);
        for (index i = 0; i < shape_.length(); ++i) {
          const axis_layout& axis = axes_[i];
          view = view.slice(i, axis.before, axis.before + axis.stored * axis.step, axis.step);
          if (axis.flipped) view = view.flip(i);
        }
        return view.broadcast_to(shape_);
      },
      buffer);
}

}  // namespace property
