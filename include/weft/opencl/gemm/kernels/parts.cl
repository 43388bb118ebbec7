R"CL(
// Where several groups share the depth of a tile, each leaves its part of the sums in `partial`.

INLINE void leave_part(PARAMS, uint cell, cell_sums sums) {
  ((global cell_sums*)partial)[GROUP_INDEX * CELLS_PER_TILE + cell] = sums;
}

// The totals of so many cells, GROUP_SIZE apart. The order of the parts is fixed.
INLINE void add_parts(PARAMS, offset_t tile, uint first, int count, cell_sums* totals) {
  global const cell_sums* cells =
      (global const cell_sums*)partial + tile * p.parts.value * CELLS_PER_TILE + first;
  UNROLL for (int i = 0; i < count; ++i) totals[i] = 0;
  UNROLL_SOME for (offset_t part = 0; part < p.parts.value; ++part, cells += CELLS_PER_TILE) {
    UNROLL for (int i = 0; i < count; ++i) totals[i] += cells[i * GROUP_SIZE];
  }
}

#if LAST_COMBINES
// Whether the tile's other groups have all left their parts. The count ends at 0 again. OpenCL C
// cannot order one group's writes before another's reads, but PTX can.
INLINE bool arrives_last(PARAMS, offset_t tile, local uint* earlier) {
  const uint others = p.parts.value - 1;
  asm volatile("" ::"l"(partial) : "memory");
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (ITEM == 0) {
    asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(*earlier)
                 : "l"(arrivals + tile), "r"(others)
                 : "memory");
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const bool is_last = *earlier == others;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  asm volatile("" ::"l"(partial) : "memory");
  return is_last;
}
#endif
)CL"
