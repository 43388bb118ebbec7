// All that the launches of a product or a convolution depend on, but for which buffers it has.
#pragma once

#include <weft/opencl/device.hpp>
#include <weft/plan/convolution.hpp>

namespace weft::detail::opencl::gemm {

class signature {
 public:
  signature(const device& dev, const pass& work) {
    const fused_work& epilogue = work.epilogue;
    add(forced_variant(), level_cap(), dev.group_size(max_elements));
    add_operation(*work.heavy);
    const storage& written = *work.destination().memory;
    add(epilogue.operands.size(), epilogue.stages.size(), word_of(epilogue.result));
    for (const operand& each : epilogue.operands) add_operand(each, written);
    for (const operand& each : work.factors) add_operand(each, written);
    for (const stage& each : epilogue.stages) {
      add(reinterpret_cast<std::intptr_t>(each.code));
      for (int i = 0; i < each.code->inputs; ++i) add(word_of(each.inputs[to_size(i)]));
    }
    // What may change at every call is not hashed, so that it replaces one entry, not all.
    for (const index_t word : words()) hash_ = hash_ * 31 + static_cast<std::uint64_t>(word);
    for (const operand& each : epilogue.operands) add(each.offset);
    for (const operand& each : work.factors) add(each.offset);
    for (const stage& each : epilogue.stages) {
      for (int i = 0; i < each.code->scalars; ++i) add(each.scalars[i].as<index_t>());
    }
  }

  std::span<const index_t> words() const { return {words_.data(), word_count_}; }
  std::uint64_t hash() const { return hash_ * 0x9e3779b97f4a7c15; }
  std::span<const cl_mem> buffers() const { return {buffers_.data(), buffer_count_}; }

  // The number of buffers, if it is not one of them.
  std::size_t position_of(cl_mem buffer) const {
    const std::span<const cl_mem> all = buffers();
    return to_size(std::find(all.begin(), all.end(), buffer) - all.begin());
  }

 private:
  static constexpr std::size_t most_buffers = max_operands + 2;
  static constexpr std::size_t most_words =
      64 + most_buffers * (6 + max_rank) +
      max_stages * (1 + max_formula_inputs + max_formula_scalars);

  static index_t word_of(value_source source) {
    return static_cast<index_t>(source.from) << 8 | source.index;
  }

  template <class... Words>
  void add(const Words&... words) {
    ((words_[word_count_++] = static_cast<index_t>(words)), ...);
  }

  void add_list(const ints& values) {
    add(values.size());
    for (const index_t value : values) add(value);
  }

  void add_operation(const heavy_node& heavy) {
    add(heavy.kind, heavy.type);
    for (const node_ref& input : heavy.inputs) add_list(input->shape());
    if (heavy.kind != node_kind::convolution) return;
    const auto& layer = static_cast<const convolution_node&>(heavy);
    add(layer.transposed, layer.weights_in_out, layer.groups);
    for (const convolution_axis& axis : layer.axes) {
      add(axis.output, axis.stride, axis.padding, axis.dilation);
    }
  }

  void add_operand(const operand& each, const storage& written) {
    const auto space_of = [](const storage& memory) {
      return memory.parent_buffer != nullptr ? memory.parent_buffer : memory.buffer();
    };
    auto* const buffer = static_cast<cl_mem>(each.memory->buffer());
    add(each.type, position_of(buffer), each.memory->byte_offset_in_parent,
        space_of(*each.memory) == space_of(written));
    add_list(each.strides);
    buffers_[buffer_count_++] = buffer;
  }

  std::array<index_t, most_words> words_;
  std::array<cl_mem, most_buffers> buffers_;
  std::size_t word_count_ = 0;
  std::size_t buffer_count_ = 0;
  std::uint64_t hash_ = 0;
};

}  // namespace weft::detail::opencl::gemm
