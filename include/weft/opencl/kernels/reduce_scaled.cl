R"CL(
// Means and norms. The parts of long lines go from one kernel to the next as scaled sums, whose
// classes have a buffer of their own.

// As in weft::detail::finisher.
enum { NONE, MEAN, NORM, PACKED_NORM };

#if READS_PARTS
INLINE void take_in(PARAMS, seat* me, offset_t first, const value_t* batch, scaled_sum* sums) {
  UNROLL for (int step = 0; step < BATCH; ++step) {
    int classes[LANES];
    go_to(ARGS, min(first + step * p.team, me->end - 1), me->at);
    load_classes(ARGS, me->at, LANES, classes);
    UNROLL for (int i = 0; i < LANES; ++i) {
      const scaled_sum part = {batch[step * LANES + i], classes[i]};
      sums[i % LINES] = merged(REDUCER, sums[i % LINES], part);
    }
  }
}
#else
INLINE void take_in(PARAMS, seat* me, offset_t first, const value_t* batch, scaled_sum* sums) {
  add_batch(REDUCER, batch, sums);
}
#endif

INLINE value_t finished(PARAMS, scaled_sum sum) {
  const value_t unit = scale_of(LARGE - sum.size_class);
  if (LEAVES_PARTS) return sum.total;
  if (FINISHER == NORM) return sqrt(sum.total) * unit;
  if (FINISHER == MEAN) {
    // Rounding must not carry a mean of finite values past the end of the range.
    const value_t mean = sum.total / p.length * unit;
    return isinf(mean) && !isinf(sum.total) ? nextafter(mean, (value_t)0) : mean;
  }
  const value_t root = scaled_norm(ARGS, sum);
  const bool is_tiny = root * unit * p.packing * p.packing < 1;
  return root * (is_tiny ? -unit * p.packing : unit / p.packing);
}

KERNEL {
  local shared_sums shared;
  seat me = take_seat(ARGS);
  scaled_sum sums[LINES];
  start_sums(ARGS, sums);

  for (offset_t first = me.first; first < me.end; first += BATCH * p.team) {
    value_t batch[BATCH * LANES];
    load_batch(ARGS, &me, first, 0, batch);
    take_in(ARGS, &me, first, batch, sums);
  }
  merge_team(ARGS, REDUCER, &me, sums, &shared);
  if (!me.has_work || me.member != 0) return;

  me.at[KEPT_RANK] = me.part;
  value_t results[LINES];
  UNROLL for (int i = 0; i < LINES; ++i) results[i] = finished(ARGS, sums[i]);
  store(ARGS, me.at, LINES, results);
#if LEAVES_PARTS
  int classes[LINES];
  UNROLL for (int i = 0; i < LINES; ++i) classes[i] = sums[i].size_class;
  store_classes(ARGS, me.at, LINES, classes);
#endif
}
)CL"
