// 1x1 layers over channels-last tensors: a product of pixels and weights. Each tile reads its
// pixels where they lie, sums all their channels, and stores finished outputs.
#pragma once

#include <weft/cpu/convolution/packed_kernels.hpp>
#include <weft/cpu/convolution/tile_output.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
class pointwise_convolution {
 public:
  // Of a conv whose input has_channels_last.
  static bool suits(const fusion& work, const convolution_geometry& geometry) {
    const auto is_one_tap = [](const convolution_axis& axis) {
      return axis.kernel == 1 && axis.padding == 0 && (axis.output - 1) * axis.stride < axis.input;
    };
    const auto has_even_pixels = [&](const operand& each) {
      index_t pitch = each.strides[-1];
      for (const int axis : {4, 3, 2, 0}) {
        const index_t extent = work.epilogue.shape[axis];
        if (extent > 1 && each.strides[axis] != pitch) return false;
        pitch *= extent;
      }
      return true;
    };
    // A panel of all the depth must stay cached.
    constexpr index_t deepest = 2048;
    return geometry.groups == 1 && geometry.inputs_per_group > 0 &&
           geometry.inputs_per_group <= deepest && work.epilogue.cell == 1 &&
           std::ranges::all_of(geometry.axes, is_one_tap) &&
           std::ranges::all_of(work.epilogue.operands, has_even_pixels);
  }

  pointwise_convolution(const fusion& work, const convolution_geometry& geometry)
      : geometry_(geometry),
        input_(work.direct[0]),
        depth_(geometry.inputs_per_group),
        columns_(round_up(geometry.outputs_per_group, lanes<W>)),
        output_(work.epilogue, scratch_),
        kernels_(work.direct[1], geometry, {depth_, 1, 1}) {
    if (columns_ != geometry.outputs_per_group) output_.allow_padding();
    // A deeper layer's arithmetic hides its stores.
    if (depth_ < 32) output_.bypass_caches_if_large();
  }

  void run() {
    const auto& axes = geometry_.axes;
    const index_t pixels = geometry_.images * axes[0].output * axes[1].output * axes[2].output;
    const double time =
        static_cast<double>(pixels * columns_) *
        (static_cast<double>(depth_) * 0.16 / lanes<W> + output_.nanoseconds_each());
    const grid parts = cut_into_blocks(pixels, time);
    const division& bands = parts.bands;
    const division& blocks = parts.blocks;

    output_.reserve(scratch_, bands.largest(), blocks.largest());
    const auto starts = scratch_.reserve<const W*>(bands.largest() + tile_rows);
    run_items(time, bands.parts * blocks.parts, scratch_, [&](index_t item, std::byte* memory) {
      const interval band = bands[item / blocks.parts];
      const interval outputs = blocks[item % blocks.parts];
      // Pixels are evenly spaced, so one long line stands for them all.
      const ints origin{0, outputs.first, 0, 0, band.first};
      const block area{origin, 4, 1, band.count, outputs.count};
      list_pixels(band, starts.in(memory));
      multiply_block(starts.in(memory), band.count, outputs, output_.begin(area, memory));
      output_.end(area, memory);
    });
  }

 private:
  // Of panels, which leaves the first-level cache room for pixels and outputs.
  static constexpr index_t group_bytes = 20 << 10;

  struct grid {
    division bands;   // of pixels
    division blocks;  // of outputs
  };

  // A band stays in the second-level cache while the weights pass. If those are many, it is tall
  // enough that they have time to arrive from memory.
  grid cut_into_blocks(index_t pixels, double time) const {
    const int workers = workers_for(time);
    const index_t tasks = tasks_for(workers, time);
    const bool has_buffer = !output_.stays_in_registers();
    const index_t fitting = level2_bytes() * 3 / 8 / (depth_ * bytes_of<W>);
    const bool has_few_weights = depth_ * columns_ * bytes_of<W> <= level2_bytes() / 8;
    const division fewest_bands =
        division::limited(pixels, tile_rows,
                          std::clamp<index_t>(fitting, 60, has_buffer ? 96 : 768))
            .spread(1, std::min(tasks, pixels / (has_few_weights ? 24 : 96)));
    const division fewest_blocks = division::limited(geometry_.outputs_per_group, tile_columns<W>,
                                                     has_buffer ? 128 : columns_ + tile_columns<W>);

    // The busiest worker's time. Each block fetches its weights and its pixels.
    const auto time_of = [&](const grid& parts) {
      return ceil_div(parts.bands.parts * parts.blocks.parts, workers) *
             (parts.bands.largest() + tile_rows) * (parts.blocks.largest() + 2);
    };
    grid best{fewest_bands, fewest_blocks.spread(fewest_bands.parts, tasks)};
    // A small layer has too few blocks for many workers to share evenly.
    for (index_t more = 0; more < workers && best.bands.parts * best.blocks.parts < 4 * workers;
         ++more) {
      const division bands = fewest_bands.spread(1, fewest_bands.parts + more);
      for (const index_t rounds : {tasks / workers, tasks / workers + 1}) {
        const grid tried{bands, fewest_blocks.spread(1, rounds * workers / bands.parts)};
        if (time_of(tried) < time_of(best)) best = tried;
      }
    }
    return best;
  }

  // Where each pixel's inputs lie. The last is repeated for tiles that look beyond the band.
  void list_pixels(interval band, const W** starts) const {
    const auto& axes = geometry_.axes;
    const ints& strides = input_.strides;
    const index_t step = axes[2].stride * strides[4];
    for (index_t pixel = band.first; pixel < band.end();) {
      const index_t x = pixel % axes[2].output;
      const index_t line = pixel / axes[2].output;
      const index_t slice = line / axes[1].output;
      const W* const first = data_of<W>(
          *input_.memory, input_.offset + slice / axes[0].output * strides[0] +
                              slice % axes[0].output * axes[0].stride * strides[2] +
                              line % axes[1].output * axes[1].stride * strides[3] + x * step);
      const index_t count = std::min(axes[2].output - x, band.end() - pixel);
      for (index_t i = 0; i < count; ++i) *starts++ = first + i * step;
      pixel += count;
    }
    std::fill_n(starts, tile_rows, starts[-1]);
  }

  // As many panels at a time as fit the first-level cache, so that a shallow layer writes whole
  // pixels in order. The next panels are fetched meanwhile, or with none left the next pixels.
  void multiply_block(const W* const* starts, index_t pixels, interval outputs,
                      const tile_epilogue<W>& epilogue) const {
    const auto groups = division::limited(round_up(outputs.count, lanes<W>), tile_columns<W>,
                                          group_bytes / (depth_ * bytes_of<W>));
    const index_t strips = ceil_div(pixels, tile_rows);
    for (index_t part = 0; part < groups.parts; ++part) {
      const interval group = groups[part];
      const W* const panels = kernels_.begin() + (outputs.first + group.first) * depth_;
      const index_t tiles = ceil_div(group.count, tile_columns<W>);
      const bool fetches_weights = outputs.first + group.end() + group.count <= columns_;
      tile_job<W> job{{}, one_segment, depth_, panels, nullptr, 0, false};
      job.upcoming = panels + group.count * depth_;
      job.upcoming_step = fetches_weights ? ceil_div(tile_columns<W> * bytes_of<W>, strips)
                                          : ceil_div(tile_rows * bytes_of<W>, tiles);
      for (index_t row = 0, height = 0; row < pixels; row += height) {
        height = strip_height(pixels - row);
        std::copy_n(starts + row, tile_rows, job.a.begin());
        job.b = panels;
        if (!fetches_weights) job.upcoming = starts[row + tile_rows];
        multiply_strip(job, {row, height}, group, epilogue);
      }
    }
  }

  WEFT_INLINE static void multiply_strip(tile_job<W>& job, interval rows, interval columns,
                                         const tile_epilogue<W>& epilogue) {
    for (index_t column = columns.first; column < columns.end(); column += tile_columns<W>) {
      const index_t width = panel_width<W>(column, columns.end());
      epilogue.fetch_operands(rows.first, column);
      if (rows.count == tile_rows) {
        static constexpr auto by_width = tall_tiles(std::make_index_sequence<tile_vectors>{});
        by_width[to_size(width / lanes<W> - 1)](job, rows.first, column, epilogue);
      } else {
        multiply_low_tile(job, rows, {column, width}, epilogue);
      }
      job.b += job.depth * tile_columns<W>;
      job.upcoming = static_cast<const std::byte*>(job.upcoming) + job.depth * job.upcoming_step;
    }
  }

  template <std::size_t... Index>
  static constexpr auto tall_tiles(std::index_sequence<Index...> /*widths*/) {
    return std::array{&multiply_tall_tile<Index + 1>...};
  }

  template <std::size_t Vectors>
  static void multiply_tall_tile(const tile_job<W>& given, index_t row, index_t column,
                                 const tile_epilogue<W>& epilogue) {
    tile_job<W> job = given;
    job.segments = one_segment;
    job.c = epilogue.target(row, column);
    job.c_pitch = epilogue.target_pitch();
    const W* b = job.b;
    register_tile<W, tile_rows, Vectors>::multiply(
        job,
        [&]() WEFT_INLINE_LAMBDA {
          return load_row<Vectors>(std::exchange(b, b + index_t{Vectors} * lanes<W>));
        },
        [&](auto& sums) WEFT_INLINE_LAMBDA { epilogue.finish(sums, row, column); });
  }

  static void multiply_low_tile(tile_job<W> job, interval rows, interval columns,
                                const tile_epilogue<W>& epilogue) {
    alignas(cache_line) std::array<W, tile_rows * tile_columns<W>> sums;
    job.c = sums.data();
    job.c_pitch = tile_columns<W>;
    multiply_tile(job, rows.count, columns.count);
    epilogue.finish(sums.data(), tile_columns<W>, rows, columns);
  }

  const convolution_geometry& geometry_;
  const operand& input_;
  index_t depth_;
  index_t columns_;  // the outputs, padded to whole vectors
  scratch_plan scratch_;
  tile_output<W> output_;
  packed_kernels<W> kernels_;  // in one chunk, so that the panels follow each other
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
