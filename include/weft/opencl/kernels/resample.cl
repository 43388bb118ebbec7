R"CL(
// Resizing, pooling and padding. TABLES of the axes have taps: the fastest of them is called the
// column axis, the next the row axis and the third the depth axis.
//
// An item makes LANES neighbouring outputs in each of a few rows, and fetches its column taps only
// once. The lanes are channels that share their taps (LOAD_LANES == LANES), or gather one by one.

#define LAST (store_rank - 1)
#define GATHERS (LANES / LOAD_LANES)
// TAPS is 0 where there are too many to unroll.
#define COLUMN_TAPS (TABLES < 1 ? 1 : TAPS > 0 ? TAPS : p.column_taps)
#define ROW_TAPS (TABLES < 2 ? 1 : TAPS > 0 ? TAPS : p.row_taps)
#define DEPTH_TAPS (TABLES < 3 ? 1 : p.depth_taps)
#if TAPS > 0
#define UNROLL_TAPS UNROLL
#else
#define UNROLL_TAPS
#endif

// tap_buffer.hpp has the layout of a table.
typedef struct __attribute__((aligned(2 * sizeof(tap_index_t)))) {
  weight_t weight;
  tap_index_t index;
} tap;

#define HEADER (-1)

INLINE tap tap_of(bool has_table, global const uchar* table, offset_t outputs, offset_t output,
                  offset_t t) {
  const tap unchanged = {t == HEADER ? 0 : 1, 0};
  if (!has_table) return unchanged;
  return ((global const tap*)table)[(t + 1) * outputs + output];
}

#define COLUMN_TAP(output, t) tap_of(TABLES > 0, column_table, p.columns, output, t)
#define ROW_TAP(output, t) tap_of(TABLES > 1, row_table, p.rows, output, t)
#define DEPTH_TAP(output, t) tap_of(TABLES > 2, depth_table, p.depths, output, t)
#define CONSTANT_OF(header) (HAS_CONSTANTS ? (header).weight : 0)

// Adds tap `t` to a total, which starts as `base` in a blend.
INLINE void mix_in(value_t* total, offset_t t, weight_t base, weight_t weight, value_t next) {
#if IS_BLEND
  *total = fma(weight, next, t == 0 ? base : *total);
#else
  *total = t == 0 || next > *total || next != next ? next : *total;
#endif
}

// Floats from 2^23 to 2^24 are whole numbers, and hold them in their low bits. Additions convert
// small integers several times faster than a GPU's conversion unit does.
#define SHIFTER 0x1.8p23f

INLINE value_t to_value(load_t loaded) {
#if LOADS_INTEGERS && IS_BLEND
  return as_float(as_int(SHIFTER) + loaded) - SHIFTER;
#else
  return loaded;
#endif
}

INLINE store_t to_result(PARAMS, value_t total) {
#if STORES_INTEGERS && IS_BLEND
  return as_int(fmin(fmax(total, p.lowest), p.highest) + SHIFTER) - as_int(SHIFTER);
#else
  return total;
#endif
}

typedef struct {
  offset_t output;
  offset_t channel;
  weight_t base;
  tap taps[TAPS > 0 ? TAPS : 1];
} column;

INLINE column column_for(PARAMS, const offset_t* at, int gather) {
  column made;
  made.output = at[COLUMN_AXIS] + gather;
  if (MERGES_CHANNELS) made.channel = peel(&made.output, p.channels);
  made.base = CONSTANT_OF(COLUMN_TAP(made.output, HEADER));
  UNROLL for (int t = 0; t < TAPS; ++t) made.taps[t] = COLUMN_TAP(made.output, t);
  return made;
}

// Filters the input along the column axis, at the other coordinates in `from`.
INLINE void filter_columns(PARAMS, const column* columns, offset_t* from, value_t* totals) {
  UNROLL_TAPS for (offset_t t = 0; t < COLUMN_TAPS; ++t) {
    UNROLL for (int gather = 0; gather < GATHERS; ++gather) {
      const column* mine = columns + gather;
      const tap next = TAPS > 0 ? mine->taps[t] : COLUMN_TAP(mine->output, t);
      from[COLUMN_AXIS] = TABLES > 0 ? next.index : mine->output;
      if (MERGES_CHANNELS) from[load_rank - 1] = mine->channel;
      load_t loaded[LOAD_LANES];
      load(ARGS, from, LOAD_LANES, loaded);
      UNROLL for (int i = 0; i < LOAD_LANES; ++i) {
        mix_in(totals + gather + i, t, mine->base, next.weight, to_value(loaded[i]));
      }
    }
  }
}

// The input row that tap `row_tap` of the output `at` reads, filtered along the other two axes.
INLINE void filter_row(PARAMS, const column* columns, const offset_t* at, offset_t row_tap,
                       value_t* totals) {
  offset_t from[load_rank];
  UNROLL for (int axis = 0; axis < store_rank; ++axis) from[axis] = at[axis];
  if (TABLES > 1) from[ROW_AXIS] = ROW_TAP(at[ROW_AXIS], row_tap).index;
  if (TABLES < 3) {
    filter_columns(ARGS, columns, from, totals);
    return;
  }
  const weight_t base = CONSTANT_OF(DEPTH_TAP(at[DEPTH_AXIS], HEADER));
  for (offset_t t = 0; t < DEPTH_TAPS; ++t) {
    const tap next = DEPTH_TAP(at[DEPTH_AXIS], t);
    from[DEPTH_AXIS] = next.index;
    value_t plane[LANES] = {0};
    filter_columns(ARGS, columns, from, plane);
    UNROLL for (int i = 0; i < LANES; ++i) mix_in(totals + i, t, base, next.weight, plane[i]);
  }
}

KERNEL {
  const offset_t item = GROUP_INDEX * GROUP_SIZE + LOCAL_INDEX;
  if (item >= p.items) return;
  offset_t at[store_rank];
  locate(ARGS, item, at);
  at[LAST] *= LANES;
  column columns[GATHERS];
  UNROLL for (int gather = 0; gather < GATHERS; ++gather) {
    columns[gather] = column_for(ARGS, at, gather);
  }

  // With KEEPS_ROWS, the filtered rows that the previous output row was mixed from.
  value_t window[KEEPS_ROWS ? TAPS : 1][LANES] = {{0}};
  const offset_t first_row = at[ROW_AXIS] * p.rows_per_item;
  const offset_t end_row = min(first_row + p.rows_per_item, p.rows);
  for (offset_t row = first_row; row < end_row; ++row) {
    at[ROW_AXIS] = row;
    const tap header = ROW_TAP(row, HEADER);
#if KEEPS_ROWS
    for (offset_t t = row == first_row ? 0 : header.index; t < TAPS; ++t) {
      UNROLL for (int i = 0; i < (TAPS - 1) * LANES; ++i) {
        window[i / LANES][i % LANES] = window[i / LANES + 1][i % LANES];
      }
      filter_row(ARGS, columns, at, t, window[TAPS - 1]);
    }
#endif
    value_t totals[LANES] = {0};
    UNROLL_TAPS for (offset_t t = 0; t < ROW_TAPS; ++t) {
      if (!KEEPS_ROWS) filter_row(ARGS, columns, at, t, window[0]);
      const weight_t weight = ROW_TAP(row, t).weight;
      UNROLL for (int i = 0; i < LANES; ++i) {
        mix_in(totals + i, t, CONSTANT_OF(header), weight, window[KEEPS_ROWS ? t : 0][i]);
      }
    }
    store_t results[LANES];
    UNROLL for (int i = 0; i < LANES; ++i) results[i] = to_result(ARGS, totals[i]);
    store(ARGS, at, LANES, results);
  }
}
)CL"
