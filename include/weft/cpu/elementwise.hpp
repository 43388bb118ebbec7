// Passes that have no heavy operation.
#pragma once

#include <weft/cpu/evaluator.hpp>
#include <weft/plan/joint_axes.hpp>
#include <weft/plan/overlap.hpp>

namespace weft::detail::cpu {

// Blocks span the destination's fastest axis and one other. If an operand is transposed, that is
// its own fastest axis, so that both sides use whole cache lines.
inline bool bring_transposed_axis_inward(fused_work& work) {
  const int last = work.rank() - 1;
  for (const operand& read : work.operands) {
    if (magnitude(read.strides[last]) <= 1) continue;
    for (int axis = 0; axis < last; ++axis) {
      if (magnitude(read.strides[axis]) != 1) continue;
      ints order = all_axes(work.rank());
      std::rotate(order.begin() + axis, order.begin() + axis + 1, order.begin() + last);
      joint_axes(work).permute(order);
      return true;
    }
  }
  return false;
}

[[gnu::noinline]] inline void run_elementwise(pass& work, const mover& own) {
  arrange_elementwise(work);
  fused_work& loop = work.epilogue;
  if (loop.rank() == 1) joint_axes(loop).insert_unit(0);
  const bool is_transposed = bring_transposed_axis_inward(loop);
  const int row_axis = loop.rank() - 2;
  const int column_axis = loop.rank() - 1;

  scratch_plan scratch;
  const evaluator formulas(loop, own, scratch);
  const double nanoseconds = static_cast<double>(product(loop.shape)) * formulas.nanoseconds_each();
  constexpr index_t block_size = 16384;
  const index_t least_rows = is_transposed ? std::min<index_t>(loop.shape[row_axis], 64) : 1;
  const auto columns = division::limited(loop.shape[column_axis], 64, block_size / least_rows);
  const index_t most_rows = block_size / std::min(columns.largest(), columns.extent);
  const auto rows = division::limited(loop.shape[row_axis], most_rows >= 16 ? 16 : 1, most_rows);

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

// The short cut past the planner, for work that is too small for threads and whose operands all
// lie exactly as the destination does. Returns whether it applied.
[[gnu::noinline]] inline bool try_dense_loop(const node& destination, const formula& code,
                                             std::span<const node_ref> inputs,
                                             const scalar_bits* scalars) {
  constexpr index_t most_staged = 64;
  const layout& where = destination.where;
  const index_t count = where.size();
  if (!destination.home->about.is_host || destination.packed != packing::dense ||
      count > (code.is_cheap ? 32768 : 8192)) {
    return false;
  }
  const auto line_of = [](const node& of) {
    return plane{data_of<std::byte>(*of.memory, of.where.offset * size_of(of.type)), 0, 1, of.type};
  };
  const plane target = line_of(destination);
  bool has_narrow_type = target.type != working_type(target.type);
  std::array<stream, max_formula_inputs> streams;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const node& input = *inputs[i];
    if (input.kind != node_kind::stored || input.shape() != where.shape ||
        !same_steps(where.shape, input.where.strides, where.strides)) {
      return false;
    }
    const std::byte* source = line_of(input).data;
    const bool meets = std::less<>{}(source, target.from(0, count).data) &&
                       std::less<>{}(target.data, source + count * size_of(input.type));
    if (meets && (source != target.data || input.type != target.type)) return false;
    has_narrow_type |= input.type != working_type(input.type);
    streams[i] = {source, 0, -1};
  }
  if (has_narrow_type && count > most_staged) return false;

  const compiled_formula& compiled = *code.cpu;
  const index_t whole = has_narrow_type ? 0 : count & -compiled.lanes;
  if (whole > 0) compiled.loop(streams.data(), scalars, target.data, 0, 1, whole);
  if (const index_t rest = count - whole; rest > 0) {
    const index_t padded = (rest + compiled.lanes - 1) & -compiled.lanes;
    alignas(64) std::array<std::array<std::byte, most_staged * 8>, max_formula_inputs + 1> buffers;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const mover& widen = *compiled.input_movers[i];
      std::memset(buffers[i].data(), 0, to_size(padded * size_of(widen.working)));
      widen.move(line_of(*inputs[i]).from(0, whole), {buffers[i].data(), 0, 1, widen.working}, 1,
                 rest);
      streams[i].data = buffers[i].data();
    }
    const plane result{buffers.back().data(), 0, 1, compiled.result_mover->working};
    compiled.loop(streams.data(), scalars, result.data, 0, 1, padded);
    compiled.result_mover->move(result, target.from(0, whole), 1, rest);
  }
  destination.home->kernels_launched.fetch_add(1, std::memory_order_relaxed);
  return true;
}

}  // namespace weft::detail::cpu
