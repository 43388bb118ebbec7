R"CL(
// A chunk for all but the half tensor cores: four elements in registers, as memory holds them.

#if OWN(BYTES) == 2
typedef ushort4 OWN(chunk);
typedef ushort2 OWN(pair);
#elif OWN(BYTES) == 4
typedef float4 OWN(chunk);
typedef float2 OWN(pair);
#else
typedef double4 OWN(chunk);
typedef double2 OWN(pair);
#endif

// Only the first `width` elements are wanted, which is a constant: 1, 2 or 4.
INLINE OWN(chunk) OWN(read_chunk)(global const OWN(type)* from, long stride, int count, int width) {
  OWN(chunk) chunk = 0;
  if (OWN(PIECE) == CHUNK && width == 4) {
    if (count > 0) chunk = *(global const OWN(chunk)*)from;
  } else if (OWN(PIECE) == CHUNK && width == 2) {
    if (count > 0) chunk.lo = *(global const OWN(pair)*)from;
  } else if (count >= width) {
    // One test for a whole chunk lets its elements share their address arithmetic.
    chunk.x = from[0];
    if (width > 1) chunk.y = from[stride];
    if (width > 2) chunk.z = from[2 * stride], chunk.w = from[3 * stride];
  } else if (OWN(IS_RAGGED) && count > 0) {
    chunk.x = from[0];
    if (count > 1) chunk.y = from[stride];
    if (count > 2) chunk.z = from[2 * stride];
  }
  return chunk;
}

INLINE real4 OWN(widened)(OWN(chunk) chunk) {
  return (real4)(TO_REAL(chunk.x), TO_REAL(chunk.y), TO_REAL(chunk.z), TO_REAL(chunk.w));
}
)CL"
