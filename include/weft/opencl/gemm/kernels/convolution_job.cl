R"CL(
// A job for the core: one window of one group of channels. Rows are (image, position), the sum
// runs over (tap, input channel), and b is the packed weights.
//
// Every window gets the positions of the largest. The extra ones fall outside the result.

typedef struct {
  matrix b;
  offset_t depth;
  offset_t group;
  window own;
} job;

INLINE job job_at(PARAMS, offset_t index) {
  job made;
  made.group = peel(&index, p.groups);
  made.own = WINDOWS[index];
  made.depth = (offset_t)made.own.tap_count * p.padded_inputs.value;
  const offset_t pitch = made.own.packed_pitch;
  const matrix weights = {made.own.packed_start + made.group * made.depth * pitch, pitch, 1, pitch};
  made.b = weights;
  return made;
}

// Finishes the LANES sums that start at this column. They are all inside the result, or none is.
INLINE void store_sums(PARAMS, const job* work, offset_t row, offset_t column, const real* sums) {
  offset_t position[4], phase[3];
  position_at(ARGS, row, position);
  const offset_t channel = split_column(column, work->own.phases, p.outputs, phase);
  offset_t at[5] = {position[0], work->group * p.outputs.value + channel, 0, 0, 0};
  bool is_inside = row < p.rows & column < (offset_t)work->own.phase_count * p.outputs.value;
  EACH_AXIS {
    at[2 + axis] = (offset_t)work->own.first_output[axis] + phase[axis] +
                   position[1 + axis - FIRST_AXIS] * (offset_t)p.output_step[axis];
    is_inside &= is_within(at[2 + axis], p.output_extent[axis]);
  }
  if (is_inside) store(ARGS, at, LANES, sums);
}
)CL"
