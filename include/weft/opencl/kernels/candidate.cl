R"CL(
// The order of a ranking, and its results.
//
// Each kernel shortens or sorts lists of candidates. Equal values keep their order in them, so a
// position in the list breaks ties as the index in the input would.

#define LIST_AXIS (load_rank - 1)

// NaN beats every number, and nothing beats NaN.
INLINE bool beats(load_t a, load_t b) {
  return (IS_LARGEST ? a > b : a < b) || (a != a && b == b);
}

// Moves the candidate at `position` of a list to `place` in the next one.
INLINE void promote(PARAMS, offset_t* at, load_t value, offset_t position, offset_t place) {
  long index = position;
#if LOADS_INDICES
  at[LIST_AXIS] = position;
  load_index(ARGS, at, 1, &index);
#endif
  at[LIST_AXIS] = place;
  store_index(ARGS, at, 1, &index);
#if STORES_VALUES
  store_value(ARGS, at, 1, &value);
#endif
}
)CL"
