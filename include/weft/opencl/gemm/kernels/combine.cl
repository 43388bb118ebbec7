R"CL(
// Where several groups shared the depth of a tile: adds their parts in order, and stores the sums.

KERNEL {
  const offset_t index = GROUP_INDEX * GROUP_SIZE + LOCAL_INDEX;
  const offset_t tile = index / CELLS_PER_TILE;
  const uint cell = index % CELLS_PER_TILE;
  if (tile >= p.tiles) return;
  global const cell_sums* parts =
      (global const cell_sums*)partial + tile * p.parts * CELLS_PER_TILE + cell;
  cell_sums total = parts[0];
  UNROLL_SOME for (offset_t part = 1; part < p.parts; ++part) total += parts[part * CELLS_PER_TILE];

  const tile_place place = place_of(ARGS, tile);
  const job work = job_at(ARGS, place.job);
  store_cell(ARGS, &work, place, cell / CELLS_PER_ROUND, cell % CELLS_PER_ROUND, total);
}
)CL"
