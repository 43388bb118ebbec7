// Separable filters: resize, rescale, pooling, and padding that repeats elements.
#pragma once

#include <weft/graph/filters/filter_tables.hpp>
#include <weft/graph/joint_axes.hpp>

namespace weft::detail {

inline const resampling_attributes& resampling_of(const fusion& work) {
  return work.op->as<resampling_attributes>();
}

// Then that is the pass's only filter.
inline bool has_long_window(const fusion& work) {
  const axis_filter& first = resampling_of(work).filters()[0];
  return first.kind == filter_kind::pooling && is_long(first);
}

// The input's memory order. OpenCV's roundings need the way across to be the faster one, and
// nothing but a pixel's channels after it.
inline ints resampling_order(const fused_work& input, const resampling_attributes& how) {
  ints order = memory_order(input.shape, main_operand(input).strides);
  if (how.method != resampler::opencv) return order;
  const index_t down = how.filters()[0].axis;
  const index_t across = how.filters()[1].axis;
  index_t fastest = across;
  for (const index_t axis : order) {
    if (input.shape[axis] > 1) fastest = axis;
  }
  const bool has_channels = fastest != down && input.shape[fastest] <= 512;
  for (const index_t axis : {down, across, has_channels ? fastest : across}) {
    index_t* const place = std::find(order.begin(), order.end(), axis);
    std::rotate(place, place + 1, order.end());
  }
  return order;
}

// For each axis of a loop; null where it is left as it is.
using loop_filters = std::array<const axis_filter*, max_loop_rank>;

// Leaves prologue and epilogue with the same axes, with runs of unfiltered ones merged.
inline loop_filters arrange_resampling(fusion& work) {
  const resampling_attributes& how = resampling_of(work);
  fused_work& input = work.prologue;
  const ints order = resampling_order(input, how);
  joint_axes axes(input);
  axes.add(work.epilogue).permute(order);

  loop_filters filters{};
  int run_begin = 0;
  int run_end = 0;
  for (const index_t axis : order) {
    for (const axis_filter& filter : how.filters()) {
      if (filter.axis != axis) continue;
      run_end = axes.merge(run_begin, run_end);
      filters[to_size(run_end)] = &filter;
      run_begin = run_end + 1;
    }
    ++run_end;
  }
  axes.merge(run_begin, run_end);

  work.epilogue.shape = input.shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (filters[to_size(axis)]) work.epilogue.shape[axis] = filters[to_size(axis)]->results();
  }
  return filters;
}

// The axis of a loop that has one filter.
inline int filtered_axis_of(const loop_filters& filters) {
  int axis = 0;
  while (filters[to_size(axis)] == nullptr) ++axis;
  return axis;
}

}  // namespace weft::detail
