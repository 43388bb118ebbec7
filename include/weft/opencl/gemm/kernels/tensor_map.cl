R"CL(
// Fills in a tensor map, whose bits only the device knows. tensor_maps.hpp has the meaning.

#define SET(field, operands, ...) \
  asm volatile(HIDDEN "tensormap.replace.tile." field " [%0], " operands ";" \
               ::"l"(map), __VA_ARGS__ : "memory")
#define SET_CONSTANT(field, value) SET(field ".global.b1024.b32", "%1", "n"(value))
#define SET_ALONG(axis, extent, box)                                         \
  SET("global_dim.global.b1024.b32", #axis ", %1", "r"((uint)(extent)));     \
  SET("box_dim.global.b1024.b32", #axis ", %1", "r"((uint)(box)));           \
  SET("element_stride.global.b1024.b32", #axis ", %1", "r"(1))
// Counted from the second axis.
#define SET_STRIDE(axis, bytes) SET("global_stride.global.b1024.b64", #axis ", %1", "l"(bytes))

KERNEL {
  global const int* const map = maps + p.first_word;
  SET_CONSTANT("rank", 5 - 1);
  SET_CONSTANT("elemtype", 1);  // 16 bits
  if (p.box[0] == 16) SET_CONSTANT("swizzle_mode", 1);
  if (p.box[0] == 32) SET_CONSTANT("swizzle_mode", 2);
  if (p.box[0] == 64) SET_CONSTANT("swizzle_mode", 3);
  SET_ALONG(0, p.extents[0], p.box[0]);
  SET_ALONG(1, p.extents[1], p.box[1]);
  SET_ALONG(2, p.extents[2], p.box[2]);
  SET_ALONG(3, 1 << 30, 1);
  SET_ALONG(4, 1 << 30, 1);
  SET_STRIDE(0, 2L * p.pitch);
  SET_STRIDE(1, 2 * (p.extents[2] > 1 ? p.extents[1] : 1) * p.pitch);
  SET_STRIDE(2, 16L);
  SET_STRIDE(3, 1L << 34);
  asm volatile("fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
}
)CL"
