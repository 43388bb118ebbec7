R"CL(
// The inner product by mma.sync, from compute capability 8.0. A team is one warp.

#define STEPS_AHEAD (STAGES - 1)

#define start_products(sums, a_tile, b_tile, from_k, to_k)
INLINE void await_products(tile_sums* sums) {}

INLINE void run_product(tile_sums* sums, local const uchar* a_tile, local const uchar* b_tile) {
  UNROLL for (int first = 0; first < TILE_K; first += 16 * SLICES) {
    const uint k = first + 16 * own_slice();
    uint4 a[BLOCKS_DOWN];
    UNROLL for (int i = 0; i < BLOCKS_DOWN; ++i) a[i] = a_fragment(a_tile, TEAM_ROW + 16 * i, k);
    UNROLL for (int j = 0; j < ITEM_N / 16; ++j) {
      const uint4 b = b_fragment(b_tile, TEAM_COLUMN + 16 * j, k);
      UNROLL for (int i = 0; i < BLOCKS_DOWN; ++i) {
        multiply_block(&sums->of[i][8 * j], a[i], b.x, b.z);
        multiply_block(&sums->of[i][8 * j + 4], a[i], b.y, b.w);
      }
    }
  }
}
)CL"
