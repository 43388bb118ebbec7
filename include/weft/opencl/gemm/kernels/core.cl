R"CL(
// The GEMM core: a group computes one tile of sums, TILE_K of the depth at a step. It is made of
//
//   a job            what is multiplied and where it goes   product_job, convolution_job
//   two sources      where a factor's elements are          matrix_source, window_source
//   two tiles        how local memory holds them            plain_tile, swizzled_tile
//   two readers      which item moves which                 reader
//   an inner product                                        fma, mma, wgmma
//
// Local memory is a ring of STAGES pairs of tiles, filled STEPS_AHEAD of their use.

#define A_TILE(stage) (memory + (stage) * (a_TILE_BYTES + b_TILE_BYTES))
#define B_TILE(stage) (A_TILE(stage) + a_TILE_BYTES)

INLINE int next_stage(int stage) {
  return stage + 1 == STAGES ? 0 : stage + 1;
}

INLINE void accumulate(PARAMS, tile_sums* sums, const job* work, tile_place place, offset_t begin,
                       offset_t end, local uchar* memory) {
  a_reader a;
  b_reader b;
  a_open(ARGS, &a, work, place.row);
  b_open(ARGS, &b, work, place.column);

  _Pragma("unroll 1") for (int stage = 0; stage < STEPS_AHEAD; ++stage) {
    const offset_t k = begin + stage * TILE_K;
    if (k < end) {
      a_fetch(ARGS, &a, work, k, A_TILE(stage));
      b_fetch(ARGS, &b, work, k, B_TILE(stage));
      a_deposit(&a, A_TILE(stage));
      b_deposit(&b, B_TILE(stage));
    }
    close_fetches();
  }

  int used = 0;
  int filled = STEPS_AHEAD % STAGES;
  _Pragma("unroll 1") for (offset_t k = begin; k < end; k += TILE_K) {
    const offset_t ahead = k + STEPS_AHEAD * TILE_K;
    await_fetches();
    barrier(CLK_LOCAL_MEM_FENCE);
    start_product(sums, A_TILE(used), B_TILE(used));
    if (ahead < end) {
      a_fetch(ARGS, &a, work, ahead, A_TILE(filled));
      b_fetch(ARGS, &b, work, ahead, B_TILE(filled));
    }
    close_fetches();
    run_product(sums, A_TILE(used), B_TILE(used));
#if STAGES == 1
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    if (ahead < end) {
      a_deposit(&a, A_TILE(filled));
      b_deposit(&b, B_TILE(filled));
    }
    used = next_stage(used);
    filled = next_stage(filled);
  }
  await_products(sums);
}

INLINE cell_sums add_slices(local const real* exchange, int row, int column) {
  cell_sums total = *(local const cell_sums*)(exchange + EXCHANGE_INDEX(0, row, column));
  UNROLL_ON_GPU for (int slice = 1; slice < SLICES; ++slice) {
    total += *(local const cell_sums*)(exchange + EXCHANGE_INDEX(slice, row, column));
  }
  return total;
}

KERNEL {
  local real4 block[LOCAL_BYTES / sizeof(real4)] __attribute__((aligned(LOCAL_ALIGNMENT)));
#if MAY_USE_PTX
  asm volatile("// .minnctapersm %0" ::"n"(RESIDENT_GROUPS));  // for ptx_edits.hpp
#endif
  offset_t tile = GROUP_INDEX;
#if IS_SPLIT
  const offset_t part = peel(&tile, p.parts);
#endif
  const tile_place place = place_of(ARGS, tile);
  const job work = job_at(ARGS, place.job);
  // A job may be narrower than the widest of its launch.
  const offset_t depth = place.column < work.b.lines ? work.depth : 0;
#if IS_SPLIT
  const offset_t share = divide((depth + TILE_K - 1) / TILE_K + p.parts.value - 1, p.parts) * TILE_K;
  const offset_t begin = part * share, end = min(begin + share, depth);
#else
  const offset_t begin = 0, end = depth;
#endif

  tile_sums sums;
  clear(&sums);
  accumulate(ARGS, &sums, &work, place, begin, end, (local uchar*)block);

  _Pragma("unroll 1") for (int round = 0; round < TILE_M / ROUND_ROWS; ++round) {
    barrier(CLK_LOCAL_MEM_FENCE);
    spill(&sums, (local real*)block, round * ROUND_ROWS);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL_SOME for (int first = 0; first < CELLS_PER_ROUND; first += GROUP_SIZE) {
      const uint cell = first + ITEM;
      if (CELLS_PER_ROUND < GROUP_SIZE && cell >= CELLS_PER_ROUND) continue;
      const cell_sums values = add_slices((local const real*)block, row_of(cell), column_of(cell));
#if IS_SPLIT
      ((global cell_sums*)partial)[GROUP_INDEX * CELLS_PER_TILE + round * CELLS_PER_ROUND + cell] =
          values;
#else
      store_cell(ARGS, &work, place, round, cell, values);
#endif
    }
  }
}
)CL"
