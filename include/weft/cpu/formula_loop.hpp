// The one loop that is compiled for each formula.
#pragma once

#include <weft/cpu/compiled_formula.hpp>
#include <weft/cpu/lane_group.hpp>
#include <weft/cpu/line_writer.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// Hands a formula its leaves, from left to right. All of it folds away once the loop is inlined.
struct leaf_reader {
  const std::byte* const* next_input;
  const scalar_bits* next_scalar;

  template <class W>
  WEFT_INLINE lane_group<W> input() {
    const auto* values = reinterpret_cast<const W*>(*next_input++);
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
void formula_loop(const stream* inputs, const scalar_bits* given_scalars, const sink& result,
                  index_t rows, index_t steps) {
  using W = typename Form::type;
  // Copies that no store can alias stay in registers.
  std::array<scalar_bits, Form::scalars + 1> scalars;
  std::array<const std::byte*, Form::inputs + 1> places;
  std::array<index_t, Form::inputs + 1> advances;
  const bool bypasses_caches = result.bypasses_caches;
  WEFT_UNROLL
  for (std::size_t i = 0; i + 1 < scalars.size(); ++i) scalars[i] = given_scalars[i];
  WEFT_UNROLL
  for (std::size_t i = 0; i + 1 < places.size(); ++i) {
    advances[i] = inputs[i].column_bytes * group_lanes;
  }

  for (index_t row = 0; row < rows; ++row) {
    WEFT_UNROLL
    for (std::size_t i = 0; i + 1 < places.size(); ++i) {
      places[i] = inputs[i].data + row * inputs[i].row_bytes;
    }
    auto* target = reinterpret_cast<W*>(result.data + row * result.row_bytes);
    for (W* const end = target + steps * group_lanes; target != end; target += group_lanes) {
      leaf_reader leaves{places.data(), scalars.data()};
      store_vectors(target, Form::compute(leaves), bypasses_caches);
      WEFT_UNROLL
      for (std::size_t i = 0; i + 1 < places.size(); ++i) places[i] += advances[i];
    }
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
