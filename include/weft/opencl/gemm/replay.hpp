// Choosing a tile and describing a kernel take as long as a small product does. So a product that
// needed one kernel is remembered, and the same pass over any memory repeats that launch.
#pragma once

#include <mutex>

#include <weft/opencl/launcher.hpp>

namespace weft::detail::opencl::gemm {

// All that the launch of a product's pass depends on, but for which buffers it has.
class product_signature {
 public:
  product_signature(const device& dev, const pass& work) {
    words_.reserve(128);
    buffers_.reserve(8);
    add(forced_variant(), level_cap(), dev.group_size(max_elements), work.heavy->type);
    for (const node_ref& input : work.heavy->inputs) add_list(input->shape());
    const storage& written = *work.destination().memory;
    add(work.epilogue.operands.size(), work.epilogue.stages.size());
    for (const operand& each : work.epilogue.operands) add_operand(each, written);
    for (const operand& each : work.factors) add_operand(each, written);
    add_source(work.epilogue.result);
    for (const stage& each : work.epilogue.stages) {
      add(reinterpret_cast<std::intptr_t>(each.code));
      for (const value_source input : std::span(each.inputs).first(to_size(each.code->inputs))) {
        add_source(input);
      }
    }
    // What may change at every call is not hashed, so that it replaces one entry, not all.
    for (const index_t word : words_) hash_ = hash_ * 31 + static_cast<std::uint64_t>(word);
    for (const operand& each : work.epilogue.operands) add(each.offset);
    for (const operand& each : work.factors) add(each.offset);
    for (const stage& each : work.epilogue.stages) {
      for (int i = 0; i < each.code->scalars; ++i) add(each.scalars[i].as<index_t>());
    }
  }

  const list<index_t>& words() const { return words_; }
  std::uint64_t hash() const { return hash_ * 0x9e3779b97f4a7c15; }
  const list<cl_mem>& buffers() const { return buffers_; }

  // The number of buffers, if it is not one of them.
  index_t position_of(cl_mem buffer) const {
    return std::find(buffers_.begin(), buffers_.end(), buffer) - buffers_.begin();
  }

 private:
  template <class... Words>
  void add(const Words&... words) {
    (words_.push_back(static_cast<index_t>(words)), ...);
  }

  void add_list(const ints& values) {
    add(values.size());
    words_.insert(words_.end(), values.begin(), values.end());
  }

  void add_source(value_source source) { add(source.from, source.index); }

  void add_operand(const operand& each, const storage& written) {
    const auto space_of = [](const storage& memory) {
      return memory.parent_buffer != nullptr ? memory.parent_buffer : memory.buffer();
    };
    auto* const buffer = static_cast<cl_mem>(each.memory->buffer());
    add(each.type, position_of(buffer), each.memory->byte_offset_in_parent,
        space_of(*each.memory) == space_of(written));
    add_list(each.strides);
    buffers_.push_back(buffer);
  }

  list<index_t> words_;
  list<cl_mem> buffers_;
  std::uint64_t hash_ = 0;
};

class replays : public counted {
 public:
  static ref<replays> of(const device& dev) {
    return dev.findings.get<replays>({}, [] { return make_ref<replays>(); });
  }

  // Does nothing, and says so, if the pass is not known.
  bool repeat(device& dev, const product_signature& pass) {
    const ref<entry> known = [&] {
      const std::lock_guard lock(mutex_);
      return slot_of(pass);
    }();
    if (!known || known->words != pass.words()) return false;
    list<cl_mem> buffers(known->positions.size());
    for (index_t i = 0; i < buffers.size(); ++i) buffers[i] = pass.buffers()[known->positions[i]];
    dev.launch(known->launch.kernel, {buffers, known->launch.numbers}, known->launch.groups);
    return true;
  }

  void remember(const product_signature& pass, list<logged_launch>& launches) {
    if (launches.size() != 1) return;
    auto made = make_ref<entry>();
    for (cl_mem buffer : launches[0].buffers) {
      made->positions.push_back(pass.position_of(buffer));
      if (made->positions.back() == pass.buffers().size()) return;
    }
    made->words = pass.words();
    made->launch = std::move(launches[0]);
    const std::lock_guard lock(mutex_);
    std::swap(slot_of(pass), made);
  }

 private:
  struct entry : counted {
    list<index_t> words;
    list<index_t> positions;  // of the kernel's buffers among the pass's
    logged_launch launch;
  };

  static constexpr int slot_bits = 8;

  ref<entry>& slot_of(const product_signature& pass) {
    return slots_[pass.hash() >> (64 - slot_bits)];
  }

  std::mutex mutex_;
  std::array<ref<entry>, 1 << slot_bits> slots_;
};

}  // namespace weft::detail::opencl::gemm
