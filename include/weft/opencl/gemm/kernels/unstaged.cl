R"CL(
// Sums over the depth without local memory or barriers: each item reads what it multiplies, and
// the cache does the sharing. The slices take turns along the depth, SLICE_DEPTH at a time.

#define READS_PER_STEP (TILE_K / (SLICE_DEPTH * SLICES))

INLINE void accumulate(PARAMS, tile_sums* sums, const job* work, tile_place place, offset_t begin,
                       offset_t end, local uchar* memory) {
  a_reader a;
  b_reader b;
  a_open(ARGS, &a, work, place.row);
  b_open(ARGS, &b, work, place.column);

  ROLLED for (offset_t first = begin + SLICE_DEPTH * own_slice(); first < end; first += TILE_K) {
    // All reads of a step are under way before the first is waited for.
    a_blocks a_held[READS_PER_STEP];
    b_blocks b_held[READS_PER_STEP];
    UNROLL for (int read = 0; read < READS_PER_STEP; ++read) {
      const offset_t k = first + read * SLICE_DEPTH * SLICES + own_depth_in_slice();
      a_read(ARGS, &a, work, k, &a_held[read]);
      b_read(ARGS, &b, work, k, &b_held[read]);
    }
    UNROLL for (int n = 0; n < 4 * READS_PER_STEP; ++n) {
      real4 x[a_BLOCKS], y[b_BLOCKS];
      UNROLL for (int i = 0; i < a_BLOCKS; ++i) x[i] = a_lines_at(&a_held[n / 4], i, n % 4);
      UNROLL for (int j = 0; j < b_BLOCKS; ++j) y[j] = b_lines_at(&b_held[n / 4], j, n % 4);
      add_outer_product(sums, x, y);
    }
  }
}
)CL"
