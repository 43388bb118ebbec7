// All that a pass's launches depend on, but for which buffers it has and its scalars' values.
#pragma once

#include <cstring>

#include <weft/graph/convolution.hpp>
#include <weft/graph/reduction.hpp>
#include <weft/graph/resampling.hpp>
#include <weft/opencl/device.hpp>

namespace weft::detail::opencl {

class signature {
 public:
  signature(const device& dev, const fusion& work)
      : written_(work.destination().memory->address_space()) {
    add(dev.serial, forced_variant(), level_cap(), dev.group_size(max_elements));
    add_fused(work.epilogue);
    if (work.heavy != nullptr) add_operation(work);
    hash_ = hash_of(words());
  }

  std::span<const index_t> words() const { return words_.all(); }
  // Its high bits are the best mixed.
  std::uint64_t hash() const { return hash_; }
  std::span<const cl_mem> buffers() const { return buffers_.all(); }
  std::span<const scalar_bits* const> scalars() const { return scalars_.all(); }

  // The size of `values`, if it is not one of them.
  template <class T>
  static std::size_t position_of(T value, std::span<const T> values) {
    return to_size(std::find(values.begin(), values.end(), value) - values.begin());
  }

 private:
  template <class T, std::size_t Most>
  struct collected {
    void add(T value) { values[count++] = value; }
    std::span<const T> all() const { return {values.data(), count}; }

    std::array<T, Most> values;
    std::size_t count = 0;
  };

  static constexpr std::size_t most_buffers = std::size_t{2} * max_operands;
  static constexpr std::size_t most_stages = std::size_t{2} * max_stages;
  static constexpr std::size_t most_words =
      128 + most_buffers * (5 + max_rank) + most_stages * (1 + max_formula_inputs);

  static index_t word_of(value_source source) {
    return static_cast<index_t>(source.from) << 8 | source.index;
  }

  static std::uint64_t hash_of(std::span<const index_t> words) {
    std::uint64_t hash = 0;
#pragma GCC unroll 8
    for (const index_t word : words) hash = hash * 33 + static_cast<std::uint64_t>(word);
    return hash * 0x9e3779b97f4a7c15;
  }

  WEFT_INLINE index_t* claim(std::size_t count) {
    return words_.values.data() + std::exchange(words_.count, words_.count + count);
  }

  // Copies the unused places too, which needs no loop. What comes next overwrites them.
  WEFT_INLINE void append(const ints& values) {
    std::memcpy(claim(values.size()), values.begin(), max_rank * sizeof(index_t));
  }

  template <class... Words>
  WEFT_INLINE void add(const Words&... words) {
    index_t* next = claim(sizeof...(words));
    ((*next++ = static_cast<index_t>(words)), ...);
  }

  void add_list(const ints& values) {
    add(values.size());
    append(values);
  }

  void add_operand(const operand& each) {
    auto* const buffer = static_cast<cl_mem>(each.memory->buffer());
    const std::size_t sharing =
        2 * position_of(buffer, buffers()) + (each.memory->address_space() == written_ ? 1 : 0);
    add(each.type, each.offset, each.memory->byte_offset_in_parent, sharing);
    append(each.strides);
    buffers_.add(buffer);
  }

  void add_fused(const fused_work& work) {
    add_list(work.shape);
    add(work.operands.size(), work.stages.size(), word_of(work.result));
    for (const operand& each : work.operands) add_operand(each);
    for (const stage& each : work.stages) {
      add(reinterpret_cast<std::intptr_t>(each.code));
      for (int i = 0; i < each.code->inputs; ++i) add(word_of(each.inputs[to_size(i)]));
      for (int i = 0; i < each.code->scalars; ++i) scalars_.add(each.scalars + i);
    }
  }

  void add_operation(const fusion& work) {
    const heavy_node& heavy = *work.heavy;
    add(heavy.kind, heavy.type);
    if (heavy.has_factors()) {
      for (const node_ref& input : heavy.inputs) add_list(input->shape());
      for (const operand& each : work.factors) add_operand(each);
    } else {
      add_fused(work.prologue);
    }
    switch (heavy.kind) {
      case node_kind::convolution: return add_options(static_cast<const convolution_node&>(heavy));
      case node_kind::resampling: return add_options(static_cast<const resampling_node&>(heavy));
      case node_kind::reduction: return add_options(static_cast<const reduction_node&>(heavy));
      case node_kind::normalization:
        return add_options(static_cast<const normalization_node&>(heavy));
      case node_kind::ranking: return add_options(static_cast<const ranking_node&>(heavy));
      default: return;
    }
  }

  void add_options(const convolution_node& layer) {
    add(layer.transposed, layer.weights_in_out, layer.groups);
    for (const convolution_axis& axis : layer.axes) {
      add(axis.output, axis.stride, axis.padding, axis.dilation);
    }
  }

  void add_options(const resampling_node& filter) {
    add(filter.attributes.method, filter.attributes.count);
    for (const axis_filter& each : filter.attributes.filters()) {
      add(each.axis);
      for (const index_t word : each.words()) add(word);
    }
  }

  void add_options(const reduction_node& sweep) {
    add(sweep.swept_axes, sweep.combine, sweep.finish, std::bit_cast<index_t>(sweep.epsilon));
  }

  void add_options(const normalization_node& sweep) {
    add(sweep.swept_axes, sweep.method, std::bit_cast<index_t>(sweep.epsilon));
  }

  void add_options(const ranking_node& sweep) {
    add(sweep.swept_axes, sweep.count, sweep.largest, static_cast<bool>(sweep.values));
  }

  const void* written_;
  collected<index_t, most_words> words_;
  collected<cl_mem, most_buffers> buffers_;
  collected<const scalar_bits*, most_stages * max_formula_scalars> scalars_;
  std::uint64_t hash_ = 0;
};

}  // namespace weft::detail::opencl
