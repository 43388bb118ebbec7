R"CL(
// On tensor cores, a team of TEAM_WARPS warps owns ITEM_M x ITEM_N sums. SLICES sets of teams each
// cover the tile, and share out the depth.

#define TEAMS_DOWN (TILE_M / ITEM_M)
#define TEAMS_ACROSS (TILE_N / ITEM_N)
#define TEAM (ITEM / (32 * TEAM_WARPS))
#define TEAM_ROW (TEAM % TEAMS_DOWN * ITEM_M)
#define TEAM_COLUMN (TEAM / TEAMS_DOWN % TEAMS_ACROSS * ITEM_N)

INLINE int own_slice(void) {
  return TEAM / (TEAMS_DOWN * TEAMS_ACROSS) % SLICES;
}
)CL"
