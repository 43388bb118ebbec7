// Packs the right factor into the panels that the micro-kernel reads.
//
// A block of `depth` rows is stored panel after panel. Each holds tile_columns columns, row by row;
// the last may be narrower, and is padded with zeros to whole vectors.
#pragma once

#include <weft/cpu/gemm/micro_kernel.hpp>
#include <weft/cpu/mover.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// Of the panel that starts at `first`, padding included.
template <class W>
constexpr index_t panel_width(index_t first, index_t columns) {
  return std::min(tile_columns<W>, round_up(columns - first, lanes<W>));
}

// A few rows at a time, so that both the reads and the writes are runs of cache lines.
template <class T>
void pack_whole_panels(const T* from, index_t pitch, index_t depth, index_t columns,
                       working<T>* to) {
  using W = working<T>;
  constexpr index_t width = tile_columns<W>;
  constexpr index_t rows_at_once = 8;
  for (index_t first = 0; first < depth; first += rows_at_once) {
    const index_t end = std::min(first + rows_at_once, depth);
    for (index_t column = 0; column < columns; column += width) {
      for (index_t row = first; row < end; ++row) {
        const T* source = from + row * pitch + column;
        W* target = to + column * depth + row * width;
        __builtin_prefetch(source + rows_at_once * pitch);
        WEFT_UNROLL
        for (index_t at = 0; at < width; at += lanes<W>) {
          store(target + at, load_widened(source + at));
        }
      }
    }
  }
}

template <class W>
void pack_panels(const plane& from, index_t depth, index_t columns, W* to) {
  using narrow = narrow_form<W>;
  index_t column = 0;
  if (from.column_stride == 1) {
    column = columns - columns % tile_columns<W>;
    if (from.type == dtype_of<W>) {
      pack_whole_panels(from.as<W>(), from.row_stride, depth, column, to);
    } else {
      pack_whole_panels(from.as<narrow>(), from.row_stride, depth, column, to);
    }
  }
  for (; column < columns; column += tile_columns<W>) {
    const index_t width = panel_width<W>(column, columns);
    const index_t filled = std::min(width, columns - column);
    W* panel = to + column * depth;
    for (index_t row = 0; filled < width && row < depth; ++row) {
      store(panel + (row + 1) * width - lanes<W>, batch<W>(W{0}));
    }
    mover_of<W>.move(from.from(0, column), plane::of(panel, width), depth, filled);
  }
}

// Runs `job` over `rows` by `columns` sums, with row_of(i) as row i of A. It takes one panel at a
// time for all rows, and meanwhile fetches the next, so the panels may come from far away.
template <class W, class RowOf>
WEFT_INLINE void multiply_by_panels(tile_job<W> job, index_t rows, index_t columns,
                                    const RowOf& row_of) {
  const index_t panel_size =
      job.depth * static_cast<index_t>(job.segments.size()) * tile_columns<W>;
  const index_t fetch_each =
      round_up(ceil_div(panel_size, std::max<index_t>(rows / tile_rows, 8)), 16);
  W* const sums = job.c;
  for (index_t column = 0; column < columns; column += tile_columns<W>, job.b += panel_size) {
    const index_t width = panel_width<W>(column, columns);
    const W* upcoming = job.b + panel_size;
    for (index_t row = 0, height = 0; row < rows; row += height) {
      height = strip_height(rows - row);
      WEFT_UNROLL
      for (index_t i = 0; i < tile_rows; ++i) job.a[to_size(i)] = row_of(row + i);
      job.upcoming = job.a[0];
      job.c = sums + row * job.c_pitch + column;
      for (index_t at = 0; at < fetch_each; at += 64 / bytes_of<W>) {
        __builtin_prefetch(upcoming + at, 0, 2);
      }
      upcoming += fetch_each;
      multiply_tile(job, height, width);
    }
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
