R"CL(
// The portable inner product over tiles in local memory. The slices take turns along the depth.

#define STEPS_AHEAD 1
#define TURN (KEEPS_ORDER ? 4 : 1)

// Nothing here runs in the background.
#define CLOSE_BATCH()
#define AWAIT_BATCHES_BUT(newest)
#define start_products(sums, a_tile, b_tile, from_k, to_k)
INLINE void await_products(tile_sums* sums) {}

INLINE void run_product(tile_sums* sums, local const uchar* a_tile, local const uchar* b_tile) {
  UNROLL_ON_GPU for (int first = 0; first < TILE_K; first += TURN * SLICES) {
    const int k = first + TURN * own_slice();
    UNROLL for (int n = 0; n < TURN; ++n) {
      real4 a[a_BLOCKS], b[b_BLOCKS];
      UNROLL for (int i = 0; i < a_BLOCKS; ++i) a[i] = a_four_lines(a_tile, a_own_line(i), k, n);
      UNROLL for (int j = 0; j < b_BLOCKS; ++j) b[j] = b_four_lines(b_tile, b_own_line(j), k, n);
      add_outer_product(sums, a, b);
    }
  }
}
)CL"
