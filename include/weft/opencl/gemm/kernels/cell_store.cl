R"CL(
// The store of a convolution that ends in a pixel_shuffle: a channel is (plane, row, column).

INLINE void store(PARAMS, const offset_t* at, offset_t count, const store_in_cell_t* values) {
  UNROLL for (int i = 0; i < LANE_COUNT; ++i) {
    offset_t split[7] = {at[0], at[1], at[2], at[3], at[4]};
    split[LANE_AXIS] += i;
    split[6] = peel(split + 1, p.cell);
    split[5] = peel(split + 1, p.cell);
    if (i < count) store_in_cell(ARGS, split, 1, values + i);
  }
}
)CL"
