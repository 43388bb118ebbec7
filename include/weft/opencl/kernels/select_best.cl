R"CL(
// Picks the p.count best of each part of each list. In every round each member of a team offers
// the best that it has left, and only the winner has to look through its share again.

typedef struct {
  value_t value;
  offset_t position;  // negative for none
} candidate;

INLINE bool comes_first(candidate a, candidate b) {
  if (a.position < 0 || b.position < 0) return b.position < 0;
  return beats(a.value, b.value) || (!beats(b.value, a.value) && a.position < b.position);
}

// The item's best candidate among those that rank behind `taken`, if that is one.
INLINE candidate best_after(PARAMS, seat* me, candidate taken) {
  candidate best = {0, -1};
  for (offset_t first = me->first; first < me->end; first += BATCH * p.team) {
    value_t batch[BATCH];
    load_batch(ARGS, me, first, 0, batch);
    UNROLL for (int step = 0; step < BATCH; ++step) {
      const candidate next = {batch[step], first + step * p.team};
      const bool is_left = taken.position < 0 || comes_first(taken, next);
      const bool is_better = best.position < 0 || beats(next.value, best.value);
      if (next.position < me->end && is_left && is_better) best = next;
    }
  }
  return best;
}

KERNEL {
  local candidate offers[GROUP_SIZE];
  seat me = take_seat(ARGS);
  const int leader = LOCAL_INDEX - me.member * me.member_spacing;
  candidate mine = {0, -1};
  bool must_look = true;

  for (offset_t rank = 0; rank < p.count; ++rank) {
    if (must_look) mine = best_after(ARGS, &me, mine);
    offers[LOCAL_INDEX] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int takers = p.team / 2; takers > 0; takers /= 2) {
      if (me.member < takers) {
        const candidate other = offers[LOCAL_INDEX + takers * me.member_spacing];
        if (comes_first(other, offers[LOCAL_INDEX])) offers[LOCAL_INDEX] = other;
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    must_look = mine.position >= 0 && mine.position == offers[leader].position;
    if (must_look && me.has_work) {
      promote(ARGS, me.at, mine.value, mine.position, me.part * p.count + rank);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
)CL"
