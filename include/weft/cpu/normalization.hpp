// l2_normalize and softmax, on a tile of lines at a time so that memory is read only once.
#pragma once

#include <weft/cpu/maths.hpp>
#include <weft/cpu/mover.hpp>
#include <weft/cpu/reduce/fold.hpp>
#include <weft/cpu/reduce/lines.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W, normalizer Method>
class normalization_kernel {
 public:
  static void run(pass& work) { normalization_kernel(work).normalize(); }

 private:
  using vector = batch<W>;
  using sums = folding<W, Method == normalizer::l2 ? reducer::sum_square : reducer::sum>;
  using maxima = folding<W, reducer::max>;

  explicit normalization_kernel(pass& work)
      : size_(arrange_sweep(work)),
        shape_(work.prologue.shape),
        epsilon_(static_cast<W>(static_cast<const normalization_node&>(*work.heavy).epsilon)),
        input_(work.prologue, mover_of<W>, scratch_),
        output_(work.epilogue, mover_of<W>, scratch_) {}

  void normalize() {
    const bool along = vectors_run_along(size_, shape_);
    const int swept_axis = size_.kept_rank;
    const int column_axis = along ? swept_axis : swept_axis - 1;
    const bool writes_in_place = output_.writes_in_place(column_axis);
    const bool needs_buffer = !writes_in_place || !input_.reads_in_place(column_axis);
    const double time =
        static_cast<double>(size_.lines * size_.length) * (Method == normalizer::l2 ? 0.2 : 0.8);
    // Across lines, wide tiles keep the reads long. Without a buffer they may spill to the next
    // cache.
    const index_t tile_bytes = along          ? 8192
                               : needs_buffer ? level2_bytes() / 2
                                              : 8 * level2_bytes();
    const index_t most_lines = std::min<index_t>(tile_bytes / bytes_of<W> / size_.length,
                                                 size_.along_memory && !along ? 256 : 2048);
    const line_tiles tiles(size_, shape_, along ? 1 : 16, most_lines, workers_for(time));
    const auto buffer = scratch_.reserve<W>(needs_buffer ? tiles.largest() * size_.length : 0);
    const auto partials =
        scratch_.reserve<W>(along ? 0 : sums::cascade::room(size_.length, tiles.largest()));

    run_items(time, tiles.count(), scratch_, [&](index_t tile, std::byte* memory) {
      ints origin;
      const index_t lines = tiles.locate(tile, origin);
      const block area = along ? block{origin, tiles.axis, swept_axis, lines, size_.length}
                               : block{origin, swept_axis, tiles.axis, size_.length, lines};
      const plane from = input_.read(area, buffer.in(memory), memory);
      const plane to = writes_in_place ? locate(output_.first_operand(), area)
                                       : plane::of(buffer.in(memory), area.columns);
      if (along) {
        for (index_t line = 0; line < lines; ++line)
          normalize_line(from.from(line, 0).as<W>(), to.from(line, 0).as<W>());
      } else {
        normalize_columns(from, to, lines, partials.in(memory));
      }
      if (!writes_in_place) output_.write(area, to, memory);
    });
  }

  // to[i] = change(from[i], i), a vector at a time.
  template <class Change>
  WEFT_INLINE static void transform(const W* from, W* to, index_t count, const Change& change) {
    index_t at = 0;
    for (; at + lanes<W> <= count; at += lanes<W>) store(to + at, change(load(from + at), at));
    if (at < count)
      store_some(to + at, change(load_some(from + at, count - at, W{0}), at), count - at);
  }

  WEFT_INLINE vector scale_for(const vector& total) const {
    if constexpr (Method == normalizer::l2)
      return vector(1) / xsimd::sqrt(larger(total, vector(epsilon_)));
    return vector(1) / total;
  }

  void normalize_line(const W* from, W* to) const {
    const index_t count = size_.length;
    if constexpr (Method == normalizer::softmax) {
      const vector highest(maxima::long_line(from, count));
      transform(from, to, count,
                [&](const vector& x, index_t) { return exponential(x - highest); });
      from = to;
    }
    const vector scale = scale_for(vector(sums::long_line(from, count)));
    transform(from, to, count, [&](const vector& x, index_t) { return x * scale; });
  }

  void normalize_columns(plane from, const plane& to, index_t columns, W* partials) const {
    const index_t rows = size_.length;
    const auto transform_rows = [&](const auto& change) {
      for (index_t row = 0; row < rows; ++row)
        transform(from.from(row, 0).as<W>(), to.from(row, 0).as<W>(), columns, change);
    };
    if constexpr (Method == normalizer::softmax) {
      const W* highest = maxima::long_rows(from.as<W>(), from.row_stride, rows, columns, partials);
      transform_rows(
          [=](const vector& x, index_t at) { return exponential(x - load(highest + at)); });
      from = to;
    }
    W* scales = sums::long_rows(from.as<W>(), from.row_stride, rows, columns, partials);
    for (index_t at = 0; at < columns; at += lanes<W>)
      store(scales + at, scale_for(load(scales + at)));
    transform_rows([=](const vector& x, index_t at) { return x * load(scales + at); });
  }

  sweep_geometry size_;
  const ints& shape_;
  W epsilon_;
  scratch_plan scratch_;
  evaluator input_;
  evaluator output_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
