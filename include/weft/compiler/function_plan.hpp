// The plan of a compiled function for one signature. Unlike a statement's, it knows which tensors
// and scalars it has, so more passes apply.
#pragma once

#include <weft/compiler/entry.hpp>
#include <weft/compiler/passes/choose_layouts.hpp>
#include <weft/compiler/passes/fold_constants.hpp>
#include <weft/compiler/passes/fold_enlargement.hpp>
#include <weft/compiler/passes/fold_padding.hpp>
#include <weft/compiler/passes/fold_scale.hpp>
#include <weft/compiler/passes/fold_shuffle.hpp>
#include <weft/compiler/passes/merge_products.hpp>
#include <weft/compiler/passes/overwrite_inputs.hpp>
#include <weft/compiler/passes/split_reductions.hpp>
#include <weft/graph/capture.hpp>

namespace weft::detail::compiler {

WEFT_COLD inline void optimize(graph& g, const pass_runner& passes) {
  simplify(g, passes);
  passes.rewrite("fold padding", fold_padding, g);
  passes.rewrite("fold scale", fold_scale, g);
  passes.rewrite("fold enlargement", fold_enlargement, g);
  passes.rewrite("merge products", merge_products, g);
  passes.rewrite("fold constants", fold_constants, g);
  passes.rewrite("choose layouts", choose_layouts, g);
  passes.rewrite("drop copies", drop_copies, g);
  passes.rewrite("fold shuffle", fold_shuffle, g);
  passes.rewrite("split reductions", split_reductions, g);
}

// Lets go of the inputs that no value reads any more.
WEFT_COLD inline void drop_unused_inputs(graph& g) {
  list<tensor_slot> used;
  for (value& each : g.values) {
    if (each.is_input()) used.push_back(g.inputs[std::exchange(each.slot, used.size())]);
  }
  g.inputs = std::move(used);
}

class function_plan {
 public:
  // `traced` has at least one result.
  WEFT_COLD function_plan(graph traced, std::string_view without)
      : home_(traced.home), results_(results_of(traced)), code_(build(traced, {without, &log_})) {
    inputs_ = std::move(traced.inputs);
    scalars_ = std::move(traced.scalars);
    bytes_ = traced.bytes_computed + code_.bytes() + bytes_in(inputs_, scalars_, results_);
  }

  // The arguments are stored nodes, in the order of the parameters' numbers.
  WEFT_NOINLINE list<node_ref> run(std::span<const node* const> arguments) const {
    list<node_ref> results = unallocated_results();
    for (const node_ref& each : results) each->memory->allocate();
    list<binding> slots = bind(arguments, results);
    ref<look_ahead> ahead;
    if (!has_run_ && !has_run_.exchange(true)) ahead = home_->start_look_ahead();
    code_.run(*home_, slots, scalars_.data(), ahead.get());
    return results;
  }

  WEFT_COLD explanation explain(std::span<const node* const> arguments) const {
    const list<node_ref> results = unallocated_results();
    explanation plan = code_.explain(*home_, bind(arguments, results), scalars_.data());
    plan.text = log_ + plan.text;
    return plan;
  }

  index_t bytes() const { return bytes_; }

 private:
  struct result_form {
    dtype type;
    layout where;
  };

  static list<result_form> results_of(const graph& g) {
    list<result_form> forms;
    for (const value_id id : g.results) forms.push_back({g[id].type, g[id].where});
    return forms;
  }

  static executable build(graph& g, const pass_runner& passes) {
    optimize(g, passes);
    drop_unused_inputs(g);
    return build_executable(g, passes, overwrite_inputs);
  }

  list<node_ref> unallocated_results() const {
    list<node_ref> results;
    for (const result_form& each : results_) {
      results.push_back(make_unallocated(*home_, each.type, each.where));
    }
    return results;
  }

  list<binding> bind(std::span<const node* const> arguments, const list<node_ref>& results) const {
    list<binding> slots;
    slots.reserve(inputs_.size() + results.size() + 1);
    for (const tensor_slot& input : inputs_) {
      const node* given = input.memory ? nullptr : arguments[to_size(input.parameter)];
      slots.push_back(given != nullptr ? binding{given->memory.get(), given->where.offset}
                                       : binding{input.memory.get(), input.offset});
    }
    for (const node_ref& each : results) slots.push_back({each->memory.get(), 0});
    return slots;
  }

  ref<backend> home_;
  std::string log_;
  list<result_form> results_;
  executable code_;
  list<tensor_slot> inputs_;
  list<scalar_bits> scalars_;
  index_t bytes_ = 0;
  mutable std::atomic<bool> has_run_{false};
};

// The graph of some nodes that the active recording made.
WEFT_COLD WEFT_ENTRY graph traced_graph(std::span<const wanted_result> results,
                                        const toolkit& tools) {
  const capture traced(results);
  for (const wanted_result& each : results) {
    check_same_device("compile", traced.home(), *each.root->home);
  }
  for (const node* each : traced.nodes()) {
    if (each->recording != 0 && each->recording != recording::active()->serial) {
      refuse_recorded("compile", each->recording);
    }
  }
  graph g = traced.to_graph();
  g.is_specialized = true;
  g.tools = &tools;
  return g;
}

// What the function made for itself, and did not keep, can never change.
WEFT_COLD inline void freeze_private_inputs(graph& g) {
  for (const value& each : g.values) {
    storage* const memory = each.is_input() ? g.inputs[each.slot].memory.get() : nullptr;
    if (memory != nullptr && memory->made_in != 0 && memory->is_unique() && !memory->frozen) {
      memory->freeze(each.type);
    }
  }
}

WEFT_COLD WEFT_ENTRY std::shared_ptr<const function_plan> plan_function(graph traced,
                                                                        std::string_view without) {
  freeze_private_inputs(traced);
  return std::make_shared<const function_plan>(std::move(traced), without);
}

WEFT_ENTRY list<node_ref> run_plan(const function_plan& plan,
                                   std::span<const node* const> arguments) {
  return plan.run(arguments);
}

WEFT_ENTRY explanation explain_plan(const function_plan& plan,
                                    std::span<const node* const> arguments) {
  return plan.explain(arguments);
}

WEFT_ENTRY index_t bytes_of_plan(const function_plan& plan) noexcept {
  return plan.bytes();
}

}  // namespace weft::detail::compiler
