// Layers in which each channel meets only its own weights. There is nothing to share between
// outputs, so each is summed straight from the input, with vectors along the channels.
// Groups that are narrower than a vector go the same way, with the lanes exchanged within each.
#pragma once

#include <bit>

#include <weft/cpu/convolution/depthwise_job.hpp>
#include <weft/cpu/convolution/staging.hpp>
#include <weft/cpu/evaluator.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
class depthwise_convolution {
 public:
  static bool suits(const convolution_geometry& geometry) {
    const index_t width = geometry.inputs_per_group;
    return geometry.is_depthwise() ||
           (can_exchange<W> && geometry.outputs_per_group == width && width < lanes<W> &&
            std::has_single_bit(to_size(width)) && geometry.groups * width >= lanes<W>);
  }

  static bool reads_in_place(const operand& input, const convolution_geometry& geometry) {
    return has_channels_last<W>(input) && geometry.groups * geometry.inputs_per_group >= lanes<W>;
  }

  depthwise_convolution(const fusion& work, const convolution_geometry& geometry)
      : geometry_(geometry),
        transposed_(geometry.transposed),
        input_(work.direct[0]),
        reads_in_place_(reads_in_place(input_, geometry)),
        group_width_(geometry.inputs_per_group),
        channels_(geometry.groups * group_width_),
        weight_pitch_(round_up(channels_ + lanes<W>, lanes<W>)),
        epilogue_(work.epilogue, mover_of<W>, scratch_) {
    weights_ = packed_weights(work.direct[1], geometry, [&] { return pack(work.direct[1]); });
  }

  // A section at a time, since each output along an axis has an entry in a table.
  void run() {
    constexpr index_t longest = 1 << 15;
    const auto cut = [&](std::size_t axis) {
      return division::limited(geometry_.axes[axis].output, 1, longest);
    };
    const position_tiles sections{{division{geometry_.images, 1, 1}, cut(0), cut(1), cut(2)}};
    for (index_t number = 0; number < sections.count(); ++number) run_section(sections[number]);
  }

 private:
  // The taps of one output that lie inside the input.
  struct tap_run {
    index_t first_input;
    index_t first_weight;
    index_t count;
    index_t series = 1;  // how many outputs, a period apart and from this on, have these weights
  };

  struct axis_taps {
    index_t input_step;
    index_t weight_step;
    index_t first_output;
    list<tap_run> runs;  // for each output of the section

    const tap_run& of(index_t output) const { return runs[output - first_output]; }
  };

  using tap = typename depthwise_job<W>::tap;

  void run_section(const position_tiles::box& section) {
    const auto& axes = geometry_.axes;
    const std::array outputs{section[0].count, section[1].count, section[2].count,
                             section[3].count};
    const double time =
        static_cast<double>(outputs[0] * outputs[1] * outputs[2] * outputs[3] * channels_) *
        (0.2 + 0.1 * static_cast<double>(group_width_));
    const auto channels = division::limited(channels_, group_width_, reads_in_place_ ? 256 : 64);
    pitch_ = std::max(channels.largest(), lanes<W>);
    const index_t step = transposed_ ? 1 : axes[1].stride * axes[2].stride;
    const auto tiles =
        position_tiles::cut(outputs, std::max<index_t>(1024 / step, 1), workers_for(time), 256);

    index_t staged_pixels = tiles.axes[0].largest();
    for (std::size_t axis = 0; axis < spatial_rank; ++axis) {
      taps_[axis] = taps_along(axes[axis], section[axis + 1]);
      staged_pixels *= most_inputs(axes[axis], tiles.axes[axis + 1].largest());
    }
    scratch_plan scratch = scratch_;
    staged_ = scratch.reserve<W>(reads_in_place_ ? 0 : staged_pixels * pitch_);
    line_ = scratch.reserve<W>(tiles.axes[3].largest() * pitch_);
    rows_ = scratch.reserve<tap>(axes[0].kernel * axes[1].kernel);
    taps_slot_ = scratch.reserve<tap>(axes[0].kernel * axes[1].kernel * axes[2].kernel);
    run_items(time, tiles.count() * channels.parts, scratch, [&](index_t item, std::byte* memory) {
      position_tiles::box tile = tiles[item / channels.parts];
      for (std::size_t axis = 1; axis < tile.size(); ++axis)
        tile[axis].first += section[axis].first;
      convolve_tile(tile, channels[item % channels.parts], memory);
    });
  }

  axis_taps taps_along(const convolution_axis& axis, interval outputs) const {
    const list<window_axis> windows = windows_along(axis, transposed_, false);
    axis_taps taps{windows[0].tap_input_step, windows[0].tap_weight_step, outputs.first,
                   list<tap_run>(outputs.count)};
    for (const window_axis& each : windows) {
      const index_t start = each.first_output - outputs.first;
      const index_t end_position =
          std::min(each.positions, ceil_div(outputs.count - start, each.output_step));
      for (index_t position = std::max<index_t>(floor_div(-start, each.output_step), 0);
           position < end_position; ++position) {
        const index_t input = each.first_input + position * each.input_step;
        const index_t first = input >= 0 ? 0 : ceil_div(-input, taps.input_step);
        const index_t end =
            input + each.taps * taps.input_step <= axis.input
                ? each.taps
                : std::min(each.taps, ceil_div(axis.input - input, taps.input_step));
        for (index_t phase = 0; phase < each.phases; ++phase) {
          const index_t output = start + position * each.output_step + phase;
          if (output < 0 || output >= outputs.count) continue;
          taps.runs[output] = {input + first * taps.input_step,
                               each.first_weight + phase + first * taps.weight_step,
                               std::max<index_t>(end - first, 0)};
        }
      }
    }
    const index_t period = transposed_ ? axis.stride : 1;
    for (index_t output = outputs.count - period; output-- > 0;) {
      tap_run& run = taps.runs[output];
      const tap_run& next = taps.runs[output + period];
      if (run.count == next.count && run.first_weight == next.first_weight) {
        run.series += next.series;
      }
    }
    return taps;
  }

  index_t most_inputs(const convolution_axis& axis, index_t outputs) const {
    const index_t reach = (axis.kernel - 1) * axis.dilation;
    return std::min(axis.input, 1 + (transposed_ ? (outputs - 1 + reach) / axis.stride
                                                 : (outputs - 1) * axis.stride + reach));
  }

  static interval inputs_of(const axis_taps& taps, interval outputs) {
    index_t first = max_elements;
    index_t end = 0;
    for (index_t output = outputs.first; output < outputs.end(); ++output) {
      const tap_run& run = taps.of(output);
      if (run.count == 0) continue;
      first = std::min(first, run.first_input);
      end = std::max(end, run.first_input + (run.count - 1) * taps.input_step + 1);
    }
    return end > 0 ? interval{first, end - first} : interval{0, 0};
  }

  // As [z, y, x, distance between the input's lane and the output's, output channel].
  ref<storage> pack(const operand& weights) const {
    const ints kernel{geometry_.axes[0].kernel, geometry_.axes[1].kernel, geometry_.axes[2].kernel};
    const index_t count = product(kernel) * tap_pitch();
    ref<storage> packed = allocate_storage(weights.memory->home(), count * bytes_of<W>);
    std::fill_n(data_of<W>(*packed), count, W{0});
    const ints& strides = weights.strides;
    for (index_t row = 0; row < kernel[0] * kernel[1]; ++row) {
      for (index_t pair = 0; pair < group_width_ * group_width_; ++pair) {
        const index_t output = pair / group_width_, input = pair % group_width_;
        const index_t offset = weights.offset + output * strides[1] + input * strides[2] +
                               row / kernel[1] * strides[3] + row % kernel[1] * strides[4];
        const plane from{data_of<std::byte>(*weights.memory, offset * size_of(weights.type)),
                         strides[5], strides[0], weights.type};
        const W* to = data_of<W>(
            *packed, row * kernel[2] * tap_pitch() + (output ^ input) * weight_pitch_ + output);
        mover_of<W>.move(from, plane::of(to, tap_pitch(), group_width_), kernel[2],
                         geometry_.groups);
      }
    }
    return packed;
  }

  index_t tap_pitch() const { return group_width_ * weight_pitch_; }

  void convolve_tile(const position_tiles::box& tile, interval channels, std::byte* memory) const {
    position_tiles::box read = tile;
    for (std::size_t axis = 0; axis < spatial_rank; ++axis) {
      read[axis + 1] = inputs_of(taps_[axis], tile[axis + 1]);
    }
    const input_box<W> inputs =
        reads_in_place_
            ? input_box<W>::in_place(input_, read, channels.first)
            : input_box<W>::staged(input_, geometry_, read, channels, pitch_, staged_.in(memory));
    const bool writes_in_place = epilogue_.writes_in_place(1) && channels.count >= lanes<W>;
    ints origin{0, channels.first, 0, 0, tile[3].first};
    const block area{origin, 4, 1, tile[3].count, channels.count};
    for (origin[0] = tile[0].first; origin[0] < tile[0].end(); ++origin[0]) {
      for (origin[2] = tile[1].first; origin[2] < tile[1].end(); ++origin[2]) {
        for (origin[3] = tile[2].first; origin[3] < tile[2].end(); ++origin[3]) {
          const plane line = writes_in_place ? locate(epilogue_.first_operand(), area)
                                             : plane::of(line_.in(memory), pitch_);
          convolve_row(list_rows(inputs, read, origin, memory), inputs.pitch[3], read[3].first,
                       tile[3], std::max(channels.count, lanes<W>), line, taps_slot_.in(memory));
          if (!writes_in_place) epilogue_.write(area, line, memory);
        }
      }
    }
  }

  std::span<const tap> list_rows(const input_box<W>& inputs, const position_tiles::box& read,
                                 const ints& output, std::byte* memory) const {
    tap* const rows = rows_.in(memory);
    tap* next = rows;
    const tap_run& along_z = taps_[0].of(output[2]);
    const tap_run& along_y = taps_[1].of(output[3]);
    for (index_t z = 0; z < along_z.count; ++z) {
      for (index_t y = 0; y < along_y.count; ++y) {
        const index_t weight_row =
            (along_z.first_weight + z * taps_[0].weight_step) * geometry_.axes[1].kernel +
            along_y.first_weight + y * taps_[1].weight_step;
        *next++ = {
            inputs.row(output[0] - read[0].first,
                       along_z.first_input + z * taps_[0].input_step - read[1].first,
                       along_y.first_input + y * taps_[1].input_step - read[2].first),
            data_of<W>(*weights_, weight_row * geometry_.axes[2].kernel * tap_pitch() + output[1])};
      }
    }
    return {rows, next};
  }

  // Outputs a period apart have the same weights, unless the border cuts some off. Each series of
  // such outputs gets one list of taps.
  void convolve_row(std::span<const tap> rows, index_t pixel_pitch, index_t first_input,
                    interval outputs, index_t channels, const plane& line, tap* taps) const {
    const index_t stride = geometry_.axes[2].stride;
    const index_t period = transposed_ ? stride : 1;
    const axis_taps& along = taps_[2];
    const tap_run* const runs = &along.of(outputs.first);
    for (index_t phase = 0; phase < std::min(period, outputs.count); ++phase) {
      for (index_t x = phase; x < outputs.count;) {
        const tap_run& run = runs[x];
        depthwise_job<W> job{{},
                             channels,
                             (transposed_ ? 1 : stride) * pixel_pitch,
                             line.as<W>() + x * line.row_stride,
                             period * line.row_stride};
        tap* next = taps;
        for (const tap& row : rows) {
          for (index_t i = 0; i < run.count; ++i) {
            *next++ = {
                row.inputs + (run.first_input + i * along.input_step - first_input) * pixel_pitch,
                row.weights + (run.first_weight + i * along.weight_step) * tap_pitch()};
          }
        }
        job.taps = {taps, next};
        job.group_width = static_cast<int>(group_width_);
        job.weight_pitch = weight_pitch_;
        if (along.input_step * pixel_pitch == job.input_pitch) job.sliding_taps = run.count;
        const index_t pixels = std::min(run.series, ceil_div(outputs.count - x, period));
        x += pixels * period;
        job.run(pixels);
      }
    }
  }

  const convolution_geometry& geometry_;
  bool transposed_;
  const operand& input_;
  bool reads_in_place_;
  index_t group_width_;
  index_t channels_;
  index_t weight_pitch_;
  scratch_plan scratch_;
  evaluator epilogue_;
  std::array<axis_taps, spatial_rank> taps_;
  ref<storage> weights_;
  index_t pitch_ = 0;
  scratch_slot<W> staged_;
  scratch_slot<W> line_;
  scratch_slot<tap> rows_;
  scratch_slot<tap> taps_slot_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
