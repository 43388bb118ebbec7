R"CL(
// A factor's tile in local memory for fma.cl, of `real` elements. The lines are adjacent, unless
// the tile KEEPS_ORDER and global memory has them the other way.

enum {
  OWN(is_by_line) = KEEPS_ORDER && OWN(ALONG_DEPTH),
  OWN(is_transposed) = !KEEPS_ORDER && OWN(ALONG_DEPTH),
  OWN(IS_COPIED) = false,  // chunks wait in registers while a step is multiplied
};

// Each block of four lines starts in other banks than the one before it.
INLINE local real* OWN(element)(local const uchar* tile, uint line, uint k) {
  const uint index = OWN(is_by_line) ? line * TILE_K + line / 4 * 4 + k : k * OWN(PITCH) + line;
  return (local real*)tile + index;
}

INLINE void OWN(fetch_chunk)(OWN(chunk)* held, global const OWN(type)* from, offset_t stride,
                             int count, local uchar* tile, int line, int k) {
  *held = OWN(read_chunk)(from, stride, count, CHUNK);
}

INLINE void OWN(deposit_chunk)(const OWN(chunk)* held, local uchar* tile, int line, int k) {
  const real4 values = OWN(widened)(*held);
  if (OWN(is_transposed)) {
    UNROLL for (int i = 0; i < 4; ++i) *OWN(element)(tile, line, k + i) = component(values, i);
  } else {
    *(local real4*)OWN(element)(tile, line, k) = values;
  }
}

// At the depth k + further. In a tile that keeps order, k is a multiple of four.
INLINE real4 OWN(four_lines)(local const uchar* tile, int line, int k, int further) {
  if (!OWN(is_by_line)) return *(local const real4*)OWN(element)(tile, line, k + further);
  local const real4* lines = (local const real4*)OWN(element)(tile, line, k);
  return (real4)(component(lines[0], further), component(lines[TILE_K / 4], further),
                 component(lines[TILE_K / 2], further), component(lines[3 * TILE_K / 4], further));
}
)CL"
