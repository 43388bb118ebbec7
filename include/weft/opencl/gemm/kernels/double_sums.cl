R"CL(
// Sums in the tensor cores for double, which on compute capability 9.0 are as fast as the float
// units. They share operands within a warp, so nothing is read twice, and that is what limits small
// float products. Floats are widened exactly, so the sums are if anything more accurate.
//
// The lanes of a warp form eight quads. A quad reads one block of lines from each factor, and its
// four lanes take neighbouring depths.

#define a_BLOCKS 1
#define b_BLOCKS 1
#define a_WIDTH (ITEM_M / 8)
#define b_WIDTH (ITEM_N / 8)
#define SLICE_DEPTH 16
#define QUAD (ITEM % 32 / 4)
#define LANE_IN_QUAD (ITEM % 4)

// The rows that the lane reads, by the columns that two quads read.
typedef struct {
  double of[a_WIDTH][2 * b_WIDTH];
} tile_sums;

INLINE int own_depth_in_slice(void) {
  return 4 * LANE_IN_QUAD;
}

INLINE int a_own_line(int block) {
  return TEAM_ROW + QUAD * a_WIDTH;
}

INLINE int b_own_line(int block) {
  return TEAM_COLUMN + QUAD * b_WIDTH;
}

INLINE void clear(tile_sums* sums) {
  UNROLL for (int i = 0; i < a_WIDTH; ++i) {
    UNROLL for (int j = 0; j < 2 * b_WIDTH; ++j) sums->of[i][j] = 0;
  }
}

// Adds the outer products at the four depths of a quad.
INLINE void add_outer_product(tile_sums* sums, const real4* a, const real4* b) {
  UNROLL for (int i = 0; i < a_WIDTH; i += 2) {
    UNROLL for (int j = 0; j < b_WIDTH; ++j) {
      asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
                   "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                   : "+d"(sums->of[i][j]), "+d"(sums->of[i][b_WIDTH + j]),
                     "+d"(sums->of[i + 1][j]), "+d"(sums->of[i + 1][b_WIDTH + j])
                   : "d"((double)component(*a, i)), "d"((double)component(*a, i + 1)),
                     "d"((double)component(*b, j)));
    }
  }
}

// Writes the sums of ROUND_ROWS rows to the exchange.
INLINE void spill(const tile_sums* sums, local real* exchange, int first_row) {
  UNROLL for (int i = 0; i < a_WIDTH; ++i) {
    const int row = a_own_line(0) + i - first_row;
    if (ROUND_ROWS < TILE_M && !is_within(row, ROUND_ROWS)) continue;
    const int column = TEAM_COLUMN + LANE_IN_QUAD * 2 * b_WIDTH;
    local real* to = exchange + EXCHANGE_INDEX(own_slice(), row, column);
    const double* of = sums->of[i];
#if b_WIDTH == 1
    put_two(to, (real2)((real)of[0], (real)of[1]));
#else
    UNROLL for (int j = 0; j < 2 * b_WIDTH; j += 4) {
      put_four(to + j, (real4)((real)of[j], (real)of[j + 1], (real)of[j + 2], (real)of[j + 3]));
    }
#endif
  }
}
)CL"
