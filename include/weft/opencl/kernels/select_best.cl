R"CL(
// Picks the p.count best of each part of each list. In every round each member of a team offers
// the best that it has left. It looks through its share again only after SHORTLIST wins.

typedef struct {
  value_t value;
  offset_t position;  // negative for none
} candidate;

INLINE bool comes_first(candidate a, candidate b) {
  if (a.position < 0 || b.position < 0) return b.position < 0;
  return beats(a.value, b.value) || (!beats(b.value, a.value) && a.position < b.position);
}

// `next` lies later in the list than any that is there.
INLINE void enter(candidate* shortlist, candidate next) {
  bool is_placed = false;
  UNROLL for (int i = 0; i < SHORTLIST; ++i) {
    const candidate held = shortlist[i];
    is_placed = is_placed || held.position < 0 || beats(next.value, held.value);
    if (is_placed) shortlist[i] = next, next = held;
  }
}

// The item's best candidates among those that rank behind `taken`, if that is one.
INLINE void draw_up(PARAMS, seat* me, candidate taken, candidate* shortlist) {
  UNROLL for (int i = 0; i < SHORTLIST; ++i) shortlist[i].value = 0, shortlist[i].position = -1;
  for (offset_t first = me->first; first < me->end; first += BATCH * p.team) {
    value_t batch[BATCH];
    load_batch(ARGS, me, first, 0, batch);
    UNROLL for (int step = 0; step < BATCH; ++step) {
      const candidate next = {batch[step], first + step * p.team};
      const bool is_left = taken.position < 0 || comes_first(taken, next);
      if (next.position < me->end && is_left) enter(shortlist, next);
    }
  }
}

KERNEL {
  local candidate offers[GROUP_SIZE];
  seat me = take_seat(ARGS);
  const int leader = LOCAL_INDEX - me.member * me.member_spacing;
  candidate taken = {0, -1};
  candidate shortlist[SHORTLIST];
  int listed = 0;

  for (offset_t rank = 0; rank < (SHORTLIST == 1 ? 1 : p.count); ++rank) {
    if (listed == 0) draw_up(ARGS, &me, taken, shortlist), listed = SHORTLIST;
    offers[LOCAL_INDEX] = shortlist[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int takers = p.team / 2; takers > 0; takers /= 2) {
      if (me.member < takers) {
        const candidate other = offers[LOCAL_INDEX + takers * me.member_spacing];
        if (comes_first(other, offers[LOCAL_INDEX])) offers[LOCAL_INDEX] = other;
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (shortlist[0].position >= 0 && shortlist[0].position == offers[leader].position) {
      taken = shortlist[0];
      UNROLL for (int i = 1; i < SHORTLIST; ++i) shortlist[i - 1] = shortlist[i];
      --listed;
      if (me.has_work) promote(ARGS, me.at, taken.value, taken.position, me.part * p.count + rank);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
)CL"
