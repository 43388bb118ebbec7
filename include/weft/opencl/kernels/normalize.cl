R"CL(
// l2_normalize and softmax. An item sums its batches from the last to the first, which then stays
// in registers. So a line that its team holds in one batch is read once, and the other batches of
// a longer one are read again while they are likeliest to be in a cache.

#if IS_SOFTMAX
#define FILLER LOWEST

// As fold_team, but every member gets the totals.
INLINE void share_totals(PARAMS, int how, const seat* me, value_t* totals, local value_t* shared) {
  fold_team(ARGS, how, me, totals, shared);
  const int leader = LOCAL_INDEX - me->member * me->member_spacing;
  if (me->member == 0) {
    UNROLL for (int i = 0; i < LINES; ++i) shared[i * GROUP_SIZE + leader] = totals[i];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (int i = 0; i < LINES; ++i) totals[i] = shared[i * GROUP_SIZE + leader];
}

// What an item knows of its lines.
typedef struct {
  value_t total[LINES];
  value_t peak[LINES];  // the highest value so far, to which `total` is relative
} summary;

typedef struct {
  value_t of[GROUP_SIZE * LINES];
} team_memory;

INLINE void start(PARAMS, summary* mine) {
  UNROLL for (int i = 0; i < LINES; ++i) {
    mine->total[i] = 0;
    // Finite, so that a stretch of -inf gives zeros and not NaN.
    mine->peak[i] = nextafter((value_t)LOWEST, (value_t)0);
  }
}

INLINE void to_terms(const summary* mine, value_t* batch) {
  UNROLL for (int i = 0; i < BATCH * LANES; ++i) batch[i] = exp(batch[i] - mine->peak[i % LINES]);
}

INLINE void take_in(summary* mine, value_t* batch) {
  const summary before = *mine;
  UNROLL for (int i = 0; i < BATCH * LANES; ++i) {
    mine->peak[i % LINES] = fmax(mine->peak[i % LINES], batch[i]);
  }
  if (!IS_HELD) {
    UNROLL for (int i = 0; i < LINES; ++i) mine->total[i] *= exp(before.peak[i] - mine->peak[i]);
  }
  to_terms(mine, batch);
  fold_batch(SUM, batch, mine->total);
}

INLINE void find_scales(PARAMS, const seat* me, summary* mine, value_t* scales,
                        local team_memory* shared) {
  summary team = *mine;
  share_totals(ARGS, MAX, me, team.peak, shared->of);
  UNROLL for (int i = 0; i < LINES; ++i) {
    scales[i] = exp(mine->peak[i] - team.peak[i]);
    team.total[i] *= scales[i];
  }
  share_totals(ARGS, SUM, me, team.total, shared->of);
  UNROLL for (int i = 0; i < LINES; ++i) scales[i] /= team.total[i];
}

INLINE value_t normalized(const summary* mine, int line, value_t term, value_t scale) {
  return term * scale;
}
#else
#define FILLER 0

typedef struct {
  scaled_sum squares[LINES];
} summary;

typedef shared_sums team_memory;

INLINE void start(PARAMS, summary* mine) {
  start_sums(ARGS, mine->squares);
}

INLINE void to_terms(const summary* mine, value_t* batch) {}

INLINE void take_in(summary* mine, value_t* batch) {
  add_batch(SUM_SQUARE, batch, mine->squares);
}

INLINE void find_scales(PARAMS, const seat* me, summary* mine, value_t* scales,
                        local team_memory* shared) {
  merge_team(ARGS, SUM_SQUARE, me, mine->squares, shared);
  const int leader = LOCAL_INDEX - me->member * me->member_spacing;
  if (me->member == 0) put_sums(shared, leader, mine->squares);
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (int i = 0; i < LINES; ++i) {
    mine->squares[i] = get_sum(shared, leader, i);
    scales[i] = 1 / scaled_norm(ARGS, mine->squares[i]);
  }
}

// The class's own factor comes first if it enlarges and last if it shrinks, so nothing vanishes.
INLINE value_t normalized(const summary* mine, int line, value_t term, value_t scale) {
  const int size_class = mine->squares[line].size_class;
  const value_t first = size_class == SMALL ? BOOST : scale;
  return term * first * (size_class == SMALL ? scale : scale_of(size_class));
}
#endif

KERNEL {
  local team_memory shared;
  seat me = take_seat(ARGS);
  const offset_t batches = IS_HELD ? 1 : p.batches;
  summary mine;
  start(ARGS, &mine);

  value_t batch[BATCH * LANES];
  for (offset_t number = batches - 1; number >= 0; --number) {
    load_batch(ARGS, &me, me.first + number * BATCH * p.team, FILLER, batch);
    take_in(&mine, batch);
  }
  value_t scales[LINES];
  find_scales(ARGS, &me, &mine, scales, &shared);

  for (offset_t number = 0; number < batches; ++number) {
    const offset_t first = me.first + number * BATCH * p.team;
    if (number > 0) {
      load_batch(ARGS, &me, first, FILLER, batch);
      to_terms(&mine, batch);
    }
    UNROLL for (int i = 0; i < BATCH * LANES; ++i) {
      batch[i] = normalized(&mine, i % LINES, batch[i], scales[i % LINES]);
    }
    UNROLL for (int step = 0; step < BATCH; ++step) {
      const offset_t chunk = first + step * p.team;
      go_to(ARGS, chunk, me.at);
      if (me.has_work && chunk < me.end) store(ARGS, me.at, LANES, batch + step * LANES);
    }
  }
}
)CL"
