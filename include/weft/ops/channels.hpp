// Lines a vector of per-channel values up with axis 1.
#pragma once

#include <weft/expr/tensor.hpp>

namespace weft::detail {

inline node_ref along_channels(const char* operation, const char* name, const node& values,
                               const ints& shape) {
  if (shape.size() < 2) {
    fail<shape_error>({operation, ": input ", shape, " needs a channel axis: [N, C, ...]"});
  }
  if (values.shape() != ints(shape[1])) {
    fail<shape_error>({operation, ": got ", name, " of shape ", values.shape(), ", but needs [",
                       shape[1], "], one for each channel of ", shape});
  }
  layout where{repeated(rank_of(shape) - 1, 1), repeated(rank_of(shape) - 1, 1),
               values.where.offset};
  where.shape[0] = shape[1];
  where.strides[0] = values.where.strides[0];
  return make_view(values, where);
}

inline namespace WEFT_ISA {

template <tensor_like X>
lazy<value_of<X>> along_channels(const char* operation, const char* name, const X& values,
                                 const ints& shape) {
  return make_lazy<value_of<X>>(
      detail::along_channels(operation, name, *to_node(values, operation), shape));
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
