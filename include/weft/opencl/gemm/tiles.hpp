// The shapes of tile that the core can have, and how one of them lies in local memory.
#pragma once

#include <optional>

#include <weft/opencl/gemm/problem.hpp>

namespace weft::detail::opencl::gemm {

// All sizes are powers of two.
struct tile {
  int level;
  int m, n, k;
  int item_m, item_n;  // the sums of one item, or on tensor cores of one warp or team of four
  int slices;          // sets of items that share the depth of each step
  int stages;
  // Multiply-adds in a cycle of a busy compute unit, and how many groups fit on one.
  int rate, resident;

  int team_warps() const { return level == wgmma_level ? 4 : 1; }
  bool needs_edited_ptx() const { return level == wgmma_level || m * n * slices >= 64 * group_size(); }
  int group_size() const {
    return m / item_m * (n / item_n) * slices * (level == portable_level ? 1 : 32 * team_warps());
  }
};

// clang-format off
inline constexpr std::array portable_tiles{
    //                    m    n    k  item   slices stages rate resident
    tile{portable_level, 128, 128,  16,  8,  8,   1,   2,    88,  2},
    tile{portable_level, 128,  64,  16,  8,  8,   1,   2,    80,  3},
    tile{portable_level,  64,  64,  32,  8,  8,   4,   2,    72,  2},
    tile{portable_level, 128,  16,  32,  4,  4,   2,   2,    36,  4},
    tile{portable_level,  32,  32,  64,  4,  4,   4,   2,    44,  4},
    tile{portable_level,  16,  16, 128,  4,  4,  16,   2,    28,  4},
    tile{portable_level,   4,  16, 512,  4,  4,  64,   1,    12,  4},
    tile{portable_level,  32,  32,  16,  4,  4,   1,   2,    40,  8},
    tile{portable_level,   4,   4,   4,  4,  4,   1,   2,     1,  8},
};

inline constexpr std::array tensor_core_tiles{
    tile{mma_level,      128, 128,  32, 64, 32,   1,   4,   800,  2},
    tile{mma_level,       64,  64,  64, 32, 32,   1,   3,   500,  4},
    tile{mma_level,      128,  16,  64, 32, 16,   1,   3,   250,  4},
    tile{mma_level,       32,  32, 128, 32, 16,   4,   4,   250,  3},
    tile{mma_level,       16,  16, 256, 16, 16,   8,   4,   130,  3},
    tile{wgmma_level,    128, 256,  64, 64, 256,  1,   4,  1500,  1},
    tile{wgmma_level,    128, 128,  64, 64, 128,  1,   3,  1200,  2},
    tile{wgmma_level,    128,  64,  64, 64, 64,   1,   4,   800,  2},
};
// clang-format on

inline std::span<const tile> tiles_of(const means& with) {
  if (with.has_tensor_cores()) return tensor_core_tiles;
  return portable_tiles;
}

// On a CPU one tile does for every shape, so that few programs are built.
inline constexpr int cpu_tile = 7;

struct tile_layout {
  int a_pitch, b_pitch;  // between the rows of a plain tile, in elements
  index_t a_bytes, b_bytes;
  int store_run;
  int exchange_pitch;
  int round_rows;
  index_t bytes;
};

// Takes stages and depth from `shape` until it fits. Fails if that is not enough.
inline std::optional<tile_layout> lay_out(tile& shape, const problem& work, index_t local_bytes) {
  const bool is_plain = shape.level == portable_level;
  // Padding spreads the stores of a transposed chunk over the banks.
  const auto pitch_of = [&](const factor& of, int lines) {
    return is_plain && of.along_depth && lines > 4 ? lines + 4 : lines;
  };
  tile_layout made{};
  made.a_pitch = pitch_of(work.a, shape.m);
  made.b_pitch = pitch_of(work.b, shape.n);
  const index_t element_bytes = is_plain ? size_of(work.real) : 2;
  const auto ring_bytes = [&] {
    return (made.a_pitch + made.b_pitch) * element_bytes * shape.k * shape.stages;
  };
  const int fewest_stages = shape.level == wgmma_level ? 3 : 2;
  const int least_depth = is_plain ? std::max(shape.slices, 4) : 16 * shape.slices;
  while (ring_bytes() > local_bytes && shape.stages > fewest_stages) --shape.stages;
  while (ring_bytes() > local_bytes && shape.k > least_depth) shape.k /= 2;
  made.a_bytes = made.a_pitch * element_bytes * shape.k;
  made.b_bytes = made.b_pitch * element_bytes * shape.k;

  const auto adjacent = static_cast<unsigned>(std::min<index_t>(work.adjacent_columns, shape.n));
  const int run = std::max(static_cast<int>(std::bit_ceil(adjacent)), work.lanes);
  made.store_run = run / work.lanes;
  made.exchange_pitch =
      shape.n + (run >= shape.n && shape.n < 32 ? 0 : std::min(run, is_plain ? 4 : 8));
  const index_t row_bytes = shape.slices * made.exchange_pitch * size_of(work.real);
  const index_t room = std::min(std::max<index_t>(ring_bytes(), 24 << 10), local_bytes);
  made.round_rows = shape.m;
  while (made.round_rows > 1 && made.round_rows * row_bytes > room) made.round_rows /= 2;
  made.bytes = round_up(std::max(ring_bytes(), made.round_rows * row_bytes), 32);
  if (made.bytes > local_bytes) return std::nullopt;
  return made;
}

}  // namespace weft::detail::opencl::gemm
