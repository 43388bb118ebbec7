R"CL(
// Means and norms. The parts of long lines go from one kernel to the next as scaled sums, whose
// classes have a buffer of their own.

// As in weft::detail::finisher.
enum { NONE, MEAN, NORM, PACKED_NORM };

#if READS_PARTS
INLINE void take_in(PARAMS, seat* me, offset_t first, value_t* batch, value_t* totals) {
  int unscaled[LINES];
  UNROLL for (int i = 0; i < LINES; ++i) unscaled[i] = ORDINARY;
  UNROLL for (int step = 0; step < BATCH; ++step) {
    go_to(ARGS, min(first + step * p.team, me->end - 1), me->at);
    scale_chunk(ARGS, me, unscaled, batch + step * LANES);
  }
  fold_batch(SUM, batch, totals);
}
#else
INLINE void take_in(PARAMS, seat* me, offset_t first, value_t* batch, value_t* totals) {
  add_batch(ARGS, batch, totals);
}
#endif

INLINE value_t finished(PARAMS, value_t total, int size_class) {
  const value_t unit = scale_of(LARGE - size_class);
  if (FINISHER == NORM) return sqrt(total) * unit;
  if (FINISHER == MEAN) {
    // Rounding must not carry a mean of finite values past the end of the range.
    const value_t mean = total / p.length * unit;
    return isinf(mean) && !isinf(total) ? nextafter(mean, (value_t)0) : mean;
  }
  const value_t root = scaled_norm(ARGS, total, size_class);
  const bool is_tiny = root * unit * p.packing * p.packing < 1;
  return root * (is_tiny ? -unit * p.packing : unit / p.packing);
}

KERNEL {
  local value_t shared[GROUP_SIZE * LINES];
  seat me = take_seat(ARGS);
  value_t totals[LINES] = {0};

  for (offset_t first = me.first; first < me.end; first += BATCH * p.team) {
    value_t batch[BATCH * LANES];
    load_batch(ARGS, &me, first, 0, batch);
    take_in(ARGS, &me, first, batch, totals);
  }
  fold_team(ARGS, SUM, &me, totals, shared);
  if (!me.has_work || me.member != 0) return;

  int classes[LINES];
  settle_totals(ARGS, &me, totals, classes);
  me.at[KEPT_RANK] = me.part;
#if LEAVES_PARTS
  store_classes(ARGS, me.at, LINES, classes);
#else
  UNROLL for (int i = 0; i < LINES; ++i) totals[i] = finished(ARGS, totals[i], classes[i]);
#endif
  store(ARGS, me.at, LINES, totals);
}
)CL"
