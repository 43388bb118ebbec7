// 3x3 layers by Winograd's F(2x2, 3x3), which needs 16 products for 4 outputs in place of 36.
//
// Each 4x4 patch of inputs, and each kernel, is transformed to 16 points. Every point is then a
// matrix product over the channels, and the 16 sums are transformed to 2x2 outputs. The transforms
// only add, subtract and halve, so errors stay near the direct sum's; larger patches' would not.
// That holds for even weights and inputs, as winograd_guard.hpp explains. Other patches are
// summed directly, each by its own values, whichever tile it is in.
//
// With dilation, the pixels that lie a dilation apart form sub-grids, and each is an undilated
// layer. In a volume, the slices that an output's taps along z read are stacked as channels.
#pragma once

#include <weft/cpu/convolution/patch_judge.hpp>
#include <weft/cpu/convolution/tile_output.hpp>
#include <weft/cpu/convolution/winograd_transforms.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
class winograd_convolution {
 public:
  // With fewer channels, the transforms' roundings could exceed the bound of a direct sum.
  static bool suits(const convolution_geometry& geometry) {
    const auto is_plain_three = [](const window_axis& along) {
      return along.taps == 3 && along.phases == 1 && along.input_step == 1 &&
             along.output_step == 1 && along.tap_input_step <= widest_dilation;
    };
    return geometry.groups == 1 && geometry.inputs_per_group >= 8 && geometry.windows.size() == 1 &&
           (!geometry.transposed || is_flat(geometry)) &&
           is_plain_three(geometry.windows[0].axes[1]) &&
           is_plain_three(geometry.windows[0].axes[2]);
  }

  // The transforms must be small beside the products. Frozen weights are transformed only once.
  static bool pays(const fusion& work, const convolution_geometry& geometry) {
    const index_t least_pixels = work.direct[1].memory->frozen ? 64 : 192;
    const index_t rows = geometry.axes[1].output;
    const index_t columns = geometry.axes[2].output;
    const auto& axes = geometry.windows[0].axes;
    const index_t patches =
        pairs_among(rows, axes[1].tap_input_step) * pairs_among(columns, axes[2].tap_input_step);
    return geometry.inputs_per_group >= 16 && geometry.outputs_per_group >= 16 &&
           std::min(rows, columns) >= 6 && slices_of(geometry) * rows * columns >= least_pixels &&
           5 * patches <= 2 * rows * columns;
  }

  static index_t chain(const convolution_geometry& geometry, const packed_kernels<W>& /*kernels*/) {
    return geometry.axes[0].kernel * geometry.inputs_per_group;
  }

  winograd_convolution(const fusion& work, const convolution_geometry& geometry,
                       const packed_kernels<W>& kernels, const winograd_guard<W>& guard)
      : geometry_(geometry),
        kernels_(kernels, geometry),
        guard_(guard),
        input_(work.direct[0]),
        depth_(kernels_.channels()),
        pitch_(round_up(depth_, lanes<W>)),
        padded_outputs_(round_up(geometry.outputs_per_group, lanes<W>)),
        y_step_(geometry.windows[0].axes[1].tap_input_step),
        x_step_(geometry.windows[0].axes[2].tap_input_step),
        epilogue_(work.epilogue, scratch_) {
    if (padded_outputs_ != geometry.outputs_per_group) epilogue_.allow_padding();
    // Beside a large plane the transform takes no time, and is not worth its memory.
    const bool is_large = geometry.images * geometry.windows[0].positions() >= 1 << 14;
    const auto transform = [&] { return transform_weights(); };
    weights_ = is_large ? transform() : packed_weights(work.direct[1], geometry, transform);
  }

  void run() {
    const index_t rows = geometry_.axes[1].output;
    const std::array<index_t, 4> blocks{slices_of(geometry_), std::min(y_step_, rows),
                                        ceil_div(rows, 2 * y_step_),
                                        ceil_div(geometry_.axes[2].output, 2 * x_step_)};
    const index_t all_patches = blocks[0] * blocks[1] * blocks[2] * blocks[3] * x_step_;
    const double time =
        static_cast<double>(all_patches * points * depth_ * padded_outputs_) * 0.16 / lanes<W>;
    const index_t fitting = level2_bytes() * 3 / 8 / (points * pitch_ * bytes_of<W>);
    // Whole blocks make uneven tiles, of which the smaller must still be worth reading the weights.
    const index_t strips = x_step_ > 2 ? 8 : std::clamp<index_t>(fitting / tile_rows, 4, 8);
    // Each tile reads all the weights. If a small plane has many, workers share out those instead.
    const index_t slabs = ceil_div(padded_outputs_, slab_width);
    const bool is_small = slabs >= 4 && all_patches <= 160;
    const int workers = workers_for(time);
    const auto tiles =
        position_tiles::cut(blocks, ceil_div((is_small ? 12 : strips) * tile_rows, x_step_),
                            is_small ? ceil_div(workers, slabs) : workers);
    const index_t even_shares = workers / std::gcd(index_t{workers}, tiles.count());
    const bool shares_slabs = is_small || (slabs >= 4 && tiles.count() < 2 * workers);
    const division shares{padded_outputs_, slab_width,
                          shares_slabs ? std::min(even_shares, slabs) : 1};
    const index_t patches = tiles.most_cells() * x_step_;
    // The extra line keeps the points out of each other's cache sets.
    input_point_pitch_ = patches * pitch_ + cache_line / bytes_of<W>;
    sum_point_pitch_ = patches * slab_width + cache_line / bytes_of<W>;
    staged_pixels_ = tiles.axes[0].largest() * tiles.axes[1].largest() *
                     (2 * tiles.axes[2].largest() + 2) * (2 * tiles.axes[3].largest() + 2) *
                     x_step_;
    staged_ = scratch_.reserve<W>(staged_pixels_ * pitch_);
    is_even_ = scratch_.reserve<bool>(patches);
    direct_starts_ = scratch_.reserve<index_t>(4 * patches + tile_rows);
    direct_sums_ = scratch_.reserve<W>(4 * patches * slab_width);
    inputs_ = scratch_.reserve<W>(points * input_point_pitch_);
    sums_ = scratch_.reserve<W>(points * sum_point_pitch_);
    lines_ = scratch_.reserve<W>(4 * tiles.axes[3].largest() * x_step_ * slab_width);

    run_items(time, tiles.count() * shares.parts, scratch_, [&](index_t item, std::byte* memory) {
      const box tile = tiles[item / shares.parts];
      const interval outputs = shares[item % shares.parts];
      const input_box<W> from = fetch(tile, memory);
      const auto [even, uneven] = sort_patches(tile, from, memory);
      for (index_t first = outputs.first; first < outputs.end(); first += slab_width) {
        const interval slab{first, std::min(slab_width, outputs.end() - first)};
        multiply(even, slab, memory);
        if (uneven > 0) multiply_directly(from, 4 * uneven, slab, memory);
        store_outputs(tile, slab, memory);
      }
    });
  }

 private:
  // Over (slice, sub-grid of rows, pair of its rows, block of columns). A block has one patch of
  // each sub-grid of columns.
  using box = position_tiles::box;
  using vector = batch<W>;

  static constexpr index_t points = 16;
  static constexpr index_t slab_width = slab::most_outputs;
  static constexpr index_t widest_dilation = 64;

  static bool is_flat(const convolution_geometry& geometry) {
    const convolution_axis& z = geometry.axes[0];
    return z.input == 1 && z.output == 1 && z.kernel == 1 && z.padding == 0;
  }

  // Of the output, in all images.
  static index_t slices_of(const convolution_geometry& geometry) {
    return geometry.images * geometry.axes[0].output;
  }

  // Slab by slab, then point by point, as the GEMM's panels.
  ref<storage> transform_weights() const {
    const index_t count = points * depth_ * padded_outputs_;
    ref<storage> packed = allocate_storage(host_backend::instance(), count * bytes_of<W>);
    const index_t panels = ceil_div(padded_outputs_, tile_columns<W>);
    run_items(0.25 * static_cast<double>(count), panels, {}, [&](index_t item, std::byte*) {
      const index_t panel = item * tile_columns<W>;
      const index_t width = panel_width<W>(panel, padded_outputs_);
      const index_t slab = panel - panel % slab_width;
      const index_t point_pitch = std::min(slab_width, padded_outputs_ - slab) * depth_;
      W* target = data_of<W>(*packed, (slab * points + panel - slab) * depth_);
      for (index_t chunk = 0; chunk < kernels_.chunk_count(); ++chunk) {
        const interval inputs = kernels_.chunk(chunk);
        const index_t tap_pitch = width * inputs.count;
        const W* const taps = kernels_.panel(0, panel, inputs);
        for (index_t at = 0; at < tap_pitch; at += lanes<W>, target += lanes<W>) {
          const auto row = [&](index_t y) WEFT_INLINE_LAMBDA {
            const W* const from = taps + 3 * y * tap_pitch + at;
            return of_weights(load(from), load(from + tap_pitch), load(from + 2 * tap_pitch));
          };
          const std::array rows{row(0), row(1), row(2)};
          WEFT_UNROLL
          for (std::size_t x = 0; x < 4; ++x) {
            store_four(target + static_cast<index_t>(x) * point_pitch, 4 * point_pitch,
                       of_weights(rows[0][x], rows[1][x], rows[2][x]));
          }
        }
      }
    });
    return packed;
  }

  // The output's row and column at which a tile's pair of rows and its blocks start.
  index_t row_of(index_t grid, index_t pair) const { return grid + 2 * pair * y_step_; }
  index_t column_of(const box& tile) const { return 2 * tile[3].first * x_step_; }

  // The outputs in each of a tile's rows.
  index_t columns_in(const box& tile) const {
    return std::min(2 * tile[3].count * x_step_, geometry_.axes[2].output - column_of(tile));
  }

  // The box's z axis runs over the sub-grids of rows.
  input_box<W> fetch(const box& tile, std::byte* memory) const {
    const auto& axes = geometry_.windows[0].axes;
    const index_t top = row_of(tile[1].first, tile[2].first) + axes[1].first_input;
    const index_t rows = 2 * tile[2].count + 2;
    const interval columns{column_of(tile) + axes[2].first_input,
                           (2 * tile[3].count + 2) * x_step_};
    const box all{tile[0], {0, 1}, {top, tile[1].count + (rows - 1) * y_step_}, columns};
    if (is_flat(geometry_) && has_channels_last<W>(input_) && pitch_ == depth_ &&
        lies_inside(geometry_, all)) {
      input_box<W> inside = input_box<W>::in_place(input_, all, 0);
      inside.pitch[1] = std::exchange(inside.pitch[2], inside.pitch[2] * y_step_);
      return inside;
    }
    W* const staged = staged_.in(memory);
    clear_last_vectors(staged, staged_pixels_, depth_);
    const index_t down = columns.count * pitch_;
    const box_pitches pitch{tile[1].count * rows * down, rows * down, down, pitch_};
    for (index_t row = 0; row < tile[1].count * rows; ++row) {
      stage_row(tile[0], top + row / rows + row % rows * y_step_, columns, pitch,
                staged + row * down);
    }
    return {staged, pitch};
  }

  // For each of some output slices, with the channels of its taps along z side by side.
  void stage_row(interval slices, index_t y, interval columns, const box_pitches& pitch,
                 W* to) const {
    const convolution_axis& z = geometry_.axes[0];
    const index_t channels = geometry_.inputs_per_group;
    for (index_t slice = slices.first; slice < slices.end(); ++slice, to += pitch[0]) {
      for (index_t tap = 0; tap < z.kernel; ++tap) {
        const index_t read = slice % z.output * z.stride + tap * z.dilation - z.padding;
        const box line{interval{slice / z.output, 1}, {read, 1}, {y, 1}, columns};
        stage_input(input_, geometry_, line, {0, channels}, pitch, to + tap * channels);
      }
    }
  }

  // Transforms the even patches, and lists where the four outputs of each other one start among the
  // inputs. Returns how many there are of each kind.
  std::array<index_t, 2> sort_patches(const box& tile, const input_box<W>& from,
                                      std::byte* memory) const {
    const index_t down = from.pitch[2];
    const index_t across = from.pitch[3] * x_step_;
    const index_t columns = columns_in(tile);
    bool* is_even = is_even_.in(memory);
    index_t* starts = direct_starts_.in(memory);
    index_t even = 0;
    for (index_t sheet = 0; sheet < tile[0].count * tile[1].count; ++sheet) {
      const index_t grid = sheet % tile[1].count;
      for (index_t y = 0; y < tile[2].count; ++y) {
        const index_t below =
            geometry_.axes[1].output - row_of(tile[1].first + grid, tile[2].first + y);
        for (index_t first = 0; below > 0 && first < std::min(x_step_, columns); ++first) {
          const W* patch = from.row(sheet / tile[1].count, grid, 2 * y) + first * from.pitch[3];
          patch_judge<W> judge(guard_, patch, down, across, below > y_step_);
          for (index_t x = first; x < columns; x += 2 * x_step_, patch += 2 * across, ++is_even) {
            *is_even = judge.is_next_even(x + x_step_ < columns);
            if (*is_even) {
              transform_patch(patch, down, across, inputs_.in(memory) + even++ * pitch_);
              continue;
            }
            for (const index_t offset : {index_t{0}, across, down, down + across}) {
              *starts++ = patch - from.first + offset;
            }
          }
        }
      }
    }
    std::fill_n(starts, tile_rows, 0);
    return {even, (starts - direct_starts_.in(memory)) / 4};
  }

  WEFT_INLINE void transform_patch(const W* patch, index_t down, index_t across, W* target) const {
    const index_t point_pitch = input_point_pitch_;
    for (const W* const end = patch + pitch_; patch != end; patch += lanes<W>, target += lanes<W>) {
      const std::array rows{of_inputs(load_four(patch, across)),
                            of_inputs(load_four(patch + down, across)),
                            of_inputs(load_four(patch + 2 * down, across)),
                            of_inputs(load_four(patch + 3 * down, across))};
      WEFT_UNROLL
      for (std::size_t i = 0; i < 4; ++i) {
        store_four(target + static_cast<index_t>(i) * point_pitch, 4 * point_pitch,
                   of_inputs<W>({rows[0][i], rows[1][i], rows[2][i], rows[3][i]}));
      }
    }
  }

  void multiply_directly(const input_box<W>& from, index_t outputs, interval slab,
                         std::byte* memory) const {
    std::array<index_t, 9> taps{};
    for (index_t tap = 0; tap < 9; ++tap) {
      taps[to_size(tap)] = tap / 3 * from.pitch[2] + tap % 3 * x_step_ * from.pitch[3];
    }
    const index_t* const starts = direct_starts_.in(memory);
    for (index_t chunk = 0; chunk < kernels_.chunk_count(); ++chunk) {
      const interval inputs = kernels_.chunk(chunk);
      const tile_job<W> job{{},
                            taps,
                            inputs.count,
                            kernels_.panel(0, slab.first, inputs),
                            direct_sums_.in(memory),
                            slab_width,
                            chunk > 0};
      multiply_by_panels(job, outputs, slab.count, kernels_.end(),
                         [&](index_t row) { return from.first + inputs.first + starts[row]; });
    }
  }

  void multiply(index_t patches, interval slab, std::byte* memory) const {
    tile_job<W> job{
        {},      one_segment, depth_, data_of<W>(*weights_, slab.first * points * depth_),
        nullptr, slab_width,  false};
    const W* const weights_end = data_of<W>(*weights_, padded_outputs_ * points * depth_);
    const index_t pitch = pitch_;
    for (index_t point = 0; point < points; ++point) {
      const W* const inputs = inputs_.in(memory) + point * input_point_pitch_;
      job.c = sums_.in(memory) + point * sum_point_pitch_;
      multiply_by_panels(job, patches, slab.count, weights_end,
                         [=](index_t row) { return inputs + row * pitch; });
      job.b += slab.count * depth_;
    }
  }

  WEFT_INLINE void transform_sums(const W* sums, index_t channels, W* outputs,
                                  index_t line_pitch) const {
    const index_t step = sum_point_pitch_;
    const index_t across = x_step_ * slab_width;
    for (index_t at = 0; at < channels; at += lanes<W>) {
      const auto row = [&](index_t i) WEFT_INLINE_LAMBDA {
        return of_sums(load_four(sums + 4 * i * step + at, step));
      };
      const std::array rows{row(0), row(1), row(2), row(3)};
      WEFT_UNROLL
      for (std::size_t i = 0; i < 2; ++i) {
        const auto [upper, lower] = of_sums<W>({rows[0][i], rows[1][i], rows[2][i], rows[3][i]});
        W* const target = outputs + static_cast<index_t>(i) * across + at;
        store(target, upper);
        store(target + line_pitch, lower);
      }
    }
  }

  void store_outputs(const box& tile, interval slab, std::byte* memory) const {
    const bool* is_even = is_even_.in(memory);
    const W* sums = sums_.in(memory);
    const W* direct_sums = direct_sums_.in(memory);
    W* const lines = lines_.in(memory);
    const index_t across = x_step_ * slab_width;
    const index_t line_pitch = 2 * tile[3].count * across;
    const index_t rows = geometry_.axes[1].output;
    ints origin{0, slab.first, 0, 0, column_of(tile)};
    const block area{origin, 4, 1, columns_in(tile),
                     std::min(slab.count, geometry_.outputs_per_group - slab.first)};
    const auto fill_lines = [&] {
      for (index_t first = 0; first < x_step_; ++first) {
        for (index_t x = first; x < area.rows; x += 2 * x_step_) {
          W* const outputs = lines + x * slab_width;
          if (*is_even++) {
            transform_sums(std::exchange(sums, sums + slab_width), slab.count, outputs, line_pitch);
            continue;
          }
          for (const index_t offset : {index_t{0}, across, line_pitch, line_pitch + across}) {
            std::copy_n(std::exchange(direct_sums, direct_sums + slab_width), slab_width,
                        outputs + offset);
          }
        }
      }
    };
    for (index_t sheet = 0; sheet < tile[0].count * tile[1].count; ++sheet) {
      const index_t slice = tile[0].first + sheet / tile[1].count;
      origin[0] = slice / geometry_.axes[0].output;
      origin[2] = slice % geometry_.axes[0].output;
      for (index_t y = tile[2].first; y < tile[2].end(); ++y) {
        origin[3] = row_of(tile[1].first + sheet % tile[1].count, y);
        if (origin[3] < rows) fill_lines();
        for (index_t line = 0; line < 2 && origin[3] < rows; ++line, origin[3] += y_step_) {
          epilogue_.write(area, plane::of(lines + line * line_pitch, slab_width), memory);
        }
      }
    }
  }

  const convolution_geometry& geometry_;
  stacked_kernels<W> kernels_;
  const winograd_guard<W>& guard_;
  const operand& input_;
  index_t depth_;
  index_t pitch_;
  index_t padded_outputs_;
  index_t y_step_;  // the dilations
  index_t x_step_;
  scratch_plan scratch_;
  tile_output<W> epilogue_;
  ref<storage> weights_;
  index_t input_point_pitch_ = 0;
  index_t sum_point_pitch_ = 0;
  index_t staged_pixels_ = 0;
  scratch_slot<W> staged_;
  scratch_slot<bool> is_even_;
  scratch_slot<index_t> direct_starts_;
  scratch_slot<W> direct_sums_;
  scratch_slot<W> inputs_;
  scratch_slot<W> sums_;
  scratch_slot<W> lines_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
