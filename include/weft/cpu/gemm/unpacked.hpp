// The driver of products with one row or a few, which read B where it lies.
#pragma once

#include <weft/cpu/gemm/few_rows.hpp>
#include <weft/cpu/gemm/frame.hpp>
#include <weft/cpu/mover.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
bool has_few_rows(const product_frame& frame) {
  const ints& strides = frame.b.strides;
  if (frame.size.m == 1) return strides[-1] == 1 || strides[-2] == 1;
  return frame.size.m <= 2 * tile_rows && frame.size.n >= 2 * tile_columns<W> && strides[-1] == 1 &&
         !frame.keeps_b_packed();
}

template <class W>
void unpacked_product(product_frame& frame) {
  const product_geometry& size = frame.size;
  const ints& strides = frame.b.strides;
  const double time = frame.nanoseconds(0.02 + 0.08 / static_cast<double>(size.m));
  const bool by_rows = strides[-1] == 1 && (size.n >= lanes<W> || strides[-2] != 1);
  // The sums are to stay in the first-level cache. Depths are whole runs of either kernel's.
  const auto depth = division::limited(size.k, 96, 4096 / size.m);
  const division columns =
      division::limited(size.n, 16, 4096 / size.m).spread(size.batches, workers_for(time));
  const index_t sums_pitch = staggered_pitch(columns.largest());
  const auto rows_slot = frame.scratch.reserve<W>(size.m * depth.largest());
  const auto sums_slot = frame.scratch.reserve<W>(size.m * sums_pitch);

  const index_t items = size.batches * columns.parts;
  run_items(time, items, frame.scratch, [&](index_t item, std::byte* memory) {
    const index_t batch_number = item / columns.parts;
    const interval n = columns[item % columns.parts];
    const plane a = plane::of(rows_slot.in(memory), depth.largest());
    const plane sums = plane::of(sums_slot.in(memory), sums_pitch);
    std::fill_n(sums.as<W>(), size.m * sums_pitch, W{0});
    for (index_t part = 0; part < depth.parts && size.k > 0; ++part) {
      const interval k = depth[part];
      mover_of<W>.move(frame.matrix_of(frame.a, batch_number).from(0, k.first), a, size.m, k.count);
      const plane b = frame.matrix_of(frame.b, batch_number).from(k.first, n.first);
      const auto multiply_by = [&]<class T>(const T* matrix) {
        by_rows ? few_rows_product<T>::run(a, b, sums, size.m, k.count, n.count)
                : vector_times_columns(a.as<W>(), matrix, b.column_stride, k.count, n.count,
                                       sums.as<W>());
      };
      b.type == dtype_of<W> ? multiply_by(b.as<const W>())
                            : multiply_by(b.as<const narrow_form<W>>());
    }
    frame.finish(batch_number, {0, size.m}, n, sums, memory);
  });
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
