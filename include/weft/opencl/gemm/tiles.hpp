// The shapes of tile that the core can have.
#pragma once

#include <array>
#include <span>

#include <weft/opencl/gemm/problem.hpp>

namespace weft::detail::opencl::gemm {

// All sizes are powers of two, but for one width that fills waves which its neighbours would not.
struct tile {
  engine by;
  int m, n, k;
  int item_m, item_n;  // the sums of one item, or on tensor cores of one team of warps
  int slices;          // sets of items that share the depth of each step
  int stages;          // in local memory, which 0 bypasses
  int resident;        // how many groups a compute unit should hold
  int rate;            // multiply-adds in a cycle of a busy compute unit
  int latency;         // the cycles of one step, when nothing else runs
  bool has_halo = false;

  int chunk() const { return chunk_for(by); }
  int team_warps() const { return by == engine::wgmma ? 4 : 1; }
  int group_size() const {
    return m / item_m * (n / item_n) * slices * (by == engine::portable ? 1 : 32 * team_warps());
  }
  // With many slices, each item reads too little for a transposed tile to pay.
  bool keeps_order() const { return slices >= 8 && k >= 4 * slices; }
};

// The better engines come first. Rates and latencies are fitted to timings of random shapes on
// an H100 and an H200, and elsewhere only their proportions matter.
// clang-format off
inline constexpr std::array general_tiles{
    //                         m    n    k  item     slices stages resident rate latency
    tile{engine::double_mma,  64,  64,  32, 32,  32,    2,    0,    2,     178, 1150},
    tile{engine::double_mma,  64,  64,  16, 32,  32,    1,    0,    4,     134,  860},
    tile{engine::double_mma,  64,  16,  64, 32,  16,    2,    0,    4,     127,  860},
    tile{engine::double_mma,  32,  32, 128, 32,  32,    8,    0,    2,     168, 1010},
    tile{engine::double_mma,  16,  32, 256, 16,  32,   16,    0,    1,     104,  400},
    tile{engine::double_mma,  16,  16, 128, 16,  16,    4,    0,    4,     130,  710},
    tile{engine::double_mma,  16,  16, 512, 16,  16,    8,    0,    2,      83,  940},
    tile{engine::portable,   128,  64,  16,  8,   8,    1,    2,    3,     103,  560},
    tile{engine::portable,   128,  32,  16,  8,   4,    1,    2,    3,      92,  520},
    tile{engine::portable,   128,  16,  32,  4,   4,    2,    2,    2,      61,  400},
    tile{engine::portable,    64,  32,  32,  8,   4,    2,    2,    4,      82,  540},
    tile{engine::portable,    16,  32, 128,  4,   4,    8,    1,    2,      75,  390},
    tile{engine::portable,    16,  16, 128,  4,   4,   16,    2,    2,      59,  310},
    tile{engine::portable,     4,  16, 512,  4,   4,   64,    0,    2,      42,  520},
    // For devices with few registers. Its rate is an estimate.
    tile{engine::portable,    64,  64,  16,  4,   4,    1,    2,    2,      78,  540},
    // For devices that allow only small groups.
    tile{engine::portable,    32,  32,  16,  4,   4,    1,    2,    8,      30,  900},
    tile{engine::portable,     4,   4,   4,  4,   4,    1,    0,    8,       1,  900},
};

inline constexpr std::array half_tiles{
    tile{engine::wgmma,      256, 192,  64, 128, 192,   1,    4,    1,    2410,  300},
    tile{engine::wgmma,      128, 256,  64,  64, 256,   1,    4,    1,    2650,  300},
    tile{engine::wgmma,      128, 192,  64,  64, 192,   1,    5,    1,    2820,  300},
    tile{engine::wgmma,      128, 192,  32,  64, 192,   1,    5,    2,    2130,  180},
    tile{engine::wgmma,      128, 128,  64,  64, 128,   1,    6,    1,    2980,  300},
    tile{engine::wgmma,      128,  64,  64,  64,  64,   1,    4,    2,    1240,   90},
    tile{engine::wgmma,       64, 128,  64,  64, 128,   1,    4,    2,    1200,   30},
    tile{engine::wgmma,       64,  64,  64,  64,  64,   1,    6,    2,    1510,  220},
    tile{engine::mma,        128, 128,  32,  64,  32,   1,    4,    2,    1010,  350},
    tile{engine::mma,        128,  32,  32,  32,  32,   1,    4,    4,     890,  280},
    tile{engine::mma,         64,  64,  64,  32,  32,   1,    3,    4,     980,  360},
    tile{engine::mma,         64,  16, 128,  16,  16,   2,    4,    2,     360,  320},
    tile{engine::mma,         32,  32, 128,  32,  16,   4,    4,    3,     370,  210},
    tile{engine::mma,         16,  16, 256,  16,  16,   8,    4,    3,     170,  100},
};

// Here `k` is for each tap, and `stages` the most that are of use.
inline constexpr std::array halo_tiles{
    tile{engine::wgmma,      256, 128,  16, 128, 128,   1,    4,    1,    3340, 1130, true},
    tile{engine::wgmma,      256,  64,  16, 128,  64,   1,    3,    2,    2070,  720, true},
    tile{engine::wgmma,      256,  32,  16, 128,  32,   1,    3,    3,    1240,  680, true},
    tile{engine::wgmma,      256,  16,  16, 128,  16,   1,    3,    4,     560,  430, true},
    tile{engine::wgmma,      128, 128,  16,  64, 128,   1,    5,    1,    2350,  400, true},
    tile{engine::wgmma,      128,  64,  16,  64,  64,   1,    3,    3,    1380,  330, true},
    tile{engine::wgmma,       64,  64,  16,  64,  64,   1,    4,    2,    1180,  200, true},
    tile{engine::wgmma,       64,  32,  16,  64,  32,   1,    5,    3,     840,  310, true},
};

// On a CPU one tile does for every shape, so that few programs are built.
inline constexpr tile cpu_tile{engine::portable, 32, 32, 16, 4, 4, 1, 2, 1, 1, 1};
// clang-format on

inline std::span<const tile> tiles_of(const means& with) {
  std::span<const tile> tiles = general_tiles;
  if (with.takes_halves()) tiles = half_tiles;
  while (tiles.front().by > with.best) tiles = tiles.subspan(1);
  return tiles;
}

}  // namespace weft::detail::opencl::gemm
