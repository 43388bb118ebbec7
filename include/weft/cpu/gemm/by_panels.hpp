// The driver of short or narrow products. It takes one panel of B at a time, and runs all of A's
// rows down it. That panel stays in the nearest caches, so packing it costs little.
#pragma once

#include <weft/cpu/gemm/frame.hpp>
#include <weft/cpu/gemm/runs.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
bool can_run_by_panels(const product_frame& frame) {
  return frame.size.k > 0 && frame.a.type == dtype_of<W> && frame.a.strides[-1] == 1 &&
         frame.b.strides[-1] == 1 && !frame.keeps_b_packed();
}

// A is read once for each panel. B is read by columns, which is slow unless its rows share pages.
template <class W>
bool suits_panels(const product_geometry& size) {
  return size.n <= 4 * tile_columns<W> || (size.m <= 256 && size.n * bytes_of<W> <= 4096);
}

// Whether tiles read B where it lies so nearly as fast as a packed panel that packing cannot pay.
template <class W>
bool needs_no_packing(const product_frame& frame, const product_blocks& blocks) {
  const plane b = frame.matrix_of(frame.b, 0);
  const index_t pitch = magnitude(b.row_stride) * bytes_of<W>;
  const auto row_starts = reinterpret_cast<std::uintptr_t>(b.data) | to_size(pitch);
  if (b.type != dtype_of<W> || row_starts % sizeof(batch<W>) != 0 || frame.size.n % lanes<W> != 0) {
    return false;
  }
  if (b.row_stride == frame.size.n && frame.size.n <= tile_columns<W>) return true;
  // Rows that lie a power of two apart can use only some of the cache's sets.
  const bool stays_cached = blocks.k.largest() * (pitch & -pitch) <= level2_bytes() / 2 &&
                            frame.size.k * pitch <= 2 * level2_bytes();
  return has_wide_panels && stays_cached && pitch <= 2048 && blocks.m.largest() <= 256;
}

template <class W>
void product_by_panels(product_frame& frame) {
  const product_geometry& size = frame.size;
  const double time = frame.nanoseconds_by_tiles<W>();
  const int workers = workers_for(time);
  const product_tiles tiles{tile_rows, tile_columns<W>, bytes_of<W>, level2_bytes(), true};
  product_blocks blocks = block_product(size.batches, size.m, size.n, size.k, tiles, workers);
  // Narrower blocks repeat no packing, and let a worker that is ahead take some over.
  blocks.n = blocks.n.spread(size.batches * blocks.m.parts, tasks_for(workers, time));
  const bool packs = !needs_no_packing<W>(frame, blocks);
  const auto panel_slot = frame.scratch.reserve<W>(blocks.k.largest() * tile_columns<W>);
  const auto sums_slot =
      frame.scratch.reserve<W>((blocks.m.largest() + tile_rows) * blocks.n.largest());

  const index_t blocks_each = blocks.m.parts * blocks.n.parts;
  run_items(time, size.batches * blocks_each, frame.scratch, [&](index_t item, std::byte* memory) {
    const index_t batch_number = item / blocks_each;
    const interval m = blocks.m[item % blocks_each / blocks.n.parts];
    const interval n = blocks.n[item % blocks.n.parts];
    const plane a = frame.matrix_of(frame.a, batch_number).from(m.first, 0);
    const plane b = frame.matrix_of(frame.b, batch_number).from(0, n.first);
    plane sums = frame.sums_in_place(batch_number, m, n, lanes<W>);
    const bool in_place = sums.data != nullptr;
    if (!in_place) sums = plane::of(sums_slot.in(memory), round_up(n.count, lanes<W>));
    for (index_t part = 0; part < blocks.k.parts; ++part) {
      const interval k = blocks.k[part];
      for (index_t column = 0; column < n.count; column += tile_columns<W>) {
        const tile_runs<W> tiles_of{a.from(0, k.first), sums.from(0, column), m.count, k.count,
                                    part > 0};
        const index_t columns = std::min(tile_columns<W>, n.count - column);
        if constexpr (std::same_as<W, float>) {
          if (columns <= most_paired_columns && size.m >= 96) {
            tiles_of.down_paired_panel(b.from(k.first, column), columns, panel_slot.in(memory));
            continue;
          }
        }
        tiles_of.down_panel(b.from(k.first, column), columns,
                            packs ? panel_slot.in(memory) : nullptr);
      }
    }
    if (!in_place) frame.finish(batch_number, m, n, sums, memory);
  });
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
