R"CL(
// What mma.cl and wgmma.cl share. A team of TEAM_WARPS warps owns ITEM_M x ITEM_N sums. Each warp
// holds blocks of 16 x 8 of them, and each of its lanes two pairs of a block, eight rows apart.

#define BLOCKS_DOWN (ITEM_M / (16 * TEAM_WARPS))
#define TEAMS_DOWN (TILE_M / ITEM_M)
#define TEAMS_ACROSS (TILE_N / ITEM_N)
#define TEAM (ITEM / (32 * TEAM_WARPS))
#define TEAM_ROW (TEAM % TEAMS_DOWN * ITEM_M)
#define TEAM_COLUMN (TEAM / TEAMS_DOWN % TEAMS_ACROSS * ITEM_N)
#define TEAM_SLICE (TEAM / (TEAMS_DOWN * TEAMS_ACROSS) % SLICES)

typedef struct {
  float of[BLOCKS_DOWN][ITEM_N / 2];
} tile_sums;

#define EACH_SUM(i, j) \
  UNROLL for (int i = 0; i < BLOCKS_DOWN; ++i) UNROLL for (int j = 0; j < ITEM_N / 2; ++j)

INLINE void clear(tile_sums* sums) {
  EACH_SUM(i, j) sums->of[i][j] = 0;
}

INLINE void close_fetches(void) {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

// Writes the sums of ROUND_ROWS rows to the exchange.
INLINE void spill(const tile_sums* sums, local float* exchange, int first_row) {
  const int warp = ITEM / 32 % TEAM_WARPS, lane = ITEM % 32;
  UNROLL for (int i = 0; i < BLOCKS_DOWN; ++i) {
    const int row = TEAM_ROW + (i * TEAM_WARPS + warp) * 16 + lane / 4 - first_row;
    UNROLL for (int down = 0; down < 2; ++down) {
      if (ROUND_ROWS < TILE_M && !is_within(row + 8 * down, ROUND_ROWS)) continue;
      UNROLL for (int j = 0; j < ITEM_N / 8; ++j) {
        const int column = TEAM_COLUMN + 8 * j + lane % 4 * 2;
        local float* to = exchange + EXCHANGE_INDEX(TEAM_SLICE, row + 8 * down, column);
        const float* pair = &sums->of[i][4 * j + 2 * down];
#if EXCHANGE_PITCH % 2 == 0
        *(local float2*)to = (float2)(pair[0], pair[1]);
#else
        to[0] = pair[0], to[1] = pair[1];
#endif
      }
    }
  }
}
)CL"
