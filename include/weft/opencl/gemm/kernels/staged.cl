R"CL(
// Sums over the depth through local memory, which is a ring of STAGES pairs of tiles. They are
// filled STEPS_AHEAD of their use.

#define A_TILE(stage) (memory + (stage) * (a_TILE_BYTES + b_TILE_BYTES))
#define B_TILE(stage) (A_TILE(stage) + a_TILE_BYTES)

// An empty depth takes one step too, of zeros. Were there a way around the loop, the assembler
// would make every wgmma wait for the one before it.
INLINE void accumulate(PARAMS, tile_sums* sums, const job* work, tile_place place, offset_t begin,
                       offset_t end, local uchar* memory) {
  a_reader a;
  b_reader b;
  a_open(ARGS, &a, work, place.row);
  b_open(ARGS, &b, work, place.column);

  ROLLED for (int stage = 0; stage < STEPS_AHEAD; ++stage) {
    const offset_t k = begin + stage * TILE_K;
    if (stage == 0 || k < end) {
      a_fetch(ARGS, &a, work, k, A_TILE(stage));
      b_fetch(ARGS, &b, work, k, B_TILE(stage));
      a_deposit(&a, A_TILE(stage));
      b_deposit(&b, B_TILE(stage));
    }
    CLOSE_BATCH();
  }

  int used = 0;
  int filled = STEPS_AHEAD % STAGES;
  offset_t k = begin;
  ROLLED_DO {
    const offset_t ahead = k + STEPS_AHEAD * TILE_K;
    // Loads into registers go before the barrier, which keeps compilers from putting them off.
    if (ahead < end) {
      if (!a_IS_COPIED) a_fetch(ARGS, &a, work, ahead, A_TILE(filled));
      if (!b_IS_COPIED) b_fetch(ARGS, &b, work, ahead, B_TILE(filled));
    }
    AWAIT_BATCHES_BUT(STEPS_AHEAD - 1);
#if defined(PUBLISH_TILES) && !(a_IS_BULK && b_IS_BULK)
    PUBLISH_TILES();
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
#if a_IS_BULK
    a_await(&a);
#endif
#if b_IS_BULK
    b_await(&b);
#endif
    // Copies start between the products, since the tensor cores would run dry during one burst.
    start_products(sums, A_TILE(used), B_TILE(used), 0, A_FETCHED_AT);
    if (ahead < end && a_IS_COPIED) a_fetch(ARGS, &a, work, ahead, A_TILE(filled));
    start_products(sums, A_TILE(used), B_TILE(used), A_FETCHED_AT, B_FETCHED_AT);
    if (ahead < end && b_IS_COPIED) b_fetch(ARGS, &b, work, ahead, B_TILE(filled));
    CLOSE_BATCH();
    run_product(sums, A_TILE(used), B_TILE(used));
#if STAGES == 1
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    // Past the end this is idle work, but a branch here lets compilers sink the product below it.
    a_deposit(&a, A_TILE(filled));
    b_deposit(&b, B_TILE(filled));
    used = NEXT_STAGE(used);
    filled = NEXT_STAGE(filled);
    k += TILE_K;
  } while (k < end);
  await_products(sums);
}
)CL"
