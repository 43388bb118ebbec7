// The driver of matrix products.
#pragma once

#include <weft/cpu/evaluator.hpp>
#include <weft/cpu/gemm/blocking.hpp>
#include <weft/cpu/gemm/matrix_vector.hpp>
#include <weft/cpu/gemm/pack.hpp>
#include <weft/plan/product.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
class product_kernel {
 public:
  static void run(pass& work) {
    product_kernel kernel(work, oriented(work));
    const bool has_lines = kernel.b_.strides[-1] == 1 || kernel.b_.strides[-2] == 1;
    if (kernel.size_.m == 1 && has_lines && choose_whether(true)) {
      kernel.run_by_vector();
    } else {
      kernel.run_by_tiles();
    }
  }

 private:
  using narrow = narrow_form<W>;

  product_kernel(pass& work, const product_geometry& size)
      : size_(size),
        shape_(work.epilogue.shape),
        a_(work.factors[0]),
        b_(work.factors[1]),
        epilogue_(work.epilogue, mover_of<W>, scratch_) {}

  // Vectors run along n, so a tall and very narrow product is done as its transpose.
  static product_geometry oriented(pass& work) {
    product_geometry size = arrange_product(work);
    if (size.n < size.m && size.n <= ceil_div(lanes<W>, 4)) transpose_product(work, size);
    return size;
  }

  int row_axis() const { return size_.batch_rank; }
  int column_axis() const { return size_.batch_rank + 1; }

  ints origin_of(index_t batch_number) const {
    ints origin = repeated(rank_of(shape_), 0);
    unflatten(batch_number, shape_, 0, size_.batch_rank, origin);
    return origin;
  }

  plane matrix_at(const operand& factor, const ints& origin) const {
    return locate(factor, {origin, row_axis(), column_axis(), 0, 0});
  }

  double nanoseconds(double each_term) const {
    return static_cast<double>(size_.batches * size_.m * size_.n) *
           (static_cast<double>(size_.k) * each_term + epilogue_.nanoseconds_each());
  }

  void run_by_vector() {
    const double time = nanoseconds(0.1);
    const bool by_rows = b_.strides[-1] == 1 && (size_.n >= lanes<W> || b_.strides[-2] != 1);
    const auto depth = division::limited(size_.k, 64, 4096);
    const division columns =
        division::limited(size_.n, 16, 4096).spread(size_.batches, workers_for(time));
    const auto vector_slot = scratch_.reserve<W>(depth.largest());
    const auto sums_slot = scratch_.reserve<W>(columns.largest());
    run_items(time, size_.batches * columns.parts, scratch_, [&](index_t item, std::byte* memory) {
      ints origin = origin_of(item / columns.parts);
      const interval n = columns[item % columns.parts];
      W* vector = vector_slot.in(memory);
      W* sums = sums_slot.in(memory);
      std::fill_n(sums, n.count, W{0});
      for (index_t part = 0; part < depth.parts && size_.k > 0; ++part) {
        const interval k = depth[part];
        mover_of<W>.move(matrix_at(a_, origin).from(0, k.first), plane::of(vector, 0), 1, k.count);
        const plane b = matrix_at(b_, origin).from(k.first, n.first);
        const auto multiply_by = [&](const auto* matrix) {
          by_rows ? vector_times_rows(vector, matrix, b.row_stride, k.count, n.count, sums)
                  : vector_times_columns(vector, matrix, b.column_stride, k.count, n.count, sums);
        };
        b.type == dtype_of<W> ? multiply_by(b.as<const W>()) : multiply_by(b.as<const narrow>());
      }
      origin[column_axis()] = n.first;
      epilogue_.write({origin, no_axis, column_axis(), 1, n.count}, plane::of(sums, 0), memory);
    });
  }

  void run_by_tiles() {
    const double time = nanoseconds(0.16 / static_cast<double>(lanes<W>));
    const int workers = workers_for(time);
    const product_tiles tiles{tile_rows, tile_columns<W>, bytes_of<W>, level2_bytes()};
    blocks_ = block_product(size_.batches, size_.m, size_.n, size_.k, tiles, workers);
    if (b_.memory->frozen && size_.batch_rank == 0 && size_.k > 0) packed_b_ = packed_once();

    const index_t depth = blocks_.k.largest();
    const index_t columns = blocks_.n.largest();
    strip_slot_ = scratch_.reserve<W>(most_staged_rows * strip_pitch());
    panels_slot_ = scratch_.reserve<W>(packed_b_ ? 0 : depth * columns);
    // With one block of k, sums are finished as soon as they are begun.
    sums_slot_ = scratch_.reserve<W>(
        (blocks_.k.parts > 1 ? blocks_.m.largest() : band_rows + tile_rows) * columns);

    packed_block_ = scratch_.reserve_note();

    // Blocks are handed out in bands of rows, which a worker that is ahead can take over. Bands
    // share their panels if k is one block, and otherwise have to be tall enough to pack their own.
    const index_t blocks_each = blocks_.m.parts * blocks_.n.parts;
    const index_t least_rows = blocks_.k.parts == 1 || packed_b_ ? 3 * tile_rows : 16 * tile_rows;
    const index_t bands =
        std::clamp<index_t>(tasks_for(workers, time) / (size_.batches * blocks_each), 1,
                            std::max<index_t>(size_.m / blocks_.m.parts / least_rows, 1));
    run_items(time, size_.batches * blocks_each * bands, scratch_,
              [&](index_t item, std::byte* memory) {
                const index_t batch_number = item / bands / blocks_each;
                const index_t within = item / bands % blocks_each;
                const interval m = blocks_.m[within / blocks_.n.parts];
                const interval band = division{m.count, tile_rows, bands}[item % bands];
                const index_t panels_number =
                    1 + batch_number * blocks_.n.parts + within % blocks_.n.parts;
                const bool is_packed =
                    std::exchange(*packed_block_.in(memory), panels_number) == panels_number &&
                    blocks_.k.parts == 1;
                multiply_block(origin_of(batch_number), {m.first + band.first, band.count},
                               blocks_.n[within % blocks_.n.parts], is_packed, memory);
              });
  }

  // All of a frozen B, one block of k after another.
  ref<storage> packed_once() const {
    cache_key key;
    key.add_address(&mover_of<W>).add({b_.offset, size_.k, size_.n}).add_list(b_.strides);
    return b_.memory->packed_forms.get<storage>(std::move(key), [&] {
      ref<storage> packed = allocate_storage(b_.memory->home(), size_.k * padded_n() * bytes_of<W>);
      for (index_t part = 0; part < blocks_.k.parts; ++part) {
        const interval k = blocks_.k[part];
        pack_panels(matrix_at(b_, origin_of(0)).from(k.first, 0), k.count, size_.n,
                    data_of<W>(*packed, k.first * padded_n()));
      }
      return packed;
    });
  }

  index_t padded_n() const { return round_up(size_.n, lanes<W>); }

  // The panels of one block of B. The first `unpacked_columns` are left to the first strip.
  struct panel_block {
    W* panels;
    plane source;
    index_t unpacked_columns;
  };

  panel_block panels_for(const plane& b, index_t rows, interval k, interval n, bool is_packed,
                         std::byte* memory) const {
    if (packed_b_) return {data_of<W>(*packed_b_, k.first * padded_n() + n.first * k.count), b, 0};
    panel_block made{panels_slot_.in(memory), b.from(k.first, n.first), 0};
    if (k.count == 0 || is_packed) return made;
    if (b.column_stride == 1 && rows >= tile_rows) {
      made.unpacked_columns = n.count - n.count % tile_columns<W>;
    }
    pack_panels(made.source.from(0, made.unpacked_columns), k.count,
                n.count - made.unpacked_columns, made.panels + made.unpacked_columns * k.count);
    return made;
  }

  void multiply_block(ints origin, interval m, interval n, bool is_packed,
                      std::byte* memory) const {
    const plane a = matrix_at(a_, origin).from(m.first, 0);
    const plane b = matrix_at(b_, origin);
    origin[row_axis()] = m.first;
    origin[column_axis()] = n.first;
    const bool in_place = epilogue_.writes_in_place(column_axis()) && n.count % lanes<W> == 0;
    const plane sums = in_place ? matrix_at(epilogue_.first_operand(), origin)
                                : plane::of(sums_slot_.in(memory), round_up(n.count, lanes<W>));
    const bool reuses_band = !in_place && blocks_.k.parts == 1;

    for (index_t part = 0; part < blocks_.k.parts; ++part) {
      const interval k = blocks_.k[part];
      panel_block panels = panels_for(b, m.count, k, n, is_packed, memory);
      const bool finishes = !in_place && part == blocks_.k.parts - 1;
      interval staged{0, 0};
      for (index_t row = 0, band = 0; row < m.count;) {
        const index_t rows = panels.unpacked_columns > 0 ? tile_rows : strip_height(m.count - row);
        const plane strip_sums = sums.from(reuses_band ? row - band : row, 0);
        const plane strip =
            strip_of(a.from(0, k.first), m.count, k.count, {row, rows}, staged, memory);
        multiply_strip(a.from(row, k.first), strip, panels, strip_sums, rows, n.count, k);
        panels.unpacked_columns = 0;
        row += rows;
        if (finishes && (row - band >= band_rows || row == m.count)) {
          origin[row_axis()] = m.first + band;
          epilogue_.write({origin, row_axis(), column_axis(), row - band, n.count},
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

  // An odd number of cache lines keeps the rows out of each other's sets.
  index_t strip_pitch() const { return round_up(blocks_.k.largest(), 32) + 16; }

  WEFT_INLINE void multiply_strip(const plane& given, const plane& a, const panel_block& b,
                                  const plane& sums, index_t rows, index_t columns,
                                  interval k) const {
    tile_job<W> job{{}, one_segment, k.count, b.panels, sums.as<W>(), sums.row_stride, k.first > 0};
    for (index_t row = 0; row < rows; ++row) job.a[to_size(row)] = a.as<W>() + row * a.row_stride;

    for (index_t column = 0; column < columns; column += tile_columns<W>) {
      job.upcoming =
          given.from(rows + std::min(column / tile_columns<W>, tile_rows - 1), 0).template as<W>();
      job.b = b.panels + column * k.count;
      job.c = sums.as<W>() + column;
      if (column >= b.unpacked_columns) {
        multiply_tile(job, rows, panel_width<W>(column, columns));
      } else if (b.source.type == dtype_of<W>) {
        packing_micro_kernel(job, b.source.template as<W>() + column, b.source.row_stride,
                             b.panels + column * k.count);
      } else {
        packing_micro_kernel(job, b.source.template as<narrow>() + column, b.source.row_stride,
                             b.panels + column * k.count);
      }
    }
  }

  // The epilogue gets this many finished rows at once, while they are still in a cache.
  static constexpr index_t band_rows = 24;
  static constexpr index_t most_staged_rows = 48;

  product_geometry size_;
  const ints& shape_;
  const operand& a_;
  const operand& b_;
  scratch_plan scratch_;
  evaluator epilogue_;
  product_blocks blocks_{};
  ref<storage> packed_b_;
  scratch_slot<index_t> packed_block_;
  scratch_slot<W> strip_slot_;
  scratch_slot<W> panels_slot_;
  scratch_slot<W> sums_slot_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
