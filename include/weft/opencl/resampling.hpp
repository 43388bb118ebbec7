// Resizing, pooling and padding: arranges the work for kernels/resample.cl.
#pragma once

#include <weft/opencl/kernel_call.hpp>
#include <weft/opencl/lane_choice.hpp>
#include <weft/opencl/tap_buffer.hpp>

namespace weft::detail::opencl {

inline constexpr const char* resample_text =
#include <weft/opencl/kernels/resample.cl>
    ;

// One launch, which filters along every axis that has a table.
class resampling {
 public:
  // Rearranges the input and the output. The totals are rounded to `result`, if that is an integer.
  resampling(launcher& on, fused_work& input, fused_work& output,
             const resampling_geometry& geometry, bool is_blend, dtype result)
      : on_(on), input_(input), output_(output), is_blend_(is_blend), result_(result) {
    assign_roles(geometry);
    choose_lanes();
  }

  void launch() const {
    const dtype loaded = result_type(input_);
    const dtype weight = is_blend_ && loaded == dtype::f64 ? dtype::f64 : dtype::f32;
    const index_t taps = unrolled_taps();
    const tap_table* rows = axes_[row].table;
    const bool keeps_rows =
        rows != nullptr && taps > 0 && choose_whether(rows->outputs * taps >= 2 * rows->inputs);

    ints grid = output_.shape;
    grid[-1] /= width_;
    // More rows share the fetching of column taps, but leave fewer items to fill the device.
    const index_t rows_per_item = std::clamp<index_t>(
        product(grid) / 1 << 17, on_.dev.limits.is_gpu ? 1 : 4, keeps_rows ? 16 : 4);
    grid[axes_[row].axis] = ceil_div(grid[axes_[row].axis], rows_per_item);

    kernel_call call(on_, "resample");
    const auto held_tables = add_tables(call, taps, weight);
    const auto [lowest, highest] = range_of_result();
    const int last = output_.rank() - 1;
    const index_t group = on_.dev.group_size(128);
    call.define("LANES", width_)
        .define("LOAD_LANES", shares_taps_ ? width_ : 1)
        .define("MERGES_CHANNELS", merged_channels_ > 1 ? 1 : 0)
        .define("KEEPS_ROWS", keeps_rows ? 1 : 0)
        .define("IS_BLEND", is_blend_ ? 1 : 0)
        .define("LOADS_INTEGERS", is_floating(loaded) ? 0 : 1)
        .define("STORES_INTEGERS", is_floating(result_) ? 0 : 1)
        .type("value_t", is_blend_ ? weight : loaded)
        .scalar("lowest", dtype::f32, lowest)
        .scalar("highest", dtype::f32, highest)
        .size("items", product(grid))
        .size("rows_per_item", rows_per_item)
        .divisor("channels", merged_channels_)
        .axes("locate", grid, 0, last + 1)
        .prologue("load", input_, {input_.rank() - 1, shares_taps_ ? width_ : 1})
        .epilogue("store", output_, {last, width_}, result_)
        .text(resample_text)
        .launch(ceil_div(product(grid), group), group);
  }

 private:
  enum role : std::uint8_t { column, row, depth };

  struct filtered_axis {
    int axis = 0;
    const tap_table* table = nullptr;
    index_t outputs = 1;
  };

  // Where tables are too few, axes that are left as they are stand in for the columns and rows.
  void assign_roles(const resampling_geometry& geometry) {
    axes_[column].axis = input_.rank() - 1;
    for (int axis = input_.rank() - 1; axis >= 0; --axis) {
      if (const tap_table* table = geometry.table(axis)) axes_.at(tables_++) = {axis, table};
    }
    if (axes_[column].axis == 0) {
      joint_axes(input_).insert_unit(0);
      joint_axes(output_).insert_unit(0);
      axes_[column].axis = 1;
    }
    if (axes_[row].table == nullptr) axes_[row].axis = axes_[column].axis - 1;
    for (filtered_axis& each : axes_) each.outputs = output_.shape[each.axis];
  }

  void choose_lanes() {
    const int last = input_.rank() - 1;
    const int pixels = axes_[column].axis;
    const index_t channels = output_.shape[last];
    // Pixels such as RGB are too short for a vector, so lanes run on from one into the next.
    if (pixels == last - 1 && channels % 4 != 0 &&
        joint_axes(output_).merge_to_some(pixels, last + 1) == last) {
      merged_channels_ = channels;
    }
    shares_taps_ = pixels < last && merged_channels_ == 1;
    if (shares_taps_) {
      width_ = std::min(widest_lanes(input_), widest_lanes(output_));
      if (channels % width_ != 0)
        width_ = channels <= 4 ? static_cast<int>(channels) : channels % 4 == 0 ? 4 : 1;
      return;
    }
    // When shrinking, lanes would spread the reads of neighbouring items too far apart.
    const lanes wide{output_.rank() - 1,
                     static_cast<int>(size_of(output_.operands[0].type) == 1 ? 4 : 4)};
    const index_t shrinking = input_.shape[pixels] / axes_[column].outputs;
    if (shrinking < 2 && output_.shape[-1] % wide.width == 0 &&
        has_aligned_strides(output_.operands[0], output_.shape, wide)) {
      width_ = wide.width;
    }
  }

  // One count for both the columns and the rows, which keeps programs few; 0 if it is too high.
  index_t unrolled_taps() const {
    index_t taps = 1;
    for (const role each : {column, row}) {
      if (const tap_table* table = axes_[each].table) taps = std::max(taps, table->taps);
    }
    return taps <= tap_buffer::most_unrolled_taps ? taps : 0;
  }

  // The buffers must be held until the kernel is launched.
  std::array<ref<tap_buffer>, 3> add_tables(kernel_call& call, index_t taps, dtype weight) const {
    struct names {
      const char *axis, *table, *outputs, *taps;
    };
    static constexpr std::array all_names{
        names{"COLUMN_AXIS", "column_table", "columns", "column_taps"},
        names{"ROW_AXIS", "row_table", "rows", "row_taps"},
        names{"DEPTH_AXIS", "depth_table", "depths", "depth_taps"}};
    const index_t longest = *std::max_element(input_.shape.begin(), input_.shape.end());
    const dtype index = weight == dtype::f64 || longest >> 31 != 0 ? dtype::i64 : dtype::i32;
    bool has_constants = false;
    std::array<ref<tap_buffer>, 3> buffers;
    for (const role each : {column, row, depth}) {
      const auto& [axis, table, outputs] = axes_[each];
      index_t count = 0;
      if (table != nullptr) {
        count = each != depth && taps > 0 ? taps : table->taps;
        has_constants |= !table->constant.empty();
        if (!on_.is_describing())
          buffers[each] = tap_buffer::of(on_.dev, *table, {count, weight, index});
      }
      const names& name = all_names[each];
      call.define(name.axis, axis)
          .size(name.outputs, outputs)
          .size(name.taps, count)
          .reads_constants(name.table, buffers[each] ? buffers[each]->memory() : nullptr)
          .reaches((count + 1) * outputs);
    }
    call.define("TABLES", static_cast<index_t>(tables_))
        .define("TAPS", taps)
        .define("HAS_CONSTANTS", has_constants ? 1 : 0)
        .type("weight_t", weight)
        .type("tap_index_t", index);
    return buffers;
  }

  std::pair<double, double> range_of_result() const {
    if (result_ == dtype::u8) return {0, 255};
    if (result_ == dtype::i8) return {-128, 127};
    return {-32768, 32767};
  }

  launcher& on_;
  fused_work& input_;
  fused_work& output_;
  bool is_blend_;
  dtype result_;
  std::array<filtered_axis, max_resampled_axes> axes_;
  std::size_t tables_ = 0;
  int width_ = 1;
  bool shares_taps_ = false;
  index_t merged_channels_ = 1;
};

// One kernel costs the product of the axes' taps for each output. Where that is far more than
// their sum, this gives the axis that is best filtered alone first, and otherwise -1.
inline int axis_to_filter_first(const resampling_geometry& geometry, int rank) {
  double together = 1;
  double apart = 0;
  int tables = 0;
  int first = -1;
  for (int axis = rank - 1; axis >= 0; --axis) {
    const tap_table* table = geometry.table(axis);
    if (table == nullptr) continue;
    ++tables;
    together *= static_cast<double>(table->taps);
    apart += static_cast<double>(table->taps);
    // The slowest axis is read in long runs. One that grows would need too much scratch.
    if (table->outputs <= table->inputs) first = axis;
  }
  return tables > 1 && choose_whether(together > 3 * apart, 2) ? first : -1;
}

inline void resample(launcher& on, fused_work& input, fused_work& output,
                     resampling_geometry geometry, const resampling_node& node) {
  const bool is_blend = node.method == resampler::blend;
  const int axis = axis_to_filter_first(geometry, input.rank());
  if (axis < 0) return resampling(on, input, output, geometry, is_blend, node.type).launch();

  resampling_geometry first;
  std::swap(first.tables[to_size(axis)], geometry.tables[to_size(axis)]);
  ints shape = input.shape;
  shape[axis] = output.shape[axis];
  const dtype type = is_blend && !is_floating(node.type) ? dtype::f32 : working_type(node.type);
  const ref<storage> memory = on.scratch(product(shape) * size_of(type));
  const operand between{memory.get(), type, 0, row_major(shape).strides};
  fused_work writer = storing(between, shape);
  fused_work reader = loading(between, shape);
  resampling(on, input, writer, first, is_blend, type).launch();
  resample(on, reader, output, geometry, node);
}

inline void run_resampling(launcher& on, pass& work) {
  const resampling_geometry geometry = arrange_resampling(work);
  resample(on, work.prologue, work.epilogue, geometry,
           static_cast<const resampling_node&>(*work.heavy));
}

}  // namespace weft::detail::opencl
