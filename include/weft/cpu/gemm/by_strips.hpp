// The general driver of products. It packs a block of B, and runs strips of A's rows along it.
#pragma once

#include <weft/cpu/gemm/frame.hpp>
#include <weft/cpu/gemm/frozen_factor.hpp>
#include <weft/cpu/gemm/runs.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
class product_by_strips {
 public:
  explicit product_by_strips(product_frame& frame) : frame_(frame), size_(frame.size) {}

  void run() {
    const double time = frame_.nanoseconds_by_tiles<W>();
    const int workers = workers_for(time);
    const product_tiles tiles{tile_rows, tile_columns<W>, bytes_of<W>, level2_bytes()};
    blocks_ = block_product(size_.batches, size_.m, size_.n, size_.k, tiles, workers);
    if (frame_.keeps_b_packed()) packed_b_ = frozen_factor<W>::of(frame_.b, blocks_.k, size_.n);

    scratch_plan& scratch = frame_.scratch;
    const index_t columns = blocks_.n.largest();
    strip_slot_ = scratch.reserve<W>(most_staged_rows * strip_pitch());
    panels_slot_ = scratch.reserve<W>(packed_b_ ? 0 : blocks_.k.largest() * columns);
    // With one block of k, sums are finished as soon as they are begun.
    sums_slot_ = scratch.reserve<W>(
        ((blocks_.k.parts > 1 ? blocks_.m.largest() : band_rows) + tile_rows) * columns);
    const scratch_slot<index_t> packed_block = scratch.reserve_note();

    // Blocks are handed out in bands of rows, which a worker that is ahead can take over. Bands
    // share their panels if k is one block, and otherwise have to be tall enough to pack their own.
    const index_t blocks_each = blocks_.m.parts * blocks_.n.parts;
    const index_t least_rows = blocks_.k.parts == 1 || packed_b_ ? 3 * tile_rows : 16 * tile_rows;
    const index_t bands =
        std::clamp<index_t>(tasks_for(workers, time) / (size_.batches * blocks_each), 1,
                            std::max<index_t>(size_.m / blocks_.m.parts / least_rows, 1));
    const index_t items = size_.batches * blocks_each * bands;
    run_items(time, items, scratch, [&](index_t item, std::byte* memory) {
      const index_t batch_number = item / bands / blocks_each;
      const index_t within = item / bands % blocks_each;
      const interval m = blocks_.m[within / blocks_.n.parts];
      const interval band = division{m.count, tile_rows, bands}[item % bands];
      const index_t panels_number = 1 + batch_number * blocks_.n.parts + within % blocks_.n.parts;
      const bool is_packed =
          std::exchange(*packed_block.in(memory), panels_number) == panels_number &&
          blocks_.k.parts == 1;
      multiply_block(batch_number, {m.first + band.first, band.count},
                     blocks_.n[within % blocks_.n.parts], is_packed, memory);
    });
  }

 private:
  // The panels of one block of B. The first `unpacked_columns` are left to the first strip.
  struct panel_block {
    W* panels;
    plane source;
    index_t unpacked_columns;
  };

  panel_block panels_for(const plane& b, interval k, interval n, bool is_packed,
                         std::byte* memory) const {
    if (packed_b_) return {packed_b_->panels(k, n.first), b, 0};
    panel_block made{panels_slot_.in(memory), b.from(k.first, n.first), 0};
    if (k.count == 0 || is_packed) return made;
    if (b.column_stride == 1) made.unpacked_columns = n.count - n.count % tile_columns<W>;
    pack_panels(made.source.from(0, made.unpacked_columns), k.count,
                n.count - made.unpacked_columns, made.panels + made.unpacked_columns * k.count);
    return made;
  }

  void multiply_block(index_t batch_number, interval m, interval n, bool is_packed,
                      std::byte* memory) const {
    const plane a = frame_.matrix_of(frame_.a, batch_number).from(m.first, 0);
    const plane b = packed_b_ ? plane{} : frame_.matrix_of(frame_.b, batch_number);
    plane sums = frame_.sums_in_place(batch_number, m, n, lanes<W>);
    const bool in_place = sums.data != nullptr;
    if (!in_place) sums = plane::of(sums_slot_.in(memory), round_up(n.count, lanes<W>));
    const bool reuses_band = !in_place && blocks_.k.parts == 1;

    for (index_t part = 0; part < blocks_.k.parts; ++part) {
      const interval k = blocks_.k[part];
      panel_block panels = panels_for(b, k, n, is_packed, memory);
      const bool finishes = !in_place && part == blocks_.k.parts - 1;
      interval staged{0, 0};
      for (index_t row = 0, band = 0; row < m.count;) {
        const index_t rows = panels.unpacked_columns > 0 ? std::min(tile_rows, m.count)
                                                         : strip_height(m.count - row);
        const plane strip_sums = sums.from(reuses_band ? row - band : row, 0);
        const plane strip =
            strip_of(a.from(0, k.first), m.count, k.count, {row, rows}, staged, memory);
        tile_runs<W>{strip, strip_sums, rows, k.count, k.first > 0}.along_strip(
            panels.panels, n.count, panels.source, panels.unpacked_columns,
            a.from(row + rows < m.count ? row + rows : 0, k.first));
        panels.unpacked_columns = 0;
        row += rows;
        if (finishes && (row - band >= band_rows || row == m.count)) {
          frame_.finish(batch_number, {m.first + band, row - band}, n,
                        sums.from(reuses_band ? 0 : band, 0), memory);
          band = row;
        }
      }
    }
  }

  // Some rows of A, as working values in rows. `staged` are those that scratch memory holds. A
  // transposed factor is staged several strips at a time, to use the whole of its cache lines.
  WEFT_INLINE plane strip_of(const plane& a, index_t rows, index_t depth, interval wanted,
                             interval& staged, std::byte* memory) const {
    if (depth == 0 || (a.type == dtype_of<W> && a.column_stride == 1)) {
      return a.from(wanted.first, 0);
    }
    const plane copy = plane::of(strip_slot_.in(memory), strip_pitch());
    if (wanted.end() > staged.end()) {
      staged.count = a.column_stride == 1 ? wanted.count : std::min(most_staged_rows, rows);
      staged.first = std::min(wanted.first, rows - staged.count);
      mover_of<W>.move(a.from(staged.first, 0), copy, staged.count, depth);
    }
    return copy.from(wanted.first - staged.first, 0);
  }

  index_t strip_pitch() const { return staggered_pitch(blocks_.k.largest()); }

  // The epilogue gets this many finished rows at once, while they are still in a cache.
  static constexpr index_t band_rows = 24;
  static constexpr index_t most_staged_rows = 48;

  product_frame& frame_;
  const product_geometry& size_;
  product_blocks blocks_{};
  ref<frozen_factor<W>> packed_b_;
  scratch_slot<W> strip_slot_;
  scratch_slot<W> panels_slot_;
  scratch_slot<W> sums_slot_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
