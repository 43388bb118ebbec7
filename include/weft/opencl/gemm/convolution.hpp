// conv and deconv: an implicit GEMM over packed weights, a direct kernel for thin groups,
// or one that looks for the taps of each output where few have any.
#pragma once

#include <optional>

#include <weft/opencl/gemm/core.hpp>
#include <weft/opencl/gemm/depthwise.hpp>
#include <weft/opencl/gemm/finite_weights.hpp>
#include <weft/opencl/gemm/pointwise.hpp>
#include <weft/opencl/gemm/windows.hpp>

namespace weft::detail::opencl::gemm {

inline ints input_shape(const convolution_geometry& geometry) {
  const auto& [z, y, x] = geometry.axes;
  return {geometry.images, geometry.groups * geometry.inputs_per_group, z.input, y.input, x.input};
}

inline index_t input_reach(const operand& input, const convolution_geometry& geometry) {
  return range_of(input_shape(geometry), input.strides, input.offset).last;
}

// How positions and taps map to the input and to the result.
inline void add_steps(kernel_call& call, const window_set& windows, const operand& input) {
  call.size("input_offset", input.offset).sizes("input_strides", span_of(input.strides));
  call.sizes("input_extent", windows.extents(&convolution_axis::input));
  call.sizes("output_extent", windows.extents(&convolution_axis::output));
  call.sizes("input_step", windows.shared(&window_axis::input_step));
  call.sizes("tap_input_step", windows.shared(&window_axis::tap_input_step));
  call.sizes("output_step", windows.shared(&window_axis::output_step));
  // Offsets are formed for the inputs beyond the border too.
  double farthest = 0;
  for (std::size_t axis = 0; axis < spatial_rank; ++axis) {
    const element_range read = windows.inputs_read(axis);
    call.reaches(read.last - read.first);
    farthest += static_cast<double>(read.last - read.first - 1) *
                static_cast<double>(magnitude(input.strides[2 + axis]));
  }
  call.reaches(static_cast<index_t>(std::clamp(farthest, 0.0, static_cast<double>(max_elements))));
}

inline void add_weights(kernel_call& call, const convolution_geometry& geometry,
                        const operand& weights) {
  const auto& [z, y, x] = geometry.axes;
  const ints shape{
      geometry.groups, geometry.outputs_per_group, geometry.inputs_per_group, z.kernel, y.kernel,
      x.kernel};
  call.reads("weights", *weights.memory, weights.type,
             range_of(shape, weights.strides, weights.offset).last);
  call.size("weight_offset", weights.offset).sizes("weight_strides", span_of(weights.strides));
}

inline void add_weights(kernel_call& call, const window_set& windows, const operand& weights) {
  add_weights(call, windows.geometry, weights);
  call.sizes("tap_weight_step", windows.shared(&window_axis::tap_weight_step));
  call.size("windows", windows.count());
}

inline void launch_items(const launcher& on, kernel_call& call, index_t items) {
  const index_t group_size = on.group_size(256);
  call.launch(ceil_div(items, group_size), group_size);
}

inline ref<storage> pack_weights(launcher& on, const window_set& windows, const operand& weights) {
  ref<storage> packed =
      on.scratch(std::max<index_t>(windows.packed_elements, 1) * size_of(weights.type));
  kernel_call call(on, "pack_weights");
  add_common(call, on.dev, dtype::f32);
  windows.add_to(call, on);
  add_weights(call, windows, weights);
  call.writes("packed", *packed, weights.type, windows.packed_elements)
      .type("packed_t", weights.type);
  call.divisor("padded_inputs", std::max<index_t>(windows.padded_inputs, 1));
  call.size("elements", windows.packed_elements).text(texts::pack_weights);
  launch_items(on, call, windows.packed_elements);
  return packed;
}

// `redoes_border` is in the key, so that a replay finds only weights that suit its kernel.
inline ref<storage> packed_weights(launcher& on, const window_set& windows, const operand& weights,
                                   bool redoes_border) {
  if (!weights.memory->frozen) return pack_weights(on, windows, weights);
  cache_key key = packed_weights_key(weights, windows.geometry);
  key.add({windows.padded_inputs, flag(windows.is_channels_last), flag(redoes_border)});
  return on.packed_form(*weights.memory, key, [&] { return pack_weights(on, windows, weights); });
}

inline factor window_factor(const means& with, const window_set& windows, const operand& input) {
  const convolution_geometry& geometry = windows.geometry;
  index_t other_steps = (geometry.images > 1 ? input.strides[0] : 0) |
                        (geometry.groups > 1 ? geometry.inputs_per_group : 0);
  for (std::size_t axis = 0; axis < spatial_rank; ++axis) {
    if (geometry.axes[axis].input > 1) other_steps |= input.strides[2 + axis];
  }
  return {
      .memory = input.memory,
      .type = input.type,
      .reach = input_reach(input, geometry),
      .along_depth = true,
      .access = access_to(with, input, geometry.inputs_per_group, input.strides[1], other_steps),
      .source = texts::window_source,
      .is_window = true};
}

// Lanes are channels, or phases along x. Either way they must not straddle an edge of the result.
inline lanes store_lanes(const window_set& windows) {
  index_t misalignment = 4;
  if (windows.is_channels_last) {
    misalignment |= windows.geometry.outputs_per_group;
  } else {
    misalignment |= windows.geometry.axes[2].output;
    for (const window& each : windows.geometry.windows) {
      const window_axis& x = each.axes[2];
      misalignment |= x.phases | x.first_output | x.output_step;
    }
  }
  return {windows.is_channels_last ? 1 : 4, power_of_two_in(misalignment)};
}

inline bool has_border(const window_set& windows) {
  for (std::size_t axis = 0; axis < spatial_rank; ++axis) {
    const element_range read = windows.inputs_read(axis);
    if (read.first < 0 || read.last > windows.geometry.axes[axis].input) return true;
  }
  return false;
}

// A halo needs the taps of neighbouring positions to read the same inputs.
inline std::optional<halo_geometry> halo_of(const window_set& windows) {
  if (windows.count() > 1 || windows.total_taps < 2 || windows.total_taps > 64) return {};
  const per_axis steps = windows.shared(&window_axis::input_step);
  if (steps[1] > 1 || steps[2] > 1) return {};
  per_axis dilation = windows.shared(&window_axis::tap_input_step);
  const per_axis taps = windows.shared(&window_axis::taps);
  for (std::size_t axis = 0; axis < spatial_rank; ++axis) {
    if (taps[axis] == 1) dilation[axis] = 1;
    if (dilation[axis] > 256) return {};
  }
  return {{windows.geometry.images, windows.positions, taps, dilation}};
}

// Without a halo, every tap would gather its channels anew. So a copy may put them last.
inline ref<storage> realign_input(launcher& on, const means& with, const window_set& windows,
                                  operand& input, problem& sums) {
  const convolution_geometry& geometry = windows.geometry;
  const ints shape = input_shape(geometry);
  if (!with.takes_halves() || sums.has_any_extents || product(shape) == 0 ||
      geometry.inputs_per_group % with.chunk() != 0 || !halo_tiles_for(with, sums).empty()) {
    return {};
  }
  const auto [depth, height, width] = windows.shared(&window_axis::input_step);
  const index_t uses = windows.total_taps * sums.columns / depth / height / width;
  ref<storage> copy = realign(on, input, shape, sums.a, 1, uses);
  sums.a = window_factor(with, windows, input);
  return copy;
}

inline void run_implicit_gemm(launcher& on, const means& with, const fusion& work,
                              const window_set& windows,
                              decltype(choose_schedule)* schedule_for = choose_schedule) {
  const convolution_geometry& geometry = windows.geometry;
  operand input = work.direct[0];
  const bool redoes_border = has_border(windows) && !are_known_finite(on, work.direct[1]);
  const ref<storage> packed = packed_weights(on, windows, work.direct[1], redoes_border);
  const chunk_access whole_chunks{
      .is_dense = true, .is_ragged = false, .piece = with.chunk(), .is_gathered = false};
  const lanes visit = store_lanes(windows);
  const std::optional<halo_geometry> halo = halo_of(windows);
  problem sums{.kernel_name = "implicit_gemm",
               .real = working_type(work.type),
               .jobs = windows.count() * geometry.groups,
               .rows = windows.rows(),
               .columns = windows.phases * geometry.outputs_per_group,
               .depth = ceil_div(windows.total_taps * windows.padded_inputs, windows.count()),
               .a = window_factor(with, windows, input),
               .b = {packed.get(), work.direct[1].type, windows.packed_elements, false,
                     whole_chunks, true, windows.common_pitch()},
               .lanes = visit.width,
               .adjacent_columns = windows.is_channels_last ? max_elements : windows.phases_along_x,
               .halo = halo ? &*halo : nullptr};
  allow_any_extents(sums, work.epilogue);
  const ref<storage> copy = realign_input(on, with, windows, input, sums);
  const schedule plan = schedule_for(on.dev, with, sums);
  const index_t patch = plan.shape.has_halo ? plan.shape.item_m : 1;
  const index_t patch_width = plan.shape.has_halo ? halo->patch_width(patch) : 1;
  const auto& [z, y, x] = windows.positions;
  ints patches{geometry.images};
  if (windows.first_axis == 0) patches.push_back(z);
  patches.push_back(ceil_div(y, patch / patch_width));
  patches.push_back(ceil_div(x, patch_width));
  // Without the test of the border, NVIDIA's compiler puts some portable readers on the stack.
  const bool tests_border =
      plan.shape.by == engine::portable || plan.shape.has_halo || has_border(windows);
  launch_core(on, sums, plan, [&](kernel_call& call) {
    add_store(call, work.epilogue, visit, sums.real);
    call.axes("patch_at", patches, 0, rank_of(patches));
    call.define("PATCH_WIDTH", patch_width).define("PATCH_HEIGHT", patch / patch_width);
    windows.add_to_core(call, on);
    add_steps(call, windows, input);
    call.size("rows", row_count(sums, plan.shape)).divisor("groups", geometry.groups);
    call.divisor("padded_inputs", std::max<index_t>(windows.padded_inputs, 1));
    call.define("HAS_BORDER", flag(tests_border)).define("REDOES_BORDER", flag(redoes_border));
    call.text(texts::convolution_job);
  });
}

inline void run_direct(launcher& on, const fusion& work, const window_set& windows) {
  const convolution_geometry& geometry = windows.geometry;
  const operand& input = work.direct[0];
  const auto& [z, y, x] = windows.positions;
  const index_t block = y >= 4 ? 4 : 1;
  const index_t blocks = ceil_div(y, block);
  const index_t channels = geometry.groups * geometry.outputs_per_group;
  const ints items =
      windows.is_channels_last
          ? ints{windows.count(), geometry.images, z, blocks, x, windows.phases, channels}
          : ints{windows.count(), geometry.images, channels, z, blocks, windows.phases, x};
  const dtype real = working_type(work.type);
  kernel_call call(on, "direct_convolution");
  add_common(call, on.dev, real);
  add_store(call, work.epilogue, {4, 1}, real).axes("item_at", items, 0, rank_of(items));
  call.reads("a_data", *input.memory, input.type, input_reach(input, geometry));
  windows.add_to(call, on);
  add_steps(call, windows, input);
  add_weights(call, windows, work.direct[1]);
  call.type("a_type", input.type).define("BLOCK", block);
  call.define("HAS_ONE_INPUT", flag(geometry.inputs_per_group == 1)).text(texts::direct);
  launch_items(on, call, product(items));
}

inline void run_by_taps(launcher& on, const fusion& work, const convolution_geometry& geometry) {
  const operand& input = work.direct[0];
  const ints& outputs = work.epilogue.shape;
  const dtype real = working_type(work.type);
  kernel_call call(on, "deconvolution_by_taps");
  add_common(call, on.dev, real);
  add_store(call, work.epilogue, {4, 1}, real).axes("output_at", outputs, 0, rank_of(outputs));
  call.reads("pixels", *input.memory, input.type, input_reach(input, geometry));
  call.size("input_offset", input.offset).sizes("input_strides", span_of(input.strides));
  add_weights(call, geometry, work.direct[1]);
  const auto add_per_axis = [&](const char* name, index_t convolution_axis::*member) {
    const auto& [z, y, x] = geometry.axes;
    call.sizes(name, per_axis{z.*member, y.*member, x.*member});
  };
  add_per_axis("input_extent", &convolution_axis::input);
  add_per_axis("taps", &convolution_axis::kernel);
  add_per_axis("stride", &convolution_axis::stride);
  add_per_axis("padding", &convolution_axis::padding);
  add_per_axis("dilation", &convolution_axis::dilation);
  call.size("images", geometry.images).size("inputs", geometry.inputs_per_group);
  call.divisor("outputs", geometry.outputs_per_group).text(texts::by_taps);
  launch_items(on, call, product(outputs));
}

// Whether the narrowest tile would be mostly padding, and the sums are short enough for one item.
inline bool prefers_direct(const window_set& windows, const operand& input) {
  const convolution_geometry& geometry = windows.geometry;
  const index_t columns = windows.phases * geometry.outputs_per_group;
  const index_t terms = windows.total_taps * geometry.inputs_per_group / windows.count();
  // Items that each walk many adjacent channels use a sliver of every line that they fetch.
  if (geometry.inputs_per_group >= 16 && input.strides[1] == 1) return false;
  const bool is_thin =
      8 * columns * geometry.inputs_per_group <= round_up(columns, 16) * windows.padded_inputs;
  return is_thin && terms <= std::max<index_t>(256, windows.rows() * geometry.groups / 16);
}

inline void run_convolution(launcher& on, const means& with, fusion& work) {
  constexpr double most_phases_per_tap = 64;
  convolution_geometry geometry = arrange_convolution(work);
  if (geometry.phases_per_tap() > most_phases_per_tap) return run_by_taps(on, work, geometry);
  if (const depthwise layer(work, geometry);
      layer.suits() && on.dev.variants.choose(choice::depthwise, true))
    return layer.run(on);
  if (on.dev.variants.choose(choice::pointwise, true)) {
    if (const auto matrices = as_product(work, geometry)) {
      return run_product(on, with, work, *matrices);
    }
  }
  add_windows(geometry, with.takes_halves() ? 128 : 64);
  const window_set windows(work, geometry, with.chunk());
  if (on.dev.variants.choose(choice::direct_convolution, prefers_direct(windows, work.direct[0]))) {
    return run_direct(on, work, windows);
  }
  run_implicit_gemm(on, with, work, windows);
}

}  // namespace weft::detail::opencl::gemm
