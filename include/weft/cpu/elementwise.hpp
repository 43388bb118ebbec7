// Passes that have no heavy operation.
#pragma once

#include <weft/cpu/evaluator.hpp>
#include <weft/cpu/mover.hpp>
#include <weft/graph/joint_axes.hpp>

namespace weft::detail::cpu {

// Blocks span the destination's fastest axis and one other. If an operand is transposed, that is
// its own fastest axis, so that both sides use whole cache lines.
inline bool bring_transposed_axis_inward(fused_work& work) {
  const int last = work.rank() - 1;
  for (const operand& read : work.operands) {
    if (magnitude(read.strides[last]) <= 1) continue;
    for (int axis = 0; axis < last; ++axis) {
      if (magnitude(read.strides[axis]) != 1) continue;
      joint_axes(work).move_before_last(axis);
      return true;
    }
  }
  return false;
}

[[gnu::noinline]] inline void run_elementwise(fusion& work, const mover& own) {
  work.note_kernel("elementwise");
  arrange_elementwise(work);
  fused_work& loop = work.epilogue;
  if (loop.rank() == 1) joint_axes(loop).insert_unit(0);
  const bool is_transposed = bring_transposed_axis_inward(loop);
  const int row_axis = loop.rank() - 2;
  const int column_axis = loop.rank() - 1;

  scratch_plan scratch;
  evaluator formulas(loop, own, scratch);
  if (!is_transposed) formulas.bypass_caches_if_large();
  const double nanoseconds = static_cast<double>(product(loop.shape)) * formulas.nanoseconds_each();
  constexpr index_t block_size = 32768;
  const index_t least_rows = is_transposed ? std::min<index_t>(loop.shape[row_axis], 64) : 1;
  auto columns = division::limited(loop.shape[column_axis], 64, block_size / least_rows);
  const index_t most_rows = block_size / std::min(columns.largest(), columns.extent);
  auto rows = division::limited(loop.shape[row_axis], is_transposed ? 16 : 1, most_rows);
  // Few blocks are made to come out even among the workers.
  const int workers = workers_for(nanoseconds);
  const index_t others = product(loop.shape, 0, row_axis);
  const index_t blocks = round_up(others * rows.parts * columns.parts, workers);
  rows = rows.spread(others * columns.parts, blocks);
  columns = columns.spread(others * rows.parts, blocks);

  ints grid = loop.shape;
  grid[row_axis] = rows.parts;
  grid[column_axis] = columns.parts;
  run_items(nanoseconds, product(grid), scratch, [&](index_t item, std::byte* memory) {
    ints origin = grid;
    unflatten(item, grid, 0, rank_of(grid), origin);
    const interval some_rows = rows[origin[row_axis]];
    const interval some_columns = columns[origin[column_axis]];
    origin[row_axis] = some_rows.first;
    origin[column_axis] = some_columns.first;
    formulas.write({origin, row_axis, column_axis, some_rows.count, some_columns.count}, plane{},
                   memory);
  });
}

template <class W>
struct for_elementwise : kernel_name<W, void(fusion&)> {};

inline namespace WEFT_ISA {

template <class W>
void run_elementwise_as(fusion& work) {
  run_elementwise(work, mover_of<W>);
}

template <class W>
constexpr host_function code_of(for_elementwise<W> /*name*/) {
  return &run_elementwise_as<W>;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
