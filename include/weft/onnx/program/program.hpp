// A model as one list of steps over numbered slots. Its functions are inlined, and its branches and
// loops are jumps, so a position and the slots say all about a run, and it can be cut anywhere.
#pragma once

#include <weft/onnx/catalogue.hpp>

namespace weft::detail::onnx {

using slot = index_t;

struct step {
  role when() const { return op->when; }
  bool is(std::string_view name) const { return op->name == name; }
  bool is_control() const { return when() >= role::move; }

  const operator_entry* op = nullptr;
  std::vector<slot> inputs = {};  // `none` leaves one out
  std::vector<slot> outputs = {};
  std::vector<attribute> attributes = {};
  index_t opset = 0;
  std::string name = {};  // of its node, for errors
  // A branch goes to the label of this number, unless it has an input that is true.
  index_t label = none;
};

struct program {
  slot add_slot(value constant = {}) {
    constants.push_back(std::move(constant));
    return std::ssize(constants) - 1;
  }

  // Empty, unless the slot always holds one constant.
  const value& constant(slot at) const { return constants[to_size(at)]; }

  // A free batch does not count, since most programs keep to one or two.
  bool has_free_lengths() const {
    return std::ranges::any_of(input_ports, [](const port& each) {
      return each.shape.size() > 1 &&
             std::any_of(each.shape.begin() + 1, each.shape.end(),
                         [](const weft::onnx::extent& along) { return along.is_free(); });
    });
  }

  std::vector<step> steps;
  std::vector<value> constants;  // an entry for each slot
  std::vector<slot> inputs, outputs;
  std::vector<port> input_ports, output_ports;
  index_t labels = 0;
};

inline call call_for(const step& of, std::vector<value> inputs, backend& device) {
  return {std::move(inputs), of.attributes, of.opset, std::ssize(of.outputs), device};
}

// Calls put(slot, value) for each of the step's outputs.
template <class Put>
void run_step(const step& of, const call& given, const Put& put) {
  const value made = of.op->run(given);
  if (of.op->takes.most_outputs == 1) return put(of.outputs[0], made);
  require(made.items().size() >= of.outputs.size(), {"has too many outputs"});
  for (std::size_t i = 0; i < of.outputs.size(); ++i) {
    put(of.outputs[i], made.items()[i]);
  }
}

// How many steps, and outputs of the model, read each slot.
inline std::vector<index_t> count_readers(const program& code) {
  std::vector<index_t> counts(code.constants.size());
  for (const slot each : code.outputs) ++counts[to_size(each)];
  for (const step& each : code.steps) {
    for (const slot input : each.inputs) {
      if (input != none) ++counts[to_size(input)];
    }
  }
  return counts;
}

// Also lets go of the constants that nothing reads.
inline void drop_unused(program& code) {
  std::vector<index_t> readers = count_readers(code);
  const auto is_read = [&](slot at) { return at != none && readers[to_size(at)] > 0; };
  for (auto each = code.steps.rbegin(); each != code.steps.rend(); ++each) {
    if (each->is_control() || std::ranges::any_of(each->outputs, is_read)) continue;
    for (const slot input : each->inputs) {
      if (input != none) --readers[to_size(input)];
    }
    each->op = nullptr;
  }
  std::erase_if(code.steps, [](const step& each) { return each.op == nullptr; });
  for (slot at = 0; at < std::ssize(code.constants); ++at) {
    if (!is_read(at)) code.constants[to_size(at)] = {};
  }
}

}  // namespace weft::detail::onnx
