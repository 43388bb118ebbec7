// The three operations that sweep along axes: reductions, normalisations and rankings.
#pragma once

#include <weft/graph/joint_axes.hpp>

namespace weft::detail {

struct sweep_node : heavy_node {
  using heavy_node::heavy_node;

  // Bit i is set if input axis i is swept.
  unsigned swept_axes = 0;
};

enum class reducer : std::uint8_t { sum, sum_square, product, min, max };

// What a floating sum is turned into. All but the first are right even where the sum itself would
// leave the range, as sum_scaling.hpp explains.
enum class finisher : std::uint8_t {
  none,
  mean,         // of a sum
  norm,         // the root of a sum of squares
  packed_norm,  // that of max(sum of squares, epsilon), for dividing by
};

// The input has the result's working type. Integer sums and products wrap, and NaN passes through
// min and max. Over no elements, a sum is 0 and a product 1; min and max always have some.
struct reduction_node : sweep_node {
  using sweep_node::sweep_node;

  reducer combine = reducer::sum;
  finisher finish = finisher::none;
  double epsilon = 0;
};

enum class normalizer : std::uint8_t {
  l2,       // x / sqrt(max(sum of squares, epsilon))
  softmax,  // exp(x - max) / its sum
};

// Sweeps one axis of float or double values twice, while they are still in a cache.
struct normalization_node : sweep_node {
  using sweep_node::sweep_node;

  normalizer method = normalizer::l2;
  double epsilon = 0;
};

// Gives the int64_t indices of the `count` best values along one axis, the best first. NaN beats
// every number, and of equal values the lower index wins. The input may have any working type.
// argmin and argmax are this with a count of 1, and without that axis in the result.
struct ranking_node : sweep_node {
  using sweep_node::sweep_node;

  index_t count = 1;  // from 1 to the axis's extent
  bool largest = true;
  // If set, a stored node of the result's shape that receives the values themselves.
  node_ref values;
};

// After arrange_sweep the prologue's shape is [kept..., swept...], with at least one axis of each
// and each part in the input's memory order. The epilogue has the kept axes; a normalisation's or
// a ranking's then has one more, for the line or its best indices.
struct sweep_geometry {
  int kept_rank;
  index_t lines;   // the product of the kept extents
  index_t length;  // of the swept ones; may be 0 in a reduction
  // Whether the input's fastest axis is a swept one.
  bool along_memory;
  // A ranking's `values`, over the epilogue's shape; `memory` is null if it has none.
  operand values;
};

inline sweep_geometry arrange_sweep(fusion& work) {
  const auto& node = static_cast<const sweep_node&>(*work.heavy);
  fused_work& input = work.prologue;
  fused_work& output = work.epilogue;
  const auto is_swept = [&](index_t axis) { return (node.swept_axes >> axis & 1U) != 0; };
  sweep_geometry geometry{};
  joint_axes output_axes(output);
  joint_axes axes(input);
  const auto* ranking =
      node.kind == node_kind::ranking ? &static_cast<const ranking_node&>(node) : nullptr;
  if (ranking != nullptr && ranking->values) {
    const detail::node& values = *ranking->values;
    geometry.values = {values.memory.get(), values.type, values.where.offset, values.where.strides};
    output_axes.add(geometry.values.strides);
    axes.add(geometry.values.strides);
  }
  if (output.rank() < input.rank()) {
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (is_swept(axis)) output_axes.insert_unit(axis);
    }
  }
  if (node.kind == node_kind::reduction) {
    for (operand& each : output.operands) {
      for (int axis = 0; axis < input.rank(); ++axis) each.strides[axis] *= is_swept(axis) ? 0 : 1;
    }
  }
  axes.add(output);

  const ints by_memory = memory_order(input.shape, main_operand(input).strides);
  ints order;
  int kept = 0;
  for (const index_t axis : by_memory) {
    insert_at(order, is_swept(axis) ? rank_of(order) : kept++, axis);
    if (input.shape[axis] > 1) geometry.along_memory = is_swept(axis);
  }
  axes.permute(order);
  geometry.kept_rank = axes.merge_to_some(0, kept);
  axes.merge_to_some(geometry.kept_rank, input.rank());
  geometry.lines = product(input.shape, 0, geometry.kept_rank);
  geometry.length = product(input.shape, geometry.kept_rank, input.rank());

  output.shape = input.shape;
  if (ranking != nullptr) output.shape[-1] = ranking->count;
  if (node.kind == node_kind::reduction) {
    truncate(output.shape, geometry.kept_rank);
    for (operand& each : output.operands) truncate(each.strides, geometry.kept_rank);
  }
  return geometry;
}

}  // namespace weft::detail
