R"CL(
// Combines values pairwise and in a fixed order: within an item, and within a team.

// As in weft::detail::reducer.
enum { SUM, SUM_SQUARE, PRODUCT, MIN, MAX };

#if IS_FLOATING
typedef value_t wrapping_t;
#define HIGHEST INFINITY
#define LOWEST (-INFINITY)
#else
typedef ulong wrapping_t;
#define HIGHEST (sizeof(value_t) == 8 ? LONG_MAX : INT_MAX)
#define LOWEST (-HIGHEST - 1)
#endif

INLINE value_t identity_of(int how) {
  return how == MIN ? HIGHEST : how == MAX ? LOWEST : how == PRODUCT ? 1 : 0;
}

INLINE value_t combine(int how, value_t a, value_t b) {
  if (how == MIN) return a < b || a != a ? a : b;
  if (how == MAX) return a > b || a != a ? a : b;
  if (how == PRODUCT) return (wrapping_t)a * (wrapping_t)b;
  return (wrapping_t)a + (wrapping_t)b;
}

// Adds a batch to the totals of its lines.
INLINE void fold_batch(int how, const value_t* batch, value_t* totals) {
  value_t terms[BATCH * LANES];
  UNROLL for (int i = 0; i < BATCH * LANES; ++i) {
    terms[i] = how == SUM_SQUARE ? combine(PRODUCT, batch[i], batch[i]) : batch[i];
  }
  // A balanced tree: term i joins the one whose number is i without its lowest set bit.
  UNROLL for (int i = BATCH * LANES / LINES - 1; i > 0; --i) {
    UNROLL for (int line = 0; line < LINES; ++line) {
      const int parent = (i & (i - 1)) * LINES + line;
      terms[parent] = combine(how, terms[parent], terms[i * LINES + line]);
    }
  }
  UNROLL for (int line = 0; line < LINES; ++line) {
    totals[line] = combine(how, totals[line], terms[line]);
  }
}

// Leaves the team's totals with its first member. `shared` holds GROUP_SIZE * LINES values.
INLINE void fold_team(PARAMS, int how, const seat* me, value_t* totals, local value_t* shared) {
  for (int takers = p.team / 2; takers > 0; takers /= 2) {
    if (me->member >= takers && me->member < 2 * takers) {
      UNROLL for (int i = 0; i < LINES; ++i) shared[i * GROUP_SIZE + LOCAL_INDEX] = totals[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me->member < takers) {
      const int giver = LOCAL_INDEX + takers * me->member_spacing;
      UNROLL for (int i = 0; i < LINES; ++i) {
        totals[i] = combine(how, totals[i], shared[i * GROUP_SIZE + giver]);
      }
    }
  }
}
)CL"
