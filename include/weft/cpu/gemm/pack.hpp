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

// Panels of `width` columns, which is whole vectors. A few rows at a time, so that both the reads
// and the writes are runs of cache lines.
template <class T>
void pack_rows(const T* from, index_t pitch, index_t depth, index_t columns, index_t width,
               working<T>* to) {
  using W = working<T>;
  constexpr index_t rows_at_once = 8;
  for (index_t first = 0; first < depth; first += rows_at_once) {
    const index_t end = std::min(first + rows_at_once, depth);
    const index_t ahead = std::min(rows_at_once, depth - end) * pitch;
    for (index_t column = 0; column < columns; column += width) {
      for (index_t at = 0; at < width; at += lanes<W>) {
        for (index_t row = first; row < end; ++row) {
          const T* source = from + row * pitch + column + at;
          WEFT_PREFETCH(source + ahead);
          store(to + column * depth + row * width + at, load_widened(source));
        }
      }
    }
  }
}

template <class W>
void pack_panels(const plane& from, index_t depth, index_t columns, W* to) {
  index_t column = 0;
  const auto pack_as_far_as_fits = [&](index_t width) {
    const plane source = from.from(0, column);
    const index_t count = (columns - column) / width * width;
    W* const panels = to + std::exchange(column, column + count) * depth;
    source.type == dtype_of<W>
        ? pack_rows(source.as<W>(), source.row_stride, depth, count, width, panels)
        : pack_rows(source.as<narrow_form<W>>(), source.row_stride, depth, count, width, panels);
  };
  if (from.column_stride == 1) {
    if (columns >= tile_columns<W>) pack_as_far_as_fits(tile_columns<W>);
    if (column < columns && columns % lanes<W> == 0) pack_as_far_as_fits(columns - column);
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
// time for all rows, and meanwhile fetches the next, so the panels may come from far away. They
// and those that follow them stop at `panels_end`.
template <class W, class RowOf>
WEFT_INLINE void multiply_by_panels(tile_job<W> job, index_t rows, index_t columns,
                                    const W* panels_end, const RowOf& row_of) {
  const index_t steps = job.depth * static_cast<index_t>(job.segments.size());
  const index_t panel_size = steps * tile_columns<W>;
  const index_t strips = std::max<index_t>(rows / tile_rows, 1);
  // Few rows stay cached, and leave so much of a panel to each strip that fetching it at once
  // would stall. The tile then fetches that step by step, in place of the next rows.
  const bool tile_fetches_panel = rows <= 128 && columns >= tile_columns<W>;
  const index_t each_step = tile_fetches_panel ? ceil_div(tile_columns<W>, strips) : tile_rows;
  const index_t fetch_each = tile_fetches_panel
                                 ? steps * each_step
                                 : round_up(ceil_div(panel_size, std::max<index_t>(strips, 8)), 16);
  W* const sums = job.c;
  job.upcoming_step = each_step * bytes_of<W>;
  for (index_t column = 0; column < columns; column += tile_columns<W>, job.b += panel_size) {
    const index_t width = panel_width<W>(column, columns);
    const W* upcoming = job.b + panel_size;
    for (index_t row = 0, height = 0; row < rows; row += height) {
      height = strip_height(rows - row);
      WEFT_UNROLL
      for (index_t i = 0; i < tile_rows; ++i) job.a[to_size(i)] = row_of(row + i);
      job.c = sums + row * job.c_pitch + column;
      const index_t count = std::min(fetch_each, panels_end - upcoming);
      if (tile_fetches_panel) {
        job.upcoming = upcoming;
      } else {
        job.upcoming = row_of(row + 2 * tile_rows <= rows ? row + tile_rows : 0);
        for (index_t at = 0; at < count; at += cache_line / bytes_of<W>) fetch_ahead(upcoming + at);
      }
      upcoming += count;
      multiply_tile(job, height, width);
    }
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
