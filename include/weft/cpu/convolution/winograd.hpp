// 3x3 layers by Winograd's F(2x2, 3x3), which needs 16 products for 4 outputs in place of 36.
//
// Each 4x4 patch of inputs, and each kernel, is transformed to 16 points. Every point is then a
// matrix product over the channels, and the 16 sums are transformed to 2x2 outputs. The transforms
// only add, subtract and halve, so errors stay near the direct sum's; larger patches' would not.
#pragma once

#include <weft/cpu/convolution/staging.hpp>
#include <weft/cpu/evaluator.hpp>
#include <weft/cpu/gemm/pack.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
class winograd_convolution {
 public:
  // With fewer channels, the transforms' roundings could exceed the bound of a direct sum.
  static bool suits(const convolution_geometry& geometry) {
    const auto is_plain_three = [](const window_axis& along) {
      return along.taps == 3 && along.phases == 1 && along.input_step == 1 &&
             along.output_step == 1 && along.tap_input_step == 1;
    };
    const convolution_axis& depth = geometry.axes[0];
    return geometry.groups == 1 && geometry.inputs_per_group >= 8 && geometry.windows.size() == 1 &&
           depth.input == 1 && depth.output == 1 && depth.kernel == 1 && depth.padding == 0 &&
           is_plain_three(geometry.windows[0].axes[1]) &&
           is_plain_three(geometry.windows[0].axes[2]);
  }

  // The transforms must be small beside the products.
  static bool pays(const convolution_geometry& geometry) {
    const index_t rows = geometry.axes[1].output;
    const index_t columns = geometry.axes[2].output;
    return geometry.inputs_per_group >= 16 && geometry.outputs_per_group >= 16 &&
           std::min(rows, columns) >= 6 && geometry.images * rows * columns >= 192;
  }

  winograd_convolution(const pass& work, const convolution_geometry& geometry)
      : geometry_(geometry),
        input_(work.factors[0]),
        depth_(geometry.inputs_per_group),
        pitch_(round_up(depth_, lanes<W>)),
        padded_outputs_(round_up(geometry.outputs_per_group, lanes<W>)),
        epilogue_(work.epilogue, mover_of<W>, scratch_) {
    weights_ = packed_weights(work.factors[1], geometry,
                              [&] { return transform_weights(work.factors[1]); });
  }

  void run() {
    const std::array<index_t, 4> patches{geometry_.images, 1, ceil_div(geometry_.axes[1].output, 2),
                                         ceil_div(geometry_.axes[2].output, 2)};
    const double time = static_cast<double>(patches[0] * patches[2] * patches[3] * points * depth_ *
                                            padded_outputs_) *
                        0.16 / lanes<W>;
    const index_t fitting = level2_bytes() * 3 / 8 / (points * pitch_ * bytes_of<W>);
    const auto tiles = position_tiles::cut(
        patches, std::clamp<index_t>(fitting / tile_rows, 4, 8) * tile_rows, workers_for(time));
    // The extra line keeps the points out of each other's cache sets.
    input_point_pitch_ = tiles.most_cells() * pitch_ + cache_line / bytes_of<W>;
    sum_point_pitch_ = tiles.most_cells() * slab_width + cache_line / bytes_of<W>;
    staged_ = scratch_.reserve<W>(tiles.axes[0].largest() * (2 * tiles.axes[2].largest() + 2) *
                                  (2 * tiles.axes[3].largest() + 2) * pitch_);
    inputs_ = scratch_.reserve<W>(points * input_point_pitch_);
    sums_ = scratch_.reserve<W>(points * sum_point_pitch_);
    lines_ = scratch_.reserve<W>(4 * tiles.axes[3].largest() * slab_width);

    run_items(time, tiles.count(), scratch_, [&](index_t item, std::byte* memory) {
      const box tile = tiles[item];
      transform_inputs(tile, memory);
      for (index_t first = 0; first < padded_outputs_; first += slab_width) {
        const interval slab{first, std::min(slab_width, padded_outputs_ - first)};
        multiply(tile[0].count * tile[2].count * tile[3].count, slab, memory);
        store_outputs(tile, slab, memory);
      }
    });
  }

 private:
  using box = position_tiles::box;
  using vector = batch<W>;
  using four = std::array<vector, 4>;

  static constexpr index_t points = 16;
  static constexpr index_t slab_width = 64;  // output channels at a time

  // The three transforms along one axis.
  WEFT_INLINE static four of_inputs(const four& x) {
    return {x[0] - x[2], x[1] + x[2], x[2] - x[1], x[1] - x[3]};
  }
  WEFT_INLINE static four of_weights(const vector& a, const vector& b, const vector& c) {
    return {a, (a + c + b) * vector(W{0.5}), (a + c - b) * vector(W{0.5}), c};
  }
  WEFT_INLINE static std::array<vector, 2> of_sums(const four& m) {
    return {m[0] + m[1] + m[2], m[1] - m[2] - m[3]};
  }

  WEFT_INLINE static four load_four(const W* from, index_t step) {
    return {load(from), load(from + step), load(from + 2 * step), load(from + 3 * step)};
  }
  WEFT_INLINE static void store_four(W* to, index_t step, const four& values) {
    WEFT_UNROLL
    for (index_t i = 0; i < 4; ++i) store(to + i * step, values[to_size(i)]);
  }

  // Slab by slab, then point by point, as the GEMM's panels.
  ref<storage> transform_weights(const operand& weights) const {
    ref<storage> packed =
        allocate_storage(weights.memory->home(), points * depth_ * padded_outputs_ * bytes_of<W>);
    const auto& axes = geometry_.windows[0].axes;
    const index_t* strides = weights.strides.begin();
    const index_t slabs = ceil_div(padded_outputs_, slab_width);
    run_items(
        static_cast<double>(points * depth_ * padded_outputs_), slabs * depth_, {},
        [&](index_t item, std::byte*) {
          const index_t first = item / depth_ * slab_width;
          const index_t channel = item % depth_;
          const index_t width = std::min(slab_width, padded_outputs_ - first);
          std::array<std::array<W, 3 * slab_width>, 3> taps{};
          for (index_t y = 0; y < 3; ++y) {
            const index_t offset =
                weights.offset + first * strides[1] + channel * strides[2] +
                (axes[1].first_weight + y * axes[1].tap_weight_step) * strides[4] +
                axes[2].first_weight * strides[5];
            mover_of<W>.move({data_of<std::byte>(*weights.memory, offset * size_of(weights.type)),
                              axes[2].tap_weight_step * strides[5], strides[1], weights.type},
                             plane::of(taps[to_size(y)].data(), slab_width), 3,
                             std::min(width, geometry_.outputs_per_group - first));
          }
          for (index_t column = 0; column < width; column += lanes<W>) {
            const auto row = [&](std::size_t y) {
              const W* from = taps[y].data() + column;
              return of_weights(load(from), load(from + slab_width), load(from + 2 * slab_width));
            };
            const std::array rows{row(0), row(1), row(2)};
            const index_t panel = column - column % tile_columns<W>;
            W* target =
                data_of<W>(*packed, (first * points + panel) * depth_ +
                                        channel * panel_width<W>(panel, width) + column - panel);
            for (std::size_t x = 0; x < 4; ++x, target += width * depth_) {
              store_four(target, 4 * width * depth_,
                         of_weights(rows[0][x], rows[1][x], rows[2][x]));
            }
          }
        });
    return packed;
  }

  void transform_inputs(const box& tile, std::byte* memory) const {
    box read = tile;
    for (std::size_t axis = 1; axis < spatial_rank; ++axis) {
      read[axis + 1] = {2 * tile[axis + 1].first + geometry_.windows[0].axes[axis].first_input,
                        2 * tile[axis + 1].count + 2};
    }
    const bool in_place =
        has_channels_last<W>(input_) && pitch_ == depth_ && lies_inside(geometry_, read);
    const auto from = in_place ? input_box<W>::in_place(input_, read, 0)
                               : input_box<W>::staged(input_, geometry_, read, {0, depth_}, pitch_,
                                                      staged_.in(memory));
    const index_t down = from.pitch[2];
    const index_t across = from.pitch[3];
    const index_t point_pitch = input_point_pitch_;
    W* target = inputs_.in(memory);
    for (index_t image = 0; image < tile[0].count; ++image) {
      for (index_t y = 0; y < tile[2].count; ++y) {
        for (index_t x = 0; x < tile[3].count; ++x) {
          const W* patch = from.row(image, 0, 2 * y) + 2 * x * across;
          for (const W* const end = patch + pitch_; patch != end;
               patch += lanes<W>, target += lanes<W>) {
            const std::array rows{of_inputs(load_four(patch, across)),
                                  of_inputs(load_four(patch + down, across)),
                                  of_inputs(load_four(patch + 2 * down, across)),
                                  of_inputs(load_four(patch + 3 * down, across))};
            WEFT_UNROLL
            for (std::size_t i = 0; i < 4; ++i) {
              store_four(target + static_cast<index_t>(i) * point_pitch, 4 * point_pitch,
                         of_inputs({rows[0][i], rows[1][i], rows[2][i], rows[3][i]}));
            }
          }
        }
      }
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

  void store_outputs(const box& tile, interval slab, std::byte* memory) const {
    const W* sums = sums_.in(memory);
    W* const lines = lines_.in(memory);
    const index_t line_pitch = 2 * tile[3].count * slab_width;
    const index_t step = sum_point_pitch_;
    ints origin{0, slab.first, 0, 0, 2 * tile[3].first};
    const block area{origin, 4, 1,
                     std::min(2 * tile[3].count, geometry_.axes[2].output - origin[4]),
                     std::min(slab.count, geometry_.outputs_per_group - slab.first)};
    for (origin[0] = tile[0].first; origin[0] < tile[0].end(); ++origin[0]) {
      for (index_t y = tile[2].first; y < tile[2].end(); ++y) {
        for (index_t x = 0; x < tile[3].count; ++x, sums += slab_width) {
          for (index_t at = 0; at < slab.count; at += lanes<W>) {
            const auto row = [&](index_t i) WEFT_INLINE_LAMBDA {
              return of_sums(load_four(sums + 4 * i * step + at, step));
            };
            const std::array rows{row(0), row(1), row(2), row(3)};
            WEFT_UNROLL
            for (std::size_t i = 0; i < 2; ++i) {
              const auto [upper, lower] = of_sums({rows[0][i], rows[1][i], rows[2][i], rows[3][i]});
              W* const target = lines + (2 * x + static_cast<index_t>(i)) * slab_width + at;
              store(target, upper);
              store(target + line_pitch, lower);
            }
          }
        }
        for (origin[3] = 2 * y; origin[3] < std::min(2 * y + 2, geometry_.axes[1].output);
             ++origin[3]) {
          epilogue_.write(area, plane::of(lines + (origin[3] - 2 * y) * line_pitch, slab_width),
                          memory);
        }
      }
    }
  }

  const convolution_geometry& geometry_;
  const operand& input_;
  index_t depth_;
  index_t pitch_;
  index_t padded_outputs_;
  scratch_plan scratch_;
  evaluator epilogue_;
  ref<storage> weights_;
  index_t input_point_pitch_ = 0;
  index_t sum_point_pitch_ = 0;
  scratch_slot<W> staged_;
  scratch_slot<W> inputs_;
  scratch_slot<W> sums_;
  scratch_slot<W> lines_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
