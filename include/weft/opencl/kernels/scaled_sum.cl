R"CL(
// For means and norms, whose sums must not leave the range. graph/sum_scaling.hpp has the constants.
// A team sums its lines as they are. In the rare case that a total is out of range, the first
// member sums again alone, scaled, so that ordinary lines meet no further barrier.

enum { SMALL, ORDINARY, LARGE };

#if IS_DOUBLE
#define LEAST_NORMAL DBL_MIN
#define LEAST_ORDINARY 0x1p-480
#define BOOST 0x1p563
#define SHRINK 0x1p-563
#else
#define LEAST_NORMAL FLT_MIN
#define LEAST_ORDINARY 0x1p-45f
#define BOOST 0x1p86f
#define SHRINK 0x1p-86f
#endif

INLINE value_t scale_of(int size_class) {
  return size_class == SMALL ? BOOST : size_class == LARGE ? SHRINK : 1;
}

// A value that was scaled for one class, as another would scale it.
INLINE value_t rescaled(value_t value, int from, int to) {
  return from == to ? value : value * scale_of(LARGE - from) * scale_of(to);
}

// Turns a chunk into terms of the sums of its lines, scaled for their classes.
INLINE void scale_chunk(PARAMS, const seat* me, const int* classes, value_t* chunk) {
#if READS_PARTS
  int given[LANES];
  load_classes(ARGS, me->at, LANES, given);
  UNROLL for (int i = 0; i < LANES; ++i) {
    const value_t once = rescaled(chunk[i], given[i], classes[i % LINES]);
    const value_t twice = rescaled(once, given[i], classes[i % LINES]);
    chunk[i] = REDUCER == SUM ? once : twice == 0 && chunk[i] != 0 ? LEAST_NORMAL : twice;
  }
#else
  UNROLL for (int i = 0; i < LANES; ++i) {
    chunk[i] *= scale_of(classes[i % LINES]);
    if (REDUCER == SUM_SQUARE) chunk[i] *= chunk[i];
  }
#endif
}

// As fold_batch, but squares that vanish leave a trace, so that only zeros add up to 0.
INLINE void add_batch(PARAMS, const value_t* batch, value_t* totals) {
  fold_batch(REDUCER, batch, totals);
  if (REDUCER == SUM || p.least_class != SMALL) return;
  int has_values[LINES] = {0};
  UNROLL for (int i = 0; i < BATCH * LANES; ++i) has_values[i % LINES] |= batch[i] != 0;
  UNROLL for (int i = 0; i < LINES; ++i) {
    totals[i] = totals[i] < LEAST_NORMAL && has_values[i] ? LEAST_NORMAL : totals[i];
  }
}

// Sums that overflowed both ways meet as NaN.
INLINE int class_of(PARAMS, value_t total) {
  if (REDUCER == SUM) return isfinite(total) ? ORDINARY : LARGE;
  const int own = total < LEAST_ORDINARY * LEAST_ORDINARY ? SMALL : isinf(total) ? LARGE : ORDINARY;
  return max(own, (int)p.least_class);
}

// For a team's first member: finds its lines' classes, and the totals as those scale them.
INLINE void settle_totals(PARAMS, seat* me, value_t* totals, int* classes) {
  bool is_settled = true;
  UNROLL for (int i = 0; i < LINES; ++i) {
    classes[i] = class_of(ARGS, totals[i]);
    is_settled &= classes[i] == ORDINARY || (classes[i] == SMALL && totals[i] == 0);
  }
  if (is_settled) return;

  // Kahan's summation, since the run is long.
  value_t again[LINES] = {0};
  value_t excess[LINES] = {0};
  for (offset_t at = me->first; at < me->end && !(LINES == 1 && isnan(again[0])); ++at) {
    value_t chunk[LANES];
    go_to(ARGS, at, me->at);
    load(ARGS, me->at, LANES, chunk);
    scale_chunk(ARGS, me, classes, chunk);
    UNROLL for (int i = 0; i < LANES; ++i) {
      const value_t term = chunk[i] - excess[i % LINES];
      const value_t sum = again[i % LINES] + term;
      excess[i % LINES] = isfinite(sum) ? sum - again[i % LINES] - term : 0;
      again[i % LINES] = sum;
    }
  }
  UNROLL for (int i = 0; i < LINES; ++i) totals[i] = classes[i] == ORDINARY ? totals[i] : again[i];
}

// The root of max(sum of squares, epsilon), still scaled.
INLINE value_t scaled_norm(PARAMS, value_t total, int size_class) {
  return combine(MAX, sqrt(total), rescaled(p.least_norm, p.least_class, size_class));
}
)CL"
