R"CL(
// The inner product by wgmma, on compute capability 9.0. A team is four warps, which multiply
// straight from local memory while they fetch.

// If there is a stage to spare, a step's product is still running when the next one starts.
#define STEPS_RUNNING (STAGES > 2 ? 1 : 0)
#define STEPS_AHEAD (STAGES - 1 - STEPS_RUNNING)

// 64 rows by ITEM_N columns by 16 of the depth. The last two operands ask for transposes.
INLINE void multiply_block(float* sums, ulong a, ulong b) {
#if ITEM_N == 16
  asm volatile(HIDDEN "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {" NAMES_8
               "}, %8, %9, 1, 1, 1, %10, %11;" : SUMS_8(sums, 0)
#elif ITEM_N == 32
  asm volatile(HIDDEN "wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 {" NAMES_16
               "}, %16, %17, 1, 1, 1, %18, %19;" : SUMS_16(sums, 0)
#elif ITEM_N == 64
  asm volatile(HIDDEN "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {" NAMES_32
               "}, %32, %33, 1, 1, 1, %34, %35;" : SUMS_32(sums, 0)
#elif ITEM_N == 128
  asm volatile(HIDDEN "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" NAMES_64
               "}, %64, %65, 1, 1, 1, %66, %67;" : SUMS_64(sums, 0)
#elif ITEM_N == 192
  asm volatile(HIDDEN "wgmma.mma_async.sync.aligned.m64n192k16.f32.f16.f16 {" NAMES_96
               "}, %96, %97, 1, 1, 1, %98, %99;" : SUMS_64(sums, 0), SUMS_32(sums, 64)
#else
  asm volatile(HIDDEN "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {" NAMES_128
               "}, %128, %129, 1, 1, 1, %130, %131;" : SUMS_128(sums, 0)
#endif
               : "l"(a), "l"(b), "n"(1 - a_ALONG_DEPTH), "n"(1 - b_ALONG_DEPTH)
               : "memory");
}

// How much of a step's depth is under way when each factor's copies start. Short steps cannot
// afford to put any off.
#define IS_LONG_STEP (TILE_K > 64 || TILE_M * TILE_N > 128 * 192)
#define A_FETCHED_AT 16
#define B_FETCHED_AT (IS_LONG_STEP && !b_IS_BULK ? (TILE_K + 16) / 32 * 16 : 16)

INLINE void start_products(tile_sums* sums, local const uchar* a_tile, local const uchar* b_tile,
                           int from_k, int to_k) {
  UNROLL for (int k = from_k; k < to_k; k += 16) {
    if (k == from_k) OPEN_PRODUCTS();
    UNROLL for (int i = 0; i < BLOCKS_DOWN; ++i) {
      multiply_block(sums->of[i], a_descriptor(a_tile, TEAM_ROW + 64 * i, k),
                     b_descriptor(b_tile, TEAM_COLUMN, k));
    }
  }
}

INLINE void run_product(tile_sums* sums, local const uchar* a_tile, local const uchar* b_tile) {
  start_products(sums, a_tile, b_tile, B_FETCHED_AT, TILE_K);
  CLOSE_PRODUCTS();
  AWAIT_PRODUCTS_BUT(STEPS_RUNNING);
}

INLINE void await_products(tile_sums* sums) {
  AWAIT_PRODUCTS_BUT(0);
  EACH_SUM(i, j) PIN(sums->of[i][j]);
}
)CL"
