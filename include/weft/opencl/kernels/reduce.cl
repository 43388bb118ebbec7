R"CL(
// Reduces each part of each line to one value.
KERNEL {
  local value_t shared[GROUP_SIZE * LINES];
  seat me = take_seat(ARGS);
  value_t totals[LINES];
  UNROLL for (int line = 0; line < LINES; ++line) totals[line] = identity_of(REDUCER);

  for (offset_t first = me.first; first < me.end; first += BATCH * p.team) {
    value_t batch[BATCH * LANES];
    load_batch(ARGS, &me, first, identity_of(REDUCER), batch);
    fold_batch(REDUCER, batch, totals);
  }
  fold_team(ARGS, REDUCER, &me, totals, shared);

  me.at[KEPT_RANK] = me.part;
  if (me.has_work && me.member == 0) store(ARGS, me.at, LINES, totals);
}
)CL"
