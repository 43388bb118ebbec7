R"CL(
// Has the copy engine fill a swizzled_tile, a panel at a time, and with zeros outside the factor.
// One item asks for that. All wait at an mbarrier for each stage, which counts the bytes.

enum { OWN(IS_COPIED) = true };

typedef struct {
  global int* map;
  ulong distance;  // of the factor from the map, modulo 2^64
  int first_line;
  uint mbarriers;
  int filled, used;  // the next stages
  int laps;          // of the ring
} OWN(reader);

INLINE void OWN(open)(PARAMS, OWN(reader)* reader, const job* work, offset_t first_line) {
  global int* const map = tensor_maps + OWN(MAP) * 32;
  const OWN(reader) made = {map, (ulong)(OWN(data) + work->SIDE.origin) - (ulong)map, first_line};
  *reader = made;
  asm volatile("{ .shared .align 8 .b64 stages[%1]; mov.u32 %0, stages; }"
               : "=r"(reader->mbarriers)
               : "n"(STAGES));
  if (LOCAL_INDEX != 0) return;
  UNROLL for (int stage = 0; stage < STAGES; ++stage) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(reader->mbarriers + 8 * stage)
                 : "memory");
  }
  PUBLISH_TILES();
  // At first it has no address, and later the driver may move it. Groups that race here agree.
  if (*(volatile global ulong*)map != (ulong)map) {
    asm volatile(HIDDEN "tensormap.replace.tile.global_address.global.b1024.b64 [%0], %0;\n"
                 "fence.proxy.tensormap::generic.release.gpu;" ::"l"(map) : "memory");
  }
  asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
}

INLINE void OWN(copy_box)(const OWN(reader)* reader, local uchar* to, int along, int row) {
  const uint near = reader->distance / 16 % (1 << 30), far = reader->distance >> 34;
  asm volatile("cp.async.bulk.tensor.5d.shared::cluster.global.mbarrier::complete_tx::bytes"
               " [%0], [%1, {%2, %3, 0, %4, %5}], [%6];" ::"r"(LOCAL_ADDRESS(to)),
               "l"(reader->map), "r"(along), "r"(row), "r"(near), "r"(far),
               "r"(reader->mbarriers + 8 * reader->filled)
               : "memory");
}

INLINE void OWN(fetch)(PARAMS, OWN(reader)* reader, const job* work, offset_t first_k,
                       local uchar* tile) {
  if (LOCAL_INDEX == 0) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(
                     reader->mbarriers + 8 * reader->filled),
                 "n"(OWN(TILE_BYTES))
                 : "memory");
    UNROLL for (int along = 0; along < OWN(row_length); along += OWN(panel_width)) {
      local uchar* const panel = tile + along / OWN(panel_width) * OWN(panel_bytes);
#if OWN(ALONG_DEPTH)
      OWN(copy_box)(reader, panel, first_k + along, reader->first_line);
#elif defined(HALO_TAPS)
      UNROLL for (int k = 0; k < TILE_K; k += 16 * HALO_TAPS) {
        OWN(copy_box)(reader, panel + k * OWN(row_bytes), reader->first_line + along,
                      (first_k + k) / HALO_TAPS);
      }
#else
      OWN(copy_box)(reader, panel, reader->first_line + along, first_k);
#endif
    }
  }
  reader->filled = NEXT_STAGE(reader->filled);
}

INLINE void OWN(await)(OWN(reader)* reader) {
  asm volatile("{ .reg .pred is_full; again: "
               "mbarrier.try_wait.parity.shared::cta.b64 is_full, [%0], %1; "
               "@!is_full bra again; }"
               :
               : "r"(reader->mbarriers + 8 * reader->used), "r"(reader->laps & 1)
               : "memory");
  reader->used = NEXT_STAGE(reader->used);
  reader->laps += reader->used == 0;
}

INLINE void OWN(deposit)(const OWN(reader)* reader, local uchar* tile) {}
)CL"
