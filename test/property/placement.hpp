// A random way to lay a tensor out inside a flat buffer, with guard bands around it.
#pragma once

#include <property/dice.hpp>
#include <property/element.hpp>

namespace property {

class placement {
 public:
  // A tidy placement is dense and aligned, as the fastest paths need.
  placement(dice& draw, dims shape, bool tidy, bool may_broadcast);

  const dims& shape() const { return shape_; }
  const dims& strides() const { return strides_; }
  index offset() const { return offset_; }
  index buffer_size() const;
  bool is_broadcast() const;

  // The same elements, reached through the library's view calls.
  any_tensor view_of(const any_tensor& buffer) const;

 private:
  struct axis_layout {
    index stored = 1;  // 1 where the axis is broadcast
    index before = 0;
    index step = 1;
    index after = 0;
    bool flipped = false;
  };

  dims padded_shape() const;

  dims shape_;
  dims order_;
  reference::sequence<axis_layout> axes_;
  index guard_ = 64;
  dims strides_;
  index offset_ = 0;
};

}  // namespace property
