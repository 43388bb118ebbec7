// The one loop that is compiled for each formula.
#pragma once

#include <algorithm>

#include <weft/cpu/compiled_formula.hpp>
#include <weft/cpu/lane_group.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// Hands a formula its leaves, from left to right. All of it folds away once the loop is inlined.
struct leaf_reader {
  const stream* next_input;
  const scalar_bits* next_scalar;
  index_t row;
  index_t column;

  template <class W>
  WEFT_INLINE lane_group<W> input() {
    const stream& from = *next_input++;
    const W* values =
        reinterpret_cast<const W*>(from.data) + row * from.row_stride + (column & from.column_mask);
    if constexpr (sizeof(W) == sizeof(float)) {
      return {load(values)};
    } else {
      return {load(values), load(values + lanes<W>)};
    }
  }

  template <class W>
  WEFT_INLINE lane_group<W> scalar() {
    lane_group<W> values;
    values.front() = values.back() = batch<W>(next_scalar++->as<W>());
    return values;
  }
};

template <class Form>
void formula_loop(const stream* given_inputs, const scalar_bits* given_scalars, std::byte* result,
                  index_t result_row_stride, index_t rows, index_t columns) {
  using W = typename Form::type;
  // Copies that no store can alias stay in registers.
  std::array<stream, Form::inputs + 1> inputs;
  std::array<scalar_bits, Form::scalars + 1> scalars;
  WEFT_UNROLL
  for (int i = 0; i < Form::inputs; ++i) inputs.data()[i] = given_inputs[i];
  WEFT_UNROLL
  for (int i = 0; i < Form::scalars; ++i) scalars.data()[i] = given_scalars[i];

  for (index_t row = 0; row < rows; ++row) {
    W* const target = reinterpret_cast<W*>(result) + row * result_row_stride;
    for (index_t column = 0; column < columns; column += group_lanes) {
      leaf_reader leaves{inputs.data(), scalars.data(), row, column};
      const lane_group<W> values = Form::compute(leaves);
      store(target + column, values[0]);
      if constexpr (sizeof(W) > sizeof(float)) store(target + column + lanes<W>, values[1]);
    }
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
