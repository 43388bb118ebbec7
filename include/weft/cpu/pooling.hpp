// Pooling along lines of single values, from memory to memory in one step.
//
// The general kernel mixes rows, filters and stores in turn, and memory idles during two of those.
// Windows that move by one or two need no table, but for the few that touch the padding.
#pragma once

#include <weft/cpu/resampling.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class T, resampler Method>
class pooling_kernel {
 public:
  static void run(pass& work) {
    resampling_frame frame(work, mover_of<W>, dtype_of<T>);
    if (suits(frame) && choose_whether(true, 4)) return pooling_kernel(frame).pool();
    resampling_kernel<T, Method>(frame).resample();
  }

 private:
  using W = working<T>;
  using mix = mixing<T, Method>;
  using vector = batch<W>;
  using row_taps = typename mix::template row_taps<T>;

  static constexpr index_t width = lanes<W>;
  static constexpr index_t most_rows = 16;

  // The outputs whose windows lie wholly inside the line.
  static interval interior_of(const tap_table& table) {
    const auto [size, stride, padding] = table.window;
    const index_t first = ceil_div(padding, stride);
    return {first, floor_div(table.inputs + padding - size, stride) + 1 - first};
  }

  static bool suits(const resampling_frame& frame) {
    const tap_table* table = frame.line_table;
    return table != nullptr && frame.channels == 1 && frame.reads_lines &&
           frame.row_taps <= most_rows && table->window.size > 1 && table->window.stride <= 2 &&
           interior_of(*table).count >= width;
  }

  explicit pooling_kernel(resampling_frame& frame)
      : frame_(frame), table_(*frame.line_table), interior_(interior_of(table_)) {}

  void pool() {
    const line_tiling tiling(nullptr, frame_.pixels(), 1, 2048);
    const auto finished = frame_.scratch.reserve<W>(frame_.writes_lines ? 0 : tiling.widest_output);
    frame_.run(tiling, [&](const line_tile& part, interval some_rows, std::byte* memory) {
      std::array<index_t, most_rows> keys;
      std::array<W, most_rows> weights;
      std::array<const T*, most_rows> rows;
      source_rows<W> sources{keys.data(), weights.data()};
      frame_.for_each_row(part, some_rows, sources, [&](const ints& origin) {
        const std::size_t count = to_size(sources.count);
        for (std::size_t i = 0; i < count; ++i) rows[i] = frame_.input_line<T>(keys[i], {});
        const row_taps taps{{rows.data(), count}, weights.data(), 0};
        if (frame_.writes_lines)
          return pool_line(taps, part.outputs, frame_.output_line<T>(origin));
        pool_line(taps, part.outputs, finished.in(memory));
        frame_.finish_line(origin, part, finished.in(memory), memory);
      });
    });
  }

  // `to` is the place of the first of `outputs`.
  template <class To>
  void pool_line(const row_taps& taps, interval outputs, To* to) const {
    const index_t first = std::max(outputs.first, interior_.first);
    interval inside{first, std::min(outputs.end(), interior_.end()) - first};
    if (inside.count < width) {
      inside = {outputs.end(), 0};
    } else if (table_.window.stride == 1) {
      pool_inside<1>(taps, inside, to + (first - outputs.first));
    } else {
      pool_inside<2>(taps, inside, to + (first - outputs.first));
    }
    const auto pool_by_table = [&](index_t from, index_t end) {
      for (index_t at = from; at < end; ++at)
        to[at - outputs.first] = convert_one<To>(pool_one(taps, at));
    };
    pool_by_table(outputs.first, inside.first);
    pool_by_table(inside.end(), outputs.end());
  }

  // Mixes what fetch(row) gives for each row.
  template <std::size_t Count, class Fetch>
  WEFT_INLINE static std::array<vector, Count> down_rows(const row_taps& taps, const Fetch& fetch) {
    std::array<vector, Count> totals;
    WEFT_UNROLL
    for (std::size_t i = 0; i < Count; ++i) {
      totals[i] =
          mix::start(fetch(taps.rows[0] + i * to_size(width)), vector(taps.weights[0]), vector(0));
    }
    for (std::size_t row = 1; row < taps.rows.size(); ++row) {
      WEFT_UNROLL
      for (std::size_t i = 0; i < Count; ++i) {
        totals[i] = mix::add(totals[i], fetch(taps.rows[row] + i * to_size(width)),
                             vector(taps.weights[row]));
      }
    }
    return totals;
  }

  template <index_t Stride, class To>
  WEFT_INLINE void pool_inside(const row_taps taps, interval outputs, To* to) const {
    const index_t size = table_.window.size;
    const index_t start = outputs.first * Stride - table_.window.padding;
    const vector weight(static_cast<W>(mix::blends ? 1 / static_cast<double>(size) : 0));
    const T* const upcoming = taps.rows.back() + start + 2048 / bytes_of<T>;
    cover<width>(outputs.count, [&](index_t at) WEFT_INLINE_LAMBDA {
      // The processor's own prefetching loses track of several rows within one page.
      fetch_ahead<width * Stride * Stride>(upcoming + at * Stride * Stride);
      const auto columns_from = [&](index_t tap) WEFT_INLINE_LAMBDA {
        const index_t offset = start + at * Stride + tap;
        return down_rows<Stride>(taps, [offset](const T* row) { return mix::fetch(row + offset); });
      };
      auto columns = columns_from(0);
      vector total = mix::start(Stride == 1 ? columns[0] : unzip<0>(columns[0], columns.back()),
                                weight, vector(0));
      if constexpr (Stride == 1) {
        for (index_t tap = 1; tap < size; ++tap)
          total = mix::add(total, columns_from(tap)[0], weight);
      } else {
        // Two vectors hold two taps. A last, odd tap is read as a second one, to stay inside.
        total = mix::add(total, unzip<1>(columns[0], columns[1]), weight);
        for (index_t tap = 2; tap < size; tap += 2) {
          const bool is_pair = tap + 1 < size;
          columns = columns_from(is_pair ? tap : tap - 1);
          if (is_pair) total = mix::add(total, unzip<0>(columns[0], columns[1]), weight);
          total = mix::add(total, unzip<1>(columns[0], columns[1]), weight);
        }
      }
      mix::deliver(to + at, total);
    });
  }

  W pool_one(const row_taps& taps, index_t output) const {
    vector total(0);
    for (index_t tap = 0, entry = output * table_.taps; tap < table_.taps; ++tap, ++entry) {
      const vector column = down_rows<1>(
          taps, [&](const T* row) { return vector(convert_one<W>(row[table_.index[entry]])); })[0];
      const vector weight(static_cast<W>(mix::blends ? table_.weight[entry] : 0));
      total = tap == 0 ? mix::start(column, weight, total) : mix::add(total, column, weight);
    }
    return to_builtin(total)[0];
  }

  resampling_frame& frame_;
  const tap_table& table_;
  interval interior_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
