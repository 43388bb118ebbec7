// One pass over memory: what the planner hands to a back end.
//
//   operands -> prologue -> heavy operation -> epilogue -> destination
#pragma once

#include <weft/graph/node.hpp>

namespace weft::detail {

namespace cpu {
struct mover;
}

// Memory that a pass reads or writes. Its shape is that of whatever holds it.
struct operand {
  storage* memory = nullptr;
  dtype type = dtype::f32;
  index_t offset = 0;
  ints strides;  // 0 along a broadcast axis
  // The formula that reads it, and as which input: that supplies the CPU code for its type.
  const formula* reader = nullptr;
  int reader_input = 0;
};

struct value_source {
  enum class origin : std::uint8_t { operand, stage, heavy };

  origin from = origin::operand;
  std::uint8_t index = 0;

  bool operator==(const value_source&) const = default;
};

struct stage {
  const formula* code = nullptr;
  const scalar_bits* scalars = nullptr;
  std::array<value_source, max_formula_inputs> inputs;
};

inline constexpr int max_operands = 24;
inline constexpr int max_stages = 16;

// Elementwise work over one shape. A stage reads operands, earlier stages and, in an epilogue,
// the heavy operation's value. With no stages, `result` is a plain operand or that value.
struct fused_work {
  ints shape;
  list<operand> operands;
  list<stage> stages;
  value_source result;

  int rank() const { return rank_of(shape); }
};

struct fusion {
  // Null in an elementwise pass.
  const heavy_node* heavy = nullptr;
  host_function host_kernel = nullptr;
  // Products and convolutions read memory directly, with the shapes of the node's inputs.
  std::array<operand, 2> factors;
  // Every other heavy operation reads the result of this, which has its input's shape.
  fused_work prologue;
  // Has the result's shape. Operand 0 is the destination, whose working type the result has.
  // Another operand may be the very same elements, so each must be read before it is written.
  // Nothing else in the pass overlaps the destination.
  fused_work epilogue;

  node_kind kind() const { return heavy != nullptr ? heavy->kind : node_kind::map; }
  const operand& destination() const { return epilogue.operands[0]; }
};

}  // namespace weft::detail
