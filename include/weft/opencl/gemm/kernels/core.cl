R"CL(
// The GEMM core: a group computes one tile of sums, TILE_K of the depth at a step. It is made of
//
//   a job            what is multiplied and where it goes   product_job, convolution_job
//   two sources      where a factor's elements are          matrix_source, window_source
//   the sums         which item holds which                 item_sums, double_sums, warp_sums
//
// and of a way to `accumulate`. That is unstaged, with a block_reader for each factor, or staged:
//
//   two tiles        how local memory holds a factor        plain_tile, swizzled_tile, halo_tile
//   two readers      which item moves which elements        tile_reader, halo_reader, bulk_reader
//   an inner product                                        fma, mma, wgmma

#define CELL_IN_EXCHANGE(slice, row, column) \
  (*(local cell_sums*)(exchange + EXCHANGE_INDEX(slice, row, column)))

INLINE cell_sums add_slices(local real* exchange, int slices, int row, int column) {
  cell_sums total = CELL_IN_EXCHANGE(0, row, column);
  UNROLL_ON_GPU for (int slice = 1; slice < slices; ++slice) {
    total += CELL_IN_EXCHANGE(slice, row, column);
  }
  return total;
}

// Stores an item's next BATCH cells with no branch between them, so that what their epilogues load
// arrives together. Says whether that was all there was to do.
INLINE bool store_batch(PARAMS, const job* work, tile_place place, int round, uint first,
                        local real* exchange, int slices) {
  offset_t at[BATCH][RESULT_RANK];
  cell_sums sums[BATCH];
  bool are_ordinary = true, are_outside = true;
  UNROLL for (int i = 0; i < BATCH; ++i) {
    // Counts are powers of two, so the cells lie at constant distances.
    const int further = row_of(i * GROUP_SIZE);
    const int column = column_of(first) + column_of(i * GROUP_SIZE);
    const bool is_inside = locate(ARGS, work, place.row + round * ROUND_ROWS + row_of(first),
                                  further, place.column + column, at[i]);
    sums[i] = add_slices(exchange, slices, row_of(first) + further, column);
    are_ordinary &= is_inside & !needs_redoing(sums[i]);
    are_outside &= !is_inside;
  }
  if (!are_ordinary) return are_outside;
  UNROLL for (int i = 0; i < BATCH; ++i) {
    const real lanes[] = LANES_OF(sums[i]);
    store(ARGS, at[i], LANES, lanes);
  }
  return true;
}

INLINE void store_cells(PARAMS, const job* work, tile_place place, int round, uint first,
                        local real* exchange, int slices) {
  if (BATCH > 1 && store_batch(ARGS, work, place, round, first, exchange, slices)) return;
  ROLLED for (int i = 0; i < BATCH; ++i) {
    const uint cell = first + i * GROUP_SIZE;
    store_cell(ARGS, work, place, round, cell,
               add_slices(exchange, slices, row_of(cell), column_of(cell)));
  }
}

#define EACH_ROUND ROLLED for (int round = 0; round < TILE_M / ROUND_ROWS; ++round)

// `first` is the first of the item's cells in a batch.
#define EACH_BATCH \
  ROLLED for (uint first = ITEM; first < CELLS_PER_ROUND; first += BATCH * GROUP_SIZE)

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
  const offset_t steps = (depth + TILE_K - 1) / TILE_K;
  const offset_t share = divide(steps + p.parts.value - 1, p.parts) * TILE_K;
  const offset_t begin = part * share, end = min(begin + share, depth);
#else
  const offset_t begin = 0, end = depth;
#endif

  tile_sums sums;
  clear(&sums);
  accumulate(ARGS, &sums, &work, place, begin, end, (local uchar*)block);

  local real* const exchange = (local real*)block;
  EACH_ROUND {
#if STAGES > 0 || ROUND_ROWS < TILE_M
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    spill(&sums, exchange, round * ROUND_ROWS);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_BATCH {
#if IS_SPLIT
      if (!MAY_BE_WHOLE || p.parts.value > 1) {
        UNROLL for (int i = 0; i < BATCH; ++i) {
          const uint cell = first + i * GROUP_SIZE;
          leave_part(ARGS, round * CELLS_PER_ROUND + cell,
                     add_slices(exchange, SLICES, row_of(cell), column_of(cell)));
        }
        continue;
      }
#endif
      store_cells(ARGS, &work, place, round, first, exchange, SLICES);
    }
  }

#if LAST_COMBINES
  if (p.parts.value == 1 || !arrives_last(ARGS, tile, (local uint*)block)) return;
  EACH_ROUND EACH_BATCH {
    cell_sums totals[BATCH];
    add_parts(ARGS, tile, round * CELLS_PER_ROUND + first, BATCH, totals);
    UNROLL for (int i = 0; i < BATCH; ++i) {
      const uint cell = first + i * GROUP_SIZE;
      CELL_IN_EXCHANGE(0, row_of(cell), column_of(cell)) = totals[i];
    }
    store_cells(ARGS, &work, place, round, first, exchange, 1);
  }
#endif
}
)CL"
