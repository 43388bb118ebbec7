R"CL(
// An item computes ROUNDS chunks of LANES elements, and then stores them, so that all its loads
// are in flight together.

#define LAST (store_rank - 1)

// An item's chunks are first, first + step, ..., as far as they are under p.chunks.
typedef struct {
  offset_t first;
  offset_t step;
  offset_t at[store_rank];
} route;

#if IS_TILED
// Some operand runs along the second last axis. A group takes a patch of both axes in each round,
// so that it uses all of each cache line that it touches, in either order.
INLINE route route_of_item(PARAMS) {
  route mine;
  locate(ARGS, GROUP_INDEX, mine.at);
  offset_t row = LOCAL_INDEX;
  const offset_t column = peel(&row, p.patch_width);
  mine.at[LAST - 1] = mine.at[LAST - 1] * p.patch_height + row;
  mine.step = p.patch_width.value;
  mine.first = mine.at[LAST - 1] < p.rows ? mine.at[LAST] * ROUNDS * mine.step + column : p.chunks;
  return mine;
}
#else
INLINE route route_of_item(PARAMS) {
  route mine;
  mine.step = GROUP_SIZE;
  mine.first = GROUP_INDEX * ROUNDS * GROUP_SIZE + LOCAL_INDEX;
  return mine;
}
#endif

// Returns how many lanes the chunk has.
INLINE offset_t go_to(PARAMS, offset_t chunk, offset_t* at) {
  if (IS_TILED) {
    at[LAST] = chunk;
  } else {
    locate(ARGS, chunk, at);
  }
  at[LAST] *= LANES;
  return IS_RAGGED ? p.columns - at[LAST] : LANES;
}

KERNEL {
  route mine = route_of_item(ARGS);
  if (mine.first >= p.chunks) return;

  compute_t values[ROUNDS][LANES];
  UNROLL for (int turn = 0; turn < ROUNDS; ++turn) {
    // Past the end, the first chunk is computed again: a branch would hold up the later loads.
    const offset_t chunk = mine.first + turn * mine.step;
    const offset_t count = go_to(ARGS, chunk < p.chunks ? chunk : mine.first, mine.at);
    compute(ARGS, mine.at, count, values[turn]);
  }
  UNROLL for (int turn = 0; turn < ROUNDS; ++turn) {
    const offset_t chunk = mine.first + turn * mine.step;
    const offset_t count = go_to(ARGS, chunk < p.chunks ? chunk : mine.first, mine.at);
    if (chunk < p.chunks) store(ARGS, mine.at, count, values[turn]);
  }
}
)CL"
