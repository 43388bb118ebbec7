// How long a tile would take over a problem, and into how many parts its depth is best cut.
#pragma once

#include <weft/opencl/gemm/tiles.hpp>

namespace weft::detail::opencl::gemm {

inline index_t row_count(const problem& work, const tile& shape) {
  return shape.has_halo ? product(work.halo->patches(shape.item_m)) * shape.item_m : work.rows;
}

inline index_t tile_count(const problem& work, const tile& shape) {
  return work.jobs * ceil_div(row_count(work, shape), shape.m) * ceil_div(work.columns, shape.n);
}

// One group can add up only so much in the time of a launch.
inline bool can_last_combine(const device& dev, const problem& work, const tile& shape,
                             index_t parts) {
  return dev.may_use_ptx() && parts * shape.m * shape.n <= 1 << 16 &&
         tile_count(work, shape) <= counter_count;
}

// In cycles: the work of the busiest compute unit, and the waits that its groups cannot hide.
inline double duration(const device& dev, const problem& work, const tile& shape, index_t parts) {
  constexpr double start_and_finish = 2000;
  constexpr double second_launch = 7000;
  const index_t load = ceil_div(tile_count(work, shape) * parts, dev.limits.compute_units);
  const auto groups = static_cast<double>(load);
  const auto waves = static_cast<double>(ceil_div(load, shape.resident));
  const auto steps = static_cast<double>(ceil_div(ceil_div(work.depth, shape.k), parts));
  const double sums = shape.m * shape.n;
  const int loads_for_a_row = shape.has_halo ? 48 : shape.k;
  const double gathering = work.a.access.is_gathered ? shape.m * loads_for_a_row / 32.0 : 0;
  const bool finds_taps = work.a.is_window && takes_halves(shape.by) && !shape.has_halo;
  const double finding = finds_taps ? shape.m * shape.k / 64.0 : 0;
  const double storing = sums * (0.05 * shape.slices + 0.6 / work.lanes + (parts > 1 ? 0.25 : 0));
  const double combining = can_last_combine(dev, work, shape, parts)
                               ? 1700 + 0.08 * sums * static_cast<double>(parts)
                               : second_launch;
  return groups * (steps * (sums * shape.k / shape.rate + gathering + finding) + storing) +
         waves * (steps * shape.latency + start_and_finish) + (parts > 1 ? combining : 0);
}

struct split {
  index_t parts;
  double cycles;
};

// Parts only fill idle compute units, so their scratch memory is bounded by one wave of tiles.
inline split fastest_split(const device& dev, const problem& work, const tile& shape) {
  const index_t most = std::min(dev.limits.compute_units * shape.resident / tile_count(work, shape),
                                ceil_div(work.depth, shape.k) / 2);
  split best{1, duration(dev, work, shape, 1)};
  for (index_t parts = most; parts > 1; parts /= 2) {
    const bool is_new_program =
        work.has_any_extents && dev.may_use_ptx() && !can_last_combine(dev, work, shape, parts);
    const double cycles = duration(dev, work, shape, parts);
    if (cycles < best.cycles && !is_new_program) best = {parts, cycles};
  }
  return best;
}

// The least for the tile that does best for small results and large ones alike. It depends only on
// the extents that weights fix.
inline double cost_for_any_extents(const device& dev, problem work, const tile& shape) {
  constexpr index_t usual_extent = 128;
  const bool has_fixed_rows = work.a.is_fixed && !work.b.is_fixed;
  if (!work.a.is_fixed && !work.b.is_fixed) work.columns = work.depth = usual_extent;
  work.jobs = 1;
  double cost = 1;
  for (const index_t sums_for_a_unit : {1 << 9, 1 << 15}) {
    const index_t sums = sums_for_a_unit * dev.limits.compute_units;
    if (has_fixed_rows) work.columns = ceil_div(sums, work.rows);
    if (!has_fixed_rows) work.rows = ceil_div(sums, work.columns);
    const halo_geometry in_one_line{1, {1, 1, work.rows}, {}, {}};
    work.halo = &in_one_line;
    cost *= fastest_split(dev, work, shape).cycles;
  }
  return cost;
}

}  // namespace weft::detail::opencl::gemm
