R"CL(
// The portable inner product. An item owns ITEM_M x ITEM_N sums, in blocks of 4 x 4 that are
// spread over the tile. SLICES sets of items each cover the tile, and take every SLICES-th k.

#define ITEMS_DOWN (TILE_M / ITEM_M)
#define ITEMS_ACROSS (TILE_N / ITEM_N)
#define STEPS_AHEAD 1

typedef struct {
  real4 of[ITEM_M][ITEM_N / 4];
} tile_sums;

// Four neighbouring items form a square, so that they read the least from local memory.
enum {
  square = ITEMS_DOWN > 1 && ITEMS_ACROSS > 1 ? 2 : 1,
  squares_across = ITEMS_ACROSS / square,
};

INLINE int own_slice(void) {
  return ITEM / (ITEMS_DOWN * ITEMS_ACROSS) % SLICES;
}

INLINE int own_row(int block) {
  const int down = ITEM / (square * ITEMS_ACROSS) * square + ITEM / square % square;
  return 4 * (down % ITEMS_DOWN + block * ITEMS_DOWN);
}

INLINE int own_column(int block) {
  const int across = ITEM / (square * square) % squares_across * square + ITEM % square;
  return 4 * (across + block * ITEMS_ACROSS);
}

INLINE void clear(tile_sums* sums) {
  UNROLL for (int i = 0; i < ITEM_M; ++i) {
    UNROLL for (int j = 0; j < ITEM_N / 4; ++j) sums->of[i][j] = 0;
  }
}

// Nothing here runs in the background.
INLINE void close_fetches(void) {}
INLINE void await_fetches(void) {}
INLINE void start_product(tile_sums* sums, local const uchar* a_tile, local const uchar* b_tile) {}
INLINE void await_products(tile_sums* sums) {}

INLINE void run_product(tile_sums* sums, local const uchar* a_tile, local const uchar* b_tile) {
  UNROLL_ON_GPU for (int first = 0; first < TILE_K; first += SLICES) {
    const int k = first + own_slice();
    real4 a[ITEM_M / 4], b[ITEM_N / 4];
    UNROLL for (int i = 0; i < ITEM_M / 4; ++i) a[i] = a_four_lines(a_tile, own_row(i), k);
    UNROLL for (int j = 0; j < ITEM_N / 4; ++j) b[j] = b_four_lines(b_tile, own_column(j), k);
    UNROLL for (int i = 0; i < ITEM_M; ++i) {
      const real4 four = a[i / 4];
      const real4 factor = i % 4 == 0 ? four.x : i % 4 == 1 ? four.y : i % 4 == 2 ? four.z : four.w;
      UNROLL for (int j = 0; j < ITEM_N / 4; ++j) sums->of[i][j] = fma(factor, b[j], sums->of[i][j]);
    }
  }
}

// Writes the sums of ROUND_ROWS rows to the exchange.
INLINE void spill(const tile_sums* sums, local real* exchange, int first_row) {
  UNROLL for (int i = 0; i < ITEM_M; ++i) {
    const int row = own_row(i / 4) + i % 4 - first_row;
    if (ROUND_ROWS < TILE_M && !is_within(row, ROUND_ROWS)) continue;
    UNROLL for (int j = 0; j < ITEM_N / 4; ++j) {
      local real* to = exchange + EXCHANGE_INDEX(own_slice(), row, own_column(j));
      const real4 four = sums->of[i][j];
#if EXCHANGE_PITCH % 4 == 0
      *(local real4*)to = four;
#else
      to[0] = four.x, to[1] = four.y, to[2] = four.z, to[3] = four.w;
#endif
    }
  }
}
)CL"
