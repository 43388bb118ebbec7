R"CL(
// What the kernels of products and convolutions share.

#define GLUE_TOKENS(a, b) a##b
#define GLUE(a, b) GLUE_TOKENS(a, b)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))

#define ROLLED _Pragma("unroll 1")

// A hint on a long `do` loop makes Mesa's compiler abort the process.
#if MAY_USE_PTX
#define ROLLED_DO ROLLED do
#else
#define ROLLED_DO do
#endif

// A compiler for a CPU makes one loop over a group's items, and long bodies only slow it down.
#if IS_GPU
#define UNROLL_ON_GPU UNROLL
#define UNROLL_SOME _Pragma("unroll 4")
#else
#define UNROLL_ON_GPU ROLLED
#define UNROLL_SOME ROLLED
#endif

// Sums are `real`.
#if REAL_BYTES == 8
typedef double real;
typedef double2 real2;
typedef double4 real4;
#else
typedef float real;
typedef float2 real2;
typedef float4 real4;
#endif

#define TO_REAL(stored) (sizeof(stored) == 2 ? (real)half_to_float(stored) : (real)(stored))

// For an index that is constant once loops are unrolled.
INLINE real component(real4 four, int index) {
  return index == 0 ? four.x : index == 1 ? four.y : index == 2 ? four.z : four.w;
}

// 0 <= index < extent, in one comparison.
INLINE bool is_within(offset_t index, offset_t extent) {
  return sizeof(offset_t) == 8 ? (ulong)index < (ulong)extent : (uint)index < (uint)extent;
}

// Unsigned, which makes division by a power of two a shift. The remainder tells the compiler its range.
#define ITEM ((uint)get_local_id(0) % GROUP_SIZE)

#define NEXT_STAGE(stage) ((stage) + 1 == STAGES ? 0 : (stage) + 1)

typedef struct {
  offset_t job;
  offset_t row;
  offset_t column;
} tile_place;

// A factor is seen as lines that run along the sum: the rows of a, and the columns of b.
typedef struct {
  offset_t origin;
  offset_t lines;
  offset_t line_stride;
  offset_t depth_stride;
} matrix;

// Files that describe one factor appear twice, with SIDE as a and as b.
#define OWN(name) GLUE(SIDE, _##name)
)CL"
