// The windows of a convolution as its kernels see them. One launch covers them all: what they
// share is passed as arguments, and what differs is in a table on the device.
#pragma once

#include <weft/graph/convolution.hpp>
#include <weft/opencl/gemm/problem.hpp>

namespace weft::detail::opencl::gemm {

// `window` in kernels/window.cl.
struct window_entry {
  std::array<std::array<index_t, 2>, spatial_rank> phases, taps;
  per_axis first_output, first_input, first_weight;
  index_t phase_count, tap_count, packed_start, packed_pitch;
};

class window_set {
 public:
  // Input channels are padded to a multiple of `chunk`.
  window_set(const fusion& work, const convolution_geometry& of, int chunk)
      : geometry(of),
        padded_inputs(round_up(of.inputs_per_group, chunk)),
        is_channels_last(has_channels_last(work)) {
    entries_.reserve(of.windows.size());
    for (const window& each : of.windows) add(each);
    // The longest sums go first, so that short ones fill the gaps at the end.
    std::sort(entries_.begin(), entries_.end(),
              [](auto& a, auto& b) { return a.tap_count > b.tap_count; });
    for (window_entry& entry : entries_) {
      entry.packed_start = packed_elements;
      packed_elements += of.groups * entry.tap_count * padded_inputs * entry.packed_pitch;
    }
    const convolution_axis& z = of.axes[0];
    first_axis = z.input == 1 && z.output == 1 && z.kernel == 1 && z.padding == 0 ? 1 : 0;
  }

  index_t count() const { return entries_.size(); }
  index_t rows() const { return geometry.images * positions[0] * positions[1] * positions[2]; }

  // Of the packed weights, or 0 if there are several windows.
  index_t common_pitch() const { return count() == 1 ? entries_[0].packed_pitch : 0; }

  // One member of window_axis that all windows have in common.
  per_axis shared(index_t window_axis::*member) const {
    const auto& axes = geometry.windows[0].axes;
    return {axes[0].*member, axes[1].*member, axes[2].*member};
  }

  per_axis extents(index_t convolution_axis::*member) const {
    return {geometry.axes[0].*member, geometry.axes[1].*member, geometry.axes[2].*member};
  }

  // The input coordinates that any position and tap gives along an axis.
  element_range inputs_read(std::size_t axis) const {
    element_range range{0, 0};
    for (const window& each : geometry.windows) {
      const window_axis& along = each.axes[axis];
      if (each.taps() == 0) continue;
      range.first = std::min(range.first, along.first_input);
      range.last =
          std::max(range.last, along.first_input + (positions[axis] - 1) * along.input_step +
                                   (along.taps - 1) * along.tap_input_step + 1);
    }
    return range;
  }

  // The call must be launched while this set lives.
  void add_to(kernel_call& call, const launcher& on) const {
    if (!on.is_describing()) {
      if (!kept_) kept_ = uploaded(on.dev);
      on.note_constant(kept_->buffer, kept_);
    }
    call.reads_constants("window_table", kept_ ? kept_->buffer : nullptr);
    add_common_to(call);
  }

  // For window_at in kernels/convolution_job.cl.
  void add_to_core(kernel_call& call, const launcher& on) const {
    call.define("IS_PLAIN", flag(!geometry.transposed));
    if (geometry.transposed) return add_to(call, on);
    const window_entry& only = entries_[0];
    call.divisor("taps_z", only.taps[0][0]).divisor("taps_y", only.taps[1][0]);
    call.divisor("taps_x", only.taps[2][0]).sizes("first_input", only.first_input);
    call.size("tap_count", only.tap_count).size("packed_pitch", only.packed_pitch);
    add_common_to(call);
  }

  const convolution_geometry& geometry;
  const index_t padded_inputs;
  const bool is_channels_last;
  int first_axis = 0;
  per_axis positions{};  // the most that any window has, and likewise the phases
  index_t phases = 0;
  index_t phases_along_x = 0;
  index_t total_taps = 0;
  index_t packed_elements = 0;

 private:
  void add_common_to(kernel_call& call) const {
    call.reaches(packed_elements);
    call.define("FIRST_AXIS", first_axis).define("CHANNELS_LAST", flag(is_channels_last));
    call.size("inputs", geometry.inputs_per_group).divisor("outputs", geometry.outputs_per_group);
    call.text(texts::window);
  }

  static bool has_channels_last(const fusion& work) {
    const ints& shape = work.epilogue.shape;
    const ints& strides = work.destination().strides;
    for (int axis = 2; axis < rank_of(shape); ++axis) {
      if (shape[axis] > 1 && magnitude(strides[axis]) < magnitude(strides[1])) return false;
    }
    return shape[1] > 1;
  }

  static std::array<index_t, 2> divisor_words(index_t value) {
    value = std::max<index_t>(value, 1);
    return {value, reciprocal_word(value)};
  }

  void add(const window& next) {
    window_entry& entry = entries_.emplace_back();
    for (std::size_t axis = 0; axis < spatial_rank; ++axis) {
      const window_axis& along = next.axes[axis];
      entry.phases[axis] = divisor_words(along.phases);
      entry.taps[axis] = divisor_words(along.taps);
      entry.first_output[axis] = along.first_output;
      entry.first_input[axis] = along.first_input;
      entry.first_weight[axis] = along.first_weight;
      positions[axis] = std::max(positions[axis], along.positions);
    }
    entry.phase_count = next.phases();
    entry.tap_count = next.taps();
    entry.packed_pitch = round_up(next.phases() * geometry.outputs_per_group, 8);
    phases = std::max(phases, next.phases());
    phases_along_x = std::max(phases_along_x, next.axes[2].phases);
    total_taps += next.taps();
  }

  ref<table_buffer> uploaded(device& dev) const {
    cache_key key;
    key.add({geometry.groups, padded_inputs, geometry.outputs_per_group});
    for (const window& each : geometry.windows) {
      for (const window_axis& axis : each.axes) {
        key.add({axis.phases, axis.taps, axis.first_output, axis.first_input, axis.first_weight});
      }
    }
    return dev.findings.get<table_buffer>(std::move(key), [&] {
      return make_ref<table_buffer>(dev, entries_.data(), count() * bytes_of<window_entry>);
    });
  }

  list<window_entry> entries_;
  mutable ref<table_buffer> kept_;
};

}  // namespace weft::detail::opencl::gemm
