R"CL(
// A window of a convolution, as windows.hpp lays it out. graph/convolution.hpp has the meaning.
// Arrays are over z, y and x. Those before FIRST_AXIS are of one element, and are skipped.

typedef struct {
  divisor phases[3];
  divisor taps[3];
  long first_output[3];
  long first_input[3];
  long first_weight[3];
  long phase_count;
  long tap_count;
  long packed_start;  // of a matrix for each group, with a row for each tap and input channel
  long packed_pitch;
} window;

#define WINDOWS ((global const window*)window_table)
#define EACH_AXIS UNROLL for (int axis = 2; axis >= FIRST_AXIS; --axis)

// Splits a row-major index over the spatial axes. The slowest is not wrapped.
INLINE void split_index(offset_t flat, const divisor* extents, offset_t* at) {
  at[0] = 0;
  EACH_AXIS at[axis] = axis == FIRST_AXIS ? flat : peel(&flat, extents[axis]);
}

// Columns follow the result's memory. Returns the output channel.
INLINE offset_t split_column(offset_t column, const divisor* phases, divisor outputs,
                             offset_t* phase) {
#if CHANNELS_LAST
  const offset_t channel = peel(&column, outputs);
  split_index(column, phases, phase);
  return channel;
#else
  phase[0] = 0;
  EACH_AXIS phase[axis] = peel(&column, phases[axis]);
  return column;
#endif
}
)CL"
