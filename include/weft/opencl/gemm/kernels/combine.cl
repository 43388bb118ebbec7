R"CL(
// Adds the parts of each tile, and stores the sums.

KERNEL {
  const offset_t index = GROUP_INDEX * GROUP_SIZE + LOCAL_INDEX;
  const offset_t tile = index / CELLS_PER_TILE;
  const uint cell = index % CELLS_PER_TILE;
  if (tile >= p.tiles) return;
  cell_sums total;
  add_parts(ARGS, tile, cell, 1, &total);

  const tile_place place = place_of(ARGS, tile);
  const job work = job_at(ARGS, place.job);
  store_cell(ARGS, &work, place, cell / CELLS_PER_ROUND, cell % CELLS_PER_ROUND, total);
}
)CL"
