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

// A convolution's only window comes in the arguments, so that no load waits for another.
INLINE window window_at(PARAMS, offset_t index) {
#if IS_PLAIN
  const window only = {.taps = {p.taps_z, p.taps_y, p.taps_x},
                       .first_input = {p.first_input[0], p.first_input[1], p.first_input[2]},
                       .phase_count = 1,
                       .tap_count = p.tap_count,
                       .packed_pitch = p.packed_pitch};
  return only;
#else
  return WINDOWS[index];
#endif
}

INLINE job job_at(PARAMS, offset_t index) {
  job made;
  made.group = peel(&index, p.groups);
  made.own = window_at(ARGS, index);
  made.depth = (offset_t)made.own.tap_count * p.padded_inputs.value;
  const offset_t pitch = made.own.packed_pitch;
  const matrix weights = {made.own.packed_start + made.group * made.depth * pitch, pitch, 1, pitch};
  made.b = weights;
  return made;
}

// Rows go through the positions patch by patch. Without a halo, a patch is one position.
// The row is `row + further`: see locate.
INLINE void position_of(PARAMS, offset_t row, int further, offset_t* position) {
  const int size = PATCH_HEIGHT * PATCH_WIDTH;
  const uint within = (uint)row % size + further % size;
  patch_at(ARGS, (row >> popcount(size - 1)) + further / size, position);
  offset_t* const y_x = position + 2 - FIRST_AXIS;
  y_x[0] = y_x[0] * PATCH_HEIGHT + within / PATCH_WIDTH;
  y_x[1] = y_x[1] * PATCH_WIDTH + within % PATCH_WIDTH;
}

// Zeros stand in for the inputs beyond the border, and turn an infinite weight into NaN. So a sum
// there that is NaN is done again, from the taps that have an input.
INLINE void redo_at_border(PARAMS, const job* work, offset_t row, offset_t column, real* sums) {
  offset_t position[4], first[3];
  position_of(ARGS, row, 0, position);
  bool is_clear = true;
  EACH_AXIS {
    first[axis] = (offset_t)work->own.first_input[axis] +
                  position[1 + axis - FIRST_AXIS] * (offset_t)p.input_step[axis];
    const offset_t span = (work->own.taps[axis].value - 1) * (offset_t)p.tap_input_step[axis];
    is_clear &= first[axis] >= 0 & first[axis] + span < (offset_t)p.input_extent[axis];
  }
  if (is_clear) return;

  real again[LANES] = {0};
  ROLLED for (offset_t k = 0; k < work->depth; ++k) {
    offset_t flat_tap = k, tap[3];
    const offset_t channel = peel(&flat_tap, p.padded_inputs);
    split_index(flat_tap, work->own.taps, tap);
    offset_t input = p.input_offset + position[0] * (offset_t)p.input_strides[0] +
                     (work->group * p.inputs + channel) * (offset_t)p.input_strides[1];
    bool exists = channel < p.inputs;
    EACH_AXIS {
      const offset_t from = first[axis] + tap[axis] * (offset_t)p.tap_input_step[axis];
      exists &= is_within(from, p.input_extent[axis]);
      input += from * (offset_t)p.input_strides[2 + axis];
    }
    if (!exists) continue;
    const offset_t weight = work->b.origin + k * work->b.depth_stride + column;
    UNROLL for (int i = 0; i < LANES; ++i) {
      again[i] = multiply_add(TO_REAL(a_data[input]), TO_REAL(b_data[weight + i]), again[i]);
    }
  }
  UNROLL for (int i = 0; i < LANES; ++i) sums[i] = isnan(sums[i]) ? again[i] : sums[i];
}

#define RESULT_RANK 5

// Where the LANES sums from this column on belong, and whether that is inside the result. They
// are `further` rows below `row`, with which that shares no bit. So rows of one patch find it once.
INLINE bool locate(PARAMS, const job* work, offset_t row, int further, offset_t column,
                   offset_t* at) {
  offset_t position[4], phase[3] = {0};
  position_of(ARGS, row, further, position);
  at[0] = position[0];
  at[1] = work->group * p.outputs.value +
          (IS_PLAIN ? column : split_column(column, work->own.phases, p.outputs, phase));
  at[2] = 0;
  bool is_inside =
      row + further < p.rows & column < (offset_t)work->own.phase_count * p.outputs.value;
  EACH_AXIS {
    at[2 + axis] = (offset_t)work->own.first_output[axis] + phase[axis] +
                   position[1 + axis - FIRST_AXIS] * (IS_PLAIN ? 1 : (offset_t)p.output_step[axis]);
    is_inside &= is_within(at[2 + axis], p.output_extent[axis]);
  }
  return is_inside;
}
)CL"
