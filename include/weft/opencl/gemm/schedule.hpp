// Picks a tile, and how many groups share its depth, from the shape and the device's limits.
#pragma once

#include <limits>

#include <weft/opencl/gemm/tiles.hpp>

namespace weft::detail::opencl::gemm {

struct schedule {
  tile shape;
  tile_layout local;
  index_t parts;  // above 1, partial sums go through scratch memory to a second kernel
};

inline index_t tile_count(const problem& work, const tile& shape) {
  return work.jobs * ceil_div(work.rows, shape.m) * ceil_div(work.columns, shape.n);
}

// Roughly, in cycles.
inline double duration(const problem& work, const tile& shape, index_t parts, index_t units) {
  constexpr double step_latency = 600;
  constexpr double second_launch = 9000;
  const index_t groups_per_unit = ceil_div(tile_count(work, shape) * parts, units);
  const auto steps = static_cast<double>(ceil_div(work.depth, shape.k * parts));
  const double sums = shape.m * shape.n;
  const double busy = static_cast<double>(groups_per_unit) *
                      (steps * sums * shape.k / shape.rate + sums * shape.slices / 8);
  const double waiting = static_cast<double>(ceil_div(groups_per_unit, shape.resident)) *
                         (steps / std::max(shape.stages - 1, 1) + 2) * step_latency;
  return std::max(busy, waiting) + std::min(busy, waiting) / 4 + (parts > 1 ? second_launch : 0);
}

inline std::optional<schedule> fit(const device& dev, const means& with, const problem& work,
                                   tile shape) {
  if (shape.level > with.level || dev.group_size(shape.group_size()) < shape.group_size())
    return {};
  // A factor that passes through registers has to share them with the sums.
  if (with.has_tensor_cores() && shape.n > 128 && work.b.piece == 1) return {};
  const std::optional<tile_layout> local = lay_out(shape, work, with.local_bytes);
  if (!local) return {};
  return schedule{shape, *local, 1};
}

// Parts only fill idle compute units, so their scratch memory is bounded by a wave of tiles.
inline schedule fastest_schedule(const device& dev, const means& with, const problem& work,
                                 std::span<const tile> tiles) {
  const index_t units = dev.limits.compute_units;
  std::optional<schedule> best;
  double least = std::numeric_limits<double>::infinity();
  for (const tile& shape : tiles) {
    const index_t most_parts =
        std::min(units * shape.resident / tile_count(work, shape), work.depth / (2 * shape.k));
    for (const index_t parts : {index_t{1}, most_parts / 2, most_parts}) {
      if (parts < 1) continue;
      const double cycles = duration(work, shape, parts, units);
      if (cycles >= least) continue;
      const std::optional<schedule> fitted = fit(dev, with, work, shape);
      if (!fitted) break;
      least = cycles;
      best = fitted;
      best->parts = parts;
    }
  }
  if (!best)
    fail<device_error>({work.kernel_name, ": no tile fits the limits of ", dev.about.name});
  return *best;
}

inline schedule choose_schedule(const device& dev, const means& with, const problem& work) {
  const std::span<const tile> tiles = tiles_of(with);
  const auto count = static_cast<int>(tiles.size());
  const int wanted = choose_variant(dev.limits.is_gpu ? count : cpu_tile, count);
  if (wanted < count) {
    if (std::optional<schedule> fitted = fit(dev, with, work, tiles[to_size(wanted)])) {
      const bool is_split = choose_variant(0, 3) == 1 && tile_count(work, fitted->shape) < 1024;
      fitted->parts = is_split ? 3 : 1;
      return *fitted;
    }
  }
  return fastest_schedule(dev, with, work, tiles);
}

}  // namespace weft::detail::opencl::gemm
