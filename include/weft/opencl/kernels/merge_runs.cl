R"CL(
// One step of a merge sort: joins sorted runs in pairs, and keeps the p.merged best of each pair.
// An item finds its candidate's place by a binary search in the other run.
KERNEL {
  const offset_t item = GROUP_INDEX * GROUP_SIZE + LOCAL_INDEX;
  if (item >= p.items) return;
  offset_t at[load_rank];
  locate(ARGS, item, at);
  load_t value;
  load(ARGS, at, 1, &value);

  const offset_t position = at[LIST_AXIS];
  offset_t run = position;
  const offset_t place_in_run = peel(&run, p.run);
  const bool is_left = run % 2 == 0;
  const offset_t other_run = min((run ^ 1) * p.run.value, p.length);
  offset_t low = other_run;
  offset_t high = min(other_run + p.run.value, p.length);
  while (low < high) {
    const offset_t middle = low + (high - low) / 2;
    at[LIST_AXIS] = middle;
    load_t other;
    load(ARGS, at, 1, &other);
    if (is_left ? beats(other, value) : !beats(value, other)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const offset_t place = place_in_run + low - other_run;
  if (place < p.merged) promote(ARGS, at, value, position, run / 2 * p.merged + place);
}
)CL"
