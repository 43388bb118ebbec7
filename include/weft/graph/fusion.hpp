// One pass over memory: what the compiler hands to a back end.
//
//   operands -> prologue -> heavy operation -> epilogue -> destinations
//        direct operands ----^
#pragma once

#include <weft/graph/node.hpp>

namespace weft::detail {

// Memory that a fusion reads or writes. Its shape is that of whatever holds it.
struct operand {
  storage* memory = nullptr;
  dtype type = dtype::f32;
  index_t offset = 0;
  ints strides = {};  // 0 along a broadcast axis
  // The formula that reads it, and as which input: that supplies the host's code for its type.
  const formula* reader = nullptr;
  int reader_input = 0;
  // Of the executable. Binding sets `memory` from it, and adds to `offset`.
  index_t slot = none;

  bool names_same(const operand& other) const {
    return slot == other.slot && offset == other.offset && strides == other.strides;
  }
};

// An input that a heavy operation reads from memory as it lies.
struct direct_operand : operand {
  ints shape = {};
};

struct value_source {
  enum class origin : std::uint8_t { operand, stage, heavy };

  origin from = origin::operand;
  std::uint8_t index = 0;

  bool operator==(const value_source&) const = default;
};

struct stage {
  const formula* code = nullptr;
  const scalar_bits* scalars = nullptr;  // set from `first_scalar` by binding
  index_t first_scalar = 0;
  std::array<value_source, max_formula_inputs> inputs = {};
};

// A stage's values, or the heavy operation's, that are written to an operand.
struct further_store {
  value_source values;
  std::uint8_t operand;

  bool operator==(const further_store&) const = default;
};

inline constexpr int max_operands = 24;
inline constexpr int max_direct_operands = 6;
inline constexpr int max_stages = 16;

// Elementwise work over one shape. A stage reads operands, earlier stages and, in an epilogue, the
// heavy operation's value. `result` is the last stage or, with none, an operand or that value.
struct fused_work {
  ints shape;
  list<operand> operands;
  list<stage> stages;
  value_source result;
  // Beside the result. Their operands come last, and overlap no others.
  list<further_store> stores = {};
  // Above 1, a convolution's channel is (axis 1, the second last axis, the last axis), and those
  // two have this extent. So strides can place it as a pixel_shuffle does.
  index_t cell = 1;
  bool extents_vary = false;  // as its graph says

  int rank() const { return rank_of(shape); }
  index_t operands_read() const { return operands.size() - stores.size(); }
};

struct fusion {
  // Null if it is elementwise.
  const primitive* op = nullptr;
  dtype type = dtype::f32;  // of the heavy operation's values
  host_function host_kernel = nullptr;
  // Gives the heavy operation's first input, if that has_prologue, and has that input's shape.
  fused_work prologue;
  // Its other inputs, in order.
  list<direct_operand> direct;
  // Has the result's shape. Operand 0 is the destination, whose working type the result has.
  // Another operand may be the very same elements, so each must be read before it is written.
  // Nothing else in the fusion overlaps the destination.
  fused_work epilogue;
  // Has the epilogue's shape, and a slot only if the heavy operation has a second result.
  operand second_result;
  // While tracing, gets the names of the kernels that run.
  std::string* kernel_names = nullptr;

  node_kind kind() const { return op != nullptr ? op->kind : node_kind::map; }
  const operand& destination() const { return epilogue.operands[0]; }

  // Once, even if it runs on several pieces.
  void note_kernel(const char* name) const {
    if (kernel_names == nullptr || kernel_names->ends_with(name)) return;
    kernel_names->append(kernel_names->empty() ? "" : ", ").append(name);
  }

  // Calls visit(operand, its shape, whether it is written).
  template <class Self, class Visit>
  static void visit_operands(Self& self, const Visit& visit) {
    for (auto& each : self.direct) visit(each, each.shape, false);
    for (auto& each : self.prologue.operands) visit(each, self.prologue.shape, false);
    auto& work = self.epilogue;
    for (index_t i = 0; i < work.operands.size(); ++i) {
      visit(work.operands[i], work.shape, i == 0 || i >= work.operands_read());
    }
    if (self.second_result.slot != none) visit(self.second_result, work.shape, true);
  }

  template <class Visit>
  void for_each_operand(const Visit& visit) {
    visit_operands(*this, [&](operand& each, const ints&, bool) { visit(each); });
  }
};

}  // namespace weft::detail
