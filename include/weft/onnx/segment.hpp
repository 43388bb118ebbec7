// A stretch of a run that is one plan. It ends where a shape needs a computed value.
#pragma once

#include <unordered_map>

#include <weft/expr/compile.hpp>
#include <weft/io/any_tensor.hpp>
#include <weft/onnx/program/flow.hpp>

namespace weft::detail::onnx {

// The slots that are still needed. Each varying tensor in them is a parameter, whose number is its
// place in the list of tensors that goes from segment to segment.
using holdings = std::vector<std::pair<slot, value>>;

inline value parameter_for(const node& like, index_t number, dtype type) {
  return {make_parameter(like, number, 0), type, knowledge::varying};
}

inline index_t number_of(const value& parameter) {
  return static_cast<const parameter_node&>(*parameter.node()).number;
}

struct segment : counted {
  enum class ending : std::uint8_t {
    outputs,  // which are its tensors, in order
    reading,  // the step at `end` needs the elements of `wanted`
    at_once,  // the step at `end` runs by itself
    pause,    // a long loop
  };

  // The tensors that it passes on, and then those that it computes.
  list<node_ref> run(const list<node_ref>& tensors) const {
    list<node_ref> next;
    for (const index_t number : passed) next.push_back(tensors[number]);
    if (!plan) return next;
    list<const node*> arguments;
    for (const node_ref& each : tensors) arguments.push_back(each.get());
    for (node_ref& each : compiler::run_plan(*plan, arguments)) next.push_back(std::move(each));
    return next;
  }

  index_t bytes() const { return own_bytes + (plan ? compiler::bytes_of_plan(*plan) : 0); }

  const index_t serial = next_serial();
  std::shared_ptr<const compiler::function_plan> plan;
  std::vector<index_t> passed;
  ending reason = ending::outputs;
  index_t end = 0;
  slot wanted = none;
  holdings held;
  index_t own_bytes = 0;
};

// Collects what a segment must give, and plans it.
class segment_results {
 public:
  explicit segment_results(backend& device) : device_(device) {}

  void add_output(const value& x) {
    const bool is_there = x.varies() || x.settle().node()->home == &device_;
    add(is_there ? x.node() : x.settled_on(device_), x.type(), row_major(x.shape()));
  }

  // Notes the varying tensors in it, and computes the others.
  void add_held(const value& x) {
    if (!x.varies()) return void(x.settle());
    if (x.is_sequence()) {
      for (const value& each : x.items()) add_held(each);
    } else if (!numbers_.contains(x.node().get())) {
      const bool is_given = x.node()->kind == node_kind::parameter;
      numbers_[x.node().get()] = is_given ? std::ssize(passed_) : ~wanted_.size();
      is_given ? passed_.push_back(number_of(x))
               : add(x.node(), x.stored_type(), dense_like(x.node()->where));
    }
  }

  // What the next segment finds in its place, once all are added.
  value as_held(const value& x) const {
    if (!x.varies()) return x;
    if (x.is_sequence()) {
      std::vector<value> items = x.items();
      for (value& each : items) each = as_held(each);
      return value::sequence(std::move(items));
    }
    const index_t number = numbers_.at(x.node().get());
    if (number >= 0) return parameter_for(*x.node(), number, x.type());
    const wanted_result& result = wanted_[~number];
    return parameter_for({node_kind::stored, result.type, result.where, device_},
                         std::ssize(passed_) + ~number, x.type());
  }

  // `constants` are the memories that the model holds anyway.
  void plan_into(segment& made, const std::set<const storage*>& constants, bool extents_vary) {
    made.passed = passed_;
    if (wanted_.empty()) return;
    graph traced = compiler::traced_graph(wanted_, float_toolkit());
    traced.extents_vary = extents_vary;
    for (const tensor_slot& each : traced.inputs) {
      if (each.memory && !constants.contains(each.memory.get()))
        made.own_bytes += each.memory->bytes();
    }
    made.plan = compiler::plan_function(std::move(traced), {});
  }

 private:
  void add(const node_ref& root, dtype type, const layout& where) {
    roots_.push_back(root);
    wanted_.push_back({root.get(), type, where, &copy_formula_for(type)});
  }

  backend& device_;
  std::vector<index_t> passed_;
  list<node_ref> roots_;
  list<wanted_result> wanted_;
  // The place among those that are passed, or the complement of that among the results.
  std::unordered_map<const node*, index_t> numbers_;
};

}  // namespace weft::detail::onnx
