// Whether writing a destination could change what is still to be read.
#pragma once

#include <weft/graph/fusion.hpp>

namespace weft::detail {

// The bytes that an operand spans.
struct footprint {
  footprint(const storage& memory, dtype type, const ints& shape, const ints& strides,
            index_t offset)
      : space(memory.address_space()) {
    const index_t base = space == nullptr ? reinterpret_cast<std::intptr_t>(memory.buffer())
                                          : memory.byte_offset_in_parent;
    origin = base + offset * size_of(type);
    if (product(shape) == 0) return;
    const element_range range = range_of(shape, strides, offset);
    first = base + range.first * size_of(type);
    last = base + range.last * size_of(type);
  }

  footprint(const operand& of, const ints& shape)
      : footprint(*of.memory, of.type, shape, of.strides, of.offset) {}

  bool meets(const operand& other, const ints& shape) const {
    if (other.memory->address_space() != space) return false;
    const footprint place(other, shape);
    return first < place.last && place.first < last;
  }

  const void* space;
  index_t origin = 0;
  index_t first = 0;
  index_t last = 0;
};

// Reading element i to write element i is harmless if no other pass writes the destination.
inline bool reads_what_is_written(const fusion& work, const footprint& written,
                                  bool is_only_writer) {
  const operand& destination = work.destination();
  const ints& shape = work.epilogue.shape;
  for (const operand& read : std::span(work.epilogue.operands).subspan(1)) {
    if (!written.meets(read, shape)) continue;
    const bool in_step = is_only_writer && footprint(read, shape).origin == written.origin &&
                         size_of(read.type) == size_of(destination.type) &&
                         same_steps(shape, read.strides, destination.strides);
    if (!in_step) return true;
  }
  for (const operand& read : work.prologue.operands) {
    if (written.meets(read, work.prologue.shape)) return true;
  }
  for (index_t i = 0; i < 2; ++i) {
    const operand& read = work.factors[to_size(i)];
    if (read.memory != nullptr && written.meets(read, work.heavy->inputs[i]->shape())) {
      return true;
    }
  }
  return false;
}

}  // namespace weft::detail
