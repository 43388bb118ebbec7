R"CL(
// Gathers the weights into one zero-padded matrix for each window and group.

KERNEL {
  offset_t index = GROUP_INDEX * GROUP_SIZE + LOCAL_INDEX;
  if (index >= p.elements) return;
  global packed_t* to = packed + index;
  offset_t which = 0;
  while (which + 1 < p.windows && WINDOWS[which + 1].packed_start <= index) ++which;
  const window own = WINDOWS[which];

  index -= own.packed_start;
  const offset_t column = index % (offset_t)own.packed_pitch;
  index /= (offset_t)own.packed_pitch;
  const offset_t input = peel(&index, p.padded_inputs);
  const offset_t group = index / (offset_t)own.tap_count;
  offset_t tap[3], phase[3];
  split_index(index % (offset_t)own.tap_count, own.taps, tap);
  const offset_t output = split_column(column, own.phases, p.outputs, phase);

  offset_t offset = p.weight_offset + group * p.weight_strides[0] + output * p.weight_strides[1] +
                    input * p.weight_strides[2];
  EACH_AXIS {
    offset += (own.first_weight[axis] + phase[axis] + tap[axis] * p.tap_weight_step[axis]) *
              p.weight_strides[3 + axis];
  }
  const bool exists = input < p.inputs && column < own.phase_count * p.outputs.value;
  *to = exists ? weights[offset] : 0;
}
)CL"
