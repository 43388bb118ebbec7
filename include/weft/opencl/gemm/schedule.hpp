// Picks a tile, and how many groups share its depth, from the shape and the device's limits.
#pragma once

#include <limits>

#include <weft/opencl/gemm/cost.hpp>
#include <weft/opencl/gemm/local_layout.hpp>

namespace weft::detail::opencl::gemm {

struct schedule {
  tile shape;
  local_layout local;
  index_t parts;               // above 1, partial sums go through scratch memory
  bool last_combines = false;  // the last of a tile's groups adds those, and not a second kernel
};

// What an item of a portable tile holds throughout: sums, chunks on their way, and its windows.
inline index_t words_held(const problem& work, const tile& shape) {
  constexpr index_t window_words = 40;
  const int fetched = shape.stages == 0 ? (shape.item_m + shape.item_n) * shape.k / shape.slices
                                        : (shape.m + shape.n) * shape.k / shape.group_size();
  const int addresses = work.a.access.is_gathered ? shape.m * shape.k / shape.group_size() : 0;
  return (shape.item_m * shape.item_n + fetched) * size_of(work.real) / 4 +
         (work.a.is_window ? window_words + addresses : 0);
}

inline bool can_run(const device& dev, const means& with, const problem& work, const tile& shape) {
  // A factor that passes through registers has to share them with the sums.
  if (shape.n > 128 && work.b.access.is_gathered) return false;
  const bool fills_registers = shape.m * shape.n * shape.resident > 1 << 15 && shape.n > 128;
  if (fills_registers && (work.a.access.is_gathered || work.a.is_window)) return false;
  // Of 128 registers, a third go to operands and addresses. The smallest tiles are a last resort.
  const bool spills = dev.limits.has_few_registers && words_held(work, shape) > 84;
  if (spills && shape.group_size() > 64) return false;
  return shape.group_size() <= with.largest_group;
}

// The tiles with a halo that suit the work, each with its true depth and the stages that fit.
inline list<tile> halo_tiles_for(const means& with, const problem& work) {
  constexpr index_t unit_bytes = 228 << 10;  // of which each group loses some to the driver
  list<tile> found;
  if (work.halo == nullptr || with.best != engine::wgmma) return found;
  for (tile shape : halo_tiles) {
    const index_t slabs = work.halo->slabs_per_step();
    // Loads are unrolled, and some pass through registers.
    const index_t passes = ceil_div(work.halo->pixels(shape.item_m) * 2 * slabs, 128);
    if (passes > (work.a.access.is_gathered ? 4 : 9)) continue;
    shape.k *= static_cast<int>(slabs * work.halo->tap_count());
    const index_t stage_bytes = lay_out_halo(shape, *work.halo).bytes + shape.k * shape.n * 2;
    const index_t room = std::min(with.local_bytes, unit_bytes / shape.resident - 2048);
    shape.stages = static_cast<int>(std::min<index_t>(shape.stages, room / stage_bytes));
    if (shape.stages >= 2) found.push_back(shape);
  }
  return found;
}

inline schedule make_schedule(const device& dev, const means& with, const problem& work, tile shape,
                              index_t parts) {
  // Doubles take twice the registers.
  if (work.real == dtype::f64) shape.resident = std::max(shape.resident / 2, 1);
  const local_layout local = lay_out(shape, work, with.local_bytes);
  const bool last_combines = parts > 1 ? can_last_combine(dev, work, shape, parts)
                                       : work.has_any_extents && dev.may_use_ptx();
  return {shape, local, parts, last_combines};
}

inline schedule fastest_schedule(const device& dev, const means& with, const problem& work) {
  const tile* best = nullptr;
  double least = std::numeric_limits<double>::infinity();
  list<tile> tiles = halo_tiles_for(with, work);
  for (const tile& shape : tiles_of(with)) tiles.push_back(shape);
  for (const tile& shape : tiles) {
    if (!can_run(dev, with, work, shape)) continue;
    const double cost = work.has_any_extents ? cost_for_any_extents(dev, work, shape)
                                             : fastest_split(dev, work, shape).cycles;
    if (cost >= least) continue;
    least = cost;
    best = &shape;
  }
  if (best == nullptr) {
    fail<device_error>({work.kernel_name, ": no tile fits the limits of ", dev.about.name});
  }
  return make_schedule(dev, with, work, *best, fastest_split(dev, work, *best).parts);
}

inline schedule choose_schedule(const device& dev, const means& with, const problem& work) {
  const list<tile> with_halo = halo_tiles_for(with, work);
  const bool has_halo = dev.variants.choose(choice::halo, false) && !with_halo.empty();
  const std::span<const tile> tiles = has_halo ? with_halo : tiles_of(with);
  const index_t forced = dev.variants.forced(choice::gemm_tile);
  if (forced != none && can_run(dev, with, work, tiles[to_size(forced) % tiles.size()])) {
    const tile& shape = tiles[to_size(forced) % tiles.size()];
    const bool is_split =
        dev.variants.choose(choice::split_k, false) && tile_count(work, shape) < 1024;
    return make_schedule(dev, with, work, shape, is_split ? 3 : 1);
  }
  if (!dev.limits.is_gpu && can_run(dev, with, work, cpu_tile)) {
    return make_schedule(dev, with, work, cpu_tile, 1);
  }
  return fastest_schedule(dev, with, work);
}

}  // namespace weft::detail::opencl::gemm
