R"CL(
// The inner product by wgmma, on compute capability 9.0. A team is four warps, which multiply
// straight from local memory while they fetch. The driver's compiler refuses these instructions, so
// they pass through it as comments, which ptx_edits.hpp then brings to life.

#define HIDDEN "// sm_90a: "

// A step's product is still running when the next one starts, so its stage is not free yet.
#define STEPS_AHEAD (STAGES - 2)

#define SUMS_4(d, i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SUMS_16(d, i) SUMS_4(d, i), SUMS_4(d, i + 4), SUMS_4(d, i + 8), SUMS_4(d, i + 12)
#define SUMS_32(d, i) SUMS_16(d, i), SUMS_16(d, i + 16)
#define SUMS_64(d, i) SUMS_32(d, i), SUMS_32(d, i + 32)
#define SUMS_128(d, i) SUMS_64(d, i), SUMS_64(d, i + 64)

#define NAMES_32 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, " \
  "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define NAMES_64 NAMES_32 ", " \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, " \
  "%49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define NAMES_128 NAMES_64 ", " \
  "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, " \
  "%81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, " \
  "%98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, " \
  "%113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"

// 64 rows by ITEM_N columns by 16 of the depth. The last two operands ask for transposes.
INLINE void multiply_block(float* sums, ulong a, ulong b) {
#if ITEM_N == 64
  asm volatile(HIDDEN "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {" NAMES_32
               "}, %32, %33, 1, 1, 1, %34, %35;" : SUMS_32(sums, 0)
#elif ITEM_N == 128
  asm volatile(HIDDEN "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" NAMES_64
               "}, %64, %65, 1, 1, 1, %66, %67;" : SUMS_64(sums, 0)
#else
  asm volatile(HIDDEN "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {" NAMES_128
               "}, %128, %129, 1, 1, 1, %130, %131;" : SUMS_128(sums, 0)
#endif
               : "l"(a), "l"(b), "n"(1 - a_ALONG_DEPTH), "n"(1 - b_ALONG_DEPTH)
               : "memory");
}

// wgmma reads local memory by another path, which has to be shown what was written.
#define PUBLISH_TILES() asm volatile(HIDDEN "fence.proxy.async.shared::cta;" ::: "memory")

INLINE void start_product(tile_sums* sums, local const uchar* a_tile, local const uchar* b_tile) {
  asm volatile(HIDDEN "wgmma.fence.sync.aligned;" ::: "memory");
  UNROLL for (int k = 0; k < TILE_K; k += 16) {
    UNROLL for (int i = 0; i < BLOCKS_DOWN; ++i) {
      multiply_block(sums->of[i], a_descriptor(a_tile, TEAM_ROW + 64 * i, k),
                     b_descriptor(b_tile, TEAM_COLUMN, k));
    }
  }
  asm volatile(HIDDEN "wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits for the step before this one.
INLINE void run_product(tile_sums* sums, local const uchar* a_tile, local const uchar* b_tile) {
  asm volatile(HIDDEN "wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

INLINE void await_products(tile_sums* sums) {
  asm volatile(HIDDEN "wgmma.wait_group.sync.aligned 0;" ::: "memory");
  // Keeps the compiler from reading a sum any earlier.
  EACH_SUM(i, j) asm volatile("" : "+f"(sums->of[i][j]));
}
)CL"
