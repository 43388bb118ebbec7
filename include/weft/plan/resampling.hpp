// Separable filters given by tables: resize, rescale, pooling, and padding that repeats elements.
#pragma once

#include <weft/plan/joint_axes.hpp>

namespace weft::detail {

// Output d pools the `size` inputs from d * stride - padding on, with equal weights.
struct sliding_window {
  index_t size = 0;
  index_t stride = 0;
  index_t padding = 0;
};

// Tables, and all that is derived from them.
inline const cache& recent_tables() {
  return process_wide("recent tables", [] { return cache({.bytes = 64 << 20, .entries = 512}); });
}

// Along one axis, output d is made from the inputs index[d * taps + t], which are all in range.
// Tables are made on the host and shared between calls.
struct tap_table : counted {
  index_t serial = next_serial();
  index_t inputs = 0;
  index_t outputs = 0;
  index_t taps = 0;
  list<index_t> index;
  // For blending: the sum of weight[d * taps + t] times those inputs, plus constant[d].
  list<double> weight;
  list<double> constant;  // empty, unless the border is a constant other than 0
  // Each output lies between two neighbouring inputs, with weights that add up to 1.
  bool interpolates = false;
  // Has a size in pooling's tables. Then no further input may be read, even with a weight of 0,
  // which would let its NaN in.
  sliding_window window;
  bool is_identity = false;  // then no node holds it
  bool has_negative_weights = false;
  index_t span = 0;  // the most inputs from an output's lowest to its highest

  index_t bytes() const { return bytes_of<tap_table> + bytes_in(index, weight, constant); }

  // A back end's own form of the table.
  template <class T, class Make>
  ref<T> derived(cache_key key, const Make& make) const {
    key.add({serial});
    return recent_tables().get<T>(std::move(key), make);
  }
};

enum class resampler : std::uint8_t {
  pick,   // one tap, copied exactly; any type
  max,    // any type; NaN passes through
  blend,  // in float or double. Integers are blended in float, then rounded and saturated to `type`
};

inline constexpr int max_resampled_axes = 3;

struct resampling_node : heavy_node {
  using heavy_node::heavy_node;

  resampler method = resampler::pick;
  // For each axis; empty where it is left as it is.
  std::array<ref<const tap_table>, max_rank> tables;
};

// After arrange_resampling, prologue and epilogue have the same axes, at least one, in the input's
// memory order. Runs of axes without tables are merged.
struct resampling_geometry {
  std::array<const tap_table*, max_loop_rank> tables{};

  const tap_table* table(int axis) const { return tables[to_size(axis)]; }
};

inline resampling_geometry arrange_resampling(pass& work) {
  const auto& node = static_cast<const resampling_node&>(*work.heavy);
  fused_work& input = work.prologue;
  const ints order = memory_order(input.shape, main_operand(input).strides);
  joint_axes axes(input);
  axes.add(work.epilogue).permute(order);

  resampling_geometry geometry;
  int run_begin = 0;
  int run_end = 0;
  for (const index_t axis : order) {
    if (const ref<const tap_table>& table = node.tables[to_size(axis)]) {
      run_end = axes.merge(run_begin, run_end);
      geometry.tables[to_size(run_end)] = table.get();
      run_begin = run_end + 1;
    }
    ++run_end;
  }
  axes.merge(run_begin, run_end);
  if (input.rank() == 0) axes.insert_unit(0);

  work.epilogue.shape = input.shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (const tap_table* table = geometry.table(axis)) work.epilogue.shape[axis] = table->outputs;
  }
  return geometry;
}

}  // namespace weft::detail
