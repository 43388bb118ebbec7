R"CL(
// A factor's tile in local memory for fma.cl: `real` elements, with the lines adjacent. Chunks of
// four wait in registers while the step before them is multiplied.

#if OWN(BYTES) == 2
typedef ushort4 OWN(chunk);
#elif OWN(BYTES) == 4
typedef float4 OWN(chunk);
#else
typedef double4 OWN(chunk);
#endif

INLINE void OWN(fetch_chunk)(OWN(chunk)* held, global const OWN(type)* from, offset_t stride,
                             int count, local uchar* tile, int line, int k) {
  *held = 0;
#if OWN(PIECE) == CHUNK
  if (count > 0) *held = *(global const OWN(chunk)*)from;
#else
  if (count > 0) held->x = from[0];
  if (count > 1) held->y = from[stride];
  if (count > 2) held->z = from[2 * stride];
  if (count > 3) held->w = from[3 * stride];
#endif
}

INLINE void OWN(deposit_chunk)(const OWN(chunk)* held, local uchar* tile, int line, int k) {
  const real4 values = {TO_REAL(held->x), TO_REAL(held->y), TO_REAL(held->z), TO_REAL(held->w)};
  local real* to = (local real*)tile + k * OWN(PITCH) + line;
#if OWN(ALONG_DEPTH)
  to[0] = values.x;
  to[OWN(PITCH)] = values.y;
  to[2 * OWN(PITCH)] = values.z;
  to[3 * OWN(PITCH)] = values.w;
#else
  *(local real4*)to = values;
#endif
}

INLINE real4 OWN(four_lines)(local const uchar* tile, int line, int k) {
  return *(local const real4*)((local const real*)tile + k * OWN(PITCH) + line);
}
)CL"
