// Lists the input rows that one output row is mixed from.
#pragma once

#include <weft/graph/filters/resampling_pieces.hpp>

namespace weft::detail::cpu {

template <class Value>
struct source_rows {
  index_t* keys;  // a row's position, dotted with the strides given to `list_for`
  Value* weights;
  Value constant = 0;
  index_t count = 0;

  // The outer product of the taps along the first `rank` axes.
  void list_for(const ints& output, int rank, const resampling_geometry& geometry,
                const ints& key_strides) {
    count = 1;
    keys[0] = 0;
    weights[0] = 1;
    constant = 0;
    index_t base = 0;
    for (int axis = 0; axis < rank; ++axis) {
      const index_t at = output.begin()[axis];
      const index_t stride = key_strides.begin()[axis];
      if (const tap_table* table = geometry.table(axis)) {
        expand(*table, at, stride);
      } else {
        base += at * stride;
      }
    }
    for (index_t i = 0; i < count; ++i) keys[i] += base;
  }

 private:
  void expand(const tap_table& table, index_t at, index_t stride) {
    const index_t taps = table.taps;
    // From the back, so that nothing is overwritten before it is used.
    for (index_t i = count; i-- > 0;) {
      const index_t key = keys[i];
      const Value weight = weights[i];
      if (!table.constant.empty()) constant += weight * static_cast<Value>(table.constant[at]);
      for (index_t tap = 0; tap < taps; ++tap) {
        keys[i * taps + tap] = key + table.index[at * taps + tap] * stride;
        weights[i * taps + tap] = table.weight.empty()
                                      ? weight
                                      : weight * static_cast<Value>(table.weight[at * taps + tap]);
      }
    }
    count *= taps;
  }
};

}  // namespace weft::detail::cpu
