// Cuts a matrix product into blocks that fit the caches and divide evenly among workers.
#pragma once

#include <limits>

#include <weft/cpu/tasks.hpp>

namespace weft::detail::cpu {

struct product_tiles {
  index_t rows;
  index_t columns;
  index_t element_bytes;
  index_t level2_bytes;
  // Whether only one panel of B is packed at a time.
  bool by_panels = false;
};

struct product_blocks {
  division m;
  division n;
  division k;  // never depends on the workers, since it fixes the order of the sums
};

inline product_blocks block_product(index_t batches, index_t m, index_t n, index_t k,
                                    const product_tiles& tiles, int workers) {
  // A block of B, four panels or more, takes half of the second-level cache. Deep blocks save
  // passes over the sums.
  const index_t block_size = tiles.level2_bytes / 2 / tiles.element_bytes;
  const auto depth =
      division::limited(k, 8, std::min<index_t>(block_size / (4 * tiles.columns), 1024));
  const index_t most_columns =
      tiles.by_panels ? 256 : block_size / std::max<index_t>(depth.largest(), 128);
  // By panels it is the block of A that is read again and again, but each block packs anew.
  const index_t fitting_rows = block_size / std::max<index_t>(depth.largest(), 1);
  const index_t most_rows = tiles.by_panels ? std::clamp<index_t>(fitting_rows, 256, 1056) : 1056;
  const product_blocks fewest{division::limited(m, 1, most_rows),
                              division::limited(n, tiles.columns, most_columns), depth};
  if (workers == 1) return fewest;

  // The busiest worker's time. Each block packs its columns of B, and fetches its rows of A.
  const auto time_of = [&](const product_blocks& blocks) {
    constexpr index_t packing_in_rows = 6;
    constexpr index_t fetching_in_columns = 2;
    const index_t rounds = ceil_div(batches * blocks.m.parts * blocks.n.parts, workers);
    // Its blocks lie side by side, and only some of them are the widest.
    const index_t columns =
        rounds / blocks.n.parts * n + rounds % blocks.n.parts * blocks.n.largest();
    return static_cast<double>(blocks.m.largest() + packing_in_rows) *
           static_cast<double>(columns + rounds * fetching_in_columns);
  };
  product_blocks best = fewest;
  for (index_t more_columns = 0; more_columns < workers; ++more_columns) {
    product_blocks tried = fewest;
    tried.n.parts += more_columns;
    if (tried.n.parts > tried.n.grains()) break;
    const index_t others = batches * tried.n.parts;
    const index_t rounds = ceil_div(others * fewest.m.parts, workers);
    for (const index_t tasks : {rounds * workers, (rounds + 1) * workers}) {
      tried.m.parts = std::clamp(tasks / others, fewest.m.parts, ceil_div(m, tiles.rows));
      if (time_of(tried) < time_of(best)) best = tried;
    }
  }
  return best;
}

}  // namespace weft::detail::cpu
