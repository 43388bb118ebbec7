R"CL(
// Sums that cannot leave the range, for means and norms. plan/sum_scaling.hpp has the constants.
// A line's values are scaled to suit the largest so far, and its total follows when that changes.

enum { SMALL, ORDINARY, LARGE };

#if IS_DOUBLE
#define LEAST_ORDINARY 0x1p-480
#define MOST_ORDINARY 0x1p480
#define BOOST 0x1p563
#define SHRINK 0x1p-563
#else
#define LEAST_ORDINARY 0x1p-45f
#define MOST_ORDINARY 0x1p40f
#define BOOST 0x1p86f
#define SHRINK 0x1p-86f
#endif

typedef struct {
  value_t total;
  int size_class;
} scaled_sum;

INLINE value_t scale_of(int size_class) {
  return size_class == SMALL ? BOOST : size_class == LARGE ? SHRINK : 1;
}

// What takes a value from one class to the same or a higher one.
INLINE value_t rescaling(int from, int to) {
  return from == to ? 1 : from + 1 == to ? SHRINK : 0;
}

// `how` is SUM or SUM_SQUARE.
INLINE value_t total_in(int how, scaled_sum sum, int size_class) {
  const value_t factor = rescaling(sum.size_class, size_class);
  return how == SUM ? sum.total * factor : sum.total * factor * factor;
}

INLINE scaled_sum merged(int how, scaled_sum a, scaled_sum b) {
  const int size_class = max(a.size_class, b.size_class);
  const scaled_sum both = {total_in(how, a, size_class) + total_in(how, b, size_class), size_class};
  return both;
}

INLINE void start_sums(PARAMS, scaled_sum* sums) {
  UNROLL for (int i = 0; i < LINES; ++i) sums[i].total = 0, sums[i].size_class = p.least_class;
}

INLINE void add_batch(int how, const value_t* batch, scaled_sum* sums) {
  value_t peaks[LINES] = {0};
  UNROLL for (int i = 0; i < BATCH * LANES; ++i) {
    peaks[i % LINES] = fabs(batch[i]) > peaks[i % LINES] ? fabs(batch[i]) : peaks[i % LINES];
  }
  value_t totals[LINES];
  UNROLL for (int i = 0; i < LINES; ++i) {
    const int size_class =
        max(sums[i].size_class, (peaks[i] >= LEAST_ORDINARY) + (peaks[i] > MOST_ORDINARY));
    totals[i] = total_in(how, sums[i], size_class);
    sums[i].size_class = size_class;
  }
  value_t scaled[BATCH * LANES];
  UNROLL for (int i = 0; i < BATCH * LANES; ++i) {
    scaled[i] = batch[i] * scale_of(sums[i % LINES].size_class);
  }
  fold_batch(how, scaled, totals);
  UNROLL for (int i = 0; i < LINES; ++i) sums[i].total = totals[i];
}

typedef struct {
  value_t totals[GROUP_SIZE * LINES];
  uchar classes[GROUP_SIZE * LINES];
} shared_sums;

INLINE void put_sums(local shared_sums* shared, int item, const scaled_sum* sums) {
  UNROLL for (int i = 0; i < LINES; ++i) {
    shared->totals[i * GROUP_SIZE + item] = sums[i].total;
    shared->classes[i * GROUP_SIZE + item] = sums[i].size_class;
  }
}

INLINE scaled_sum get_sum(local const shared_sums* shared, int item, int line) {
  const int place = line * GROUP_SIZE + item;
  const scaled_sum sum = {shared->totals[place], shared->classes[place]};
  return sum;
}

// As fold_team.
INLINE void merge_team(PARAMS, int how, const seat* me, scaled_sum* sums,
                       local shared_sums* shared) {
  for (int takers = p.team / 2; takers > 0; takers /= 2) {
    if (me->member >= takers && me->member < 2 * takers) put_sums(shared, LOCAL_INDEX, sums);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me->member < takers) {
      const int giver = LOCAL_INDEX + takers * me->member_spacing;
      UNROLL for (int i = 0; i < LINES; ++i) sums[i] = merged(how, sums[i], get_sum(shared, giver, i));
    }
  }
}

// The root of max(sum of squares, epsilon), still scaled.
INLINE value_t scaled_norm(PARAMS, scaled_sum sum) {
  const value_t least = p.least_norm * rescaling(p.least_class, sum.size_class);
  return combine(MAX, sqrt(sum.total), least);
}
)CL"
