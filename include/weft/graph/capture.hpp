// Lists the nodes that some results depend on. That is enough to find their plan and to run it,
// and where there is no plan yet, it becomes a graph.
#pragma once

#include <weft/base/hash_index.hpp>
#include <weft/graph/graph.hpp>

namespace weft::detail {

// A node, and how its values are to be stored. It broadcasts to that shape.
struct wanted_result {
  const node* root;
  dtype type;
  layout where;
  const formula* copy;  // the identity of its working type
};

class capture {
 public:
  explicit capture(std::span<const wanted_result> results) : results_(results) {
    nodes_.reserve(8);
    inputs.reserve(8);
    edges_.reserve(8);
    for (const wanted_result& result : results) add_with_inputs(*result.root);
    for (const wanted_result& result : results) edges_.push_back(find(*result.root));
  }

  backend& home() const { return *results_[0].root->home; }
  std::span<const node* const> nodes() const { return nodes_; }

  // All that a plan depends on, but for the primitives' attributes.
  cache_key key() const {
    cache_key key;
    const value_id* edge = edges_.data();
    const auto add_edge = [&](const node& to) {
      const bool is_view = to.kind == node_kind::view;
      key.add_lists(2 * *edge++ + (is_view ? 1 : 0), to.shape(), to.where.strides);
      if (is_view) key.add({to.where.offset});
    };
    for (const node* each : nodes_) {
      key.add({static_cast<index_t>(each->kind) << 8 | static_cast<index_t>(each->type)});
      if (each->kind == node_kind::stored) continue;
      key.add({code_of(*each)}).add_lists(each->inputs.size(), each->shape(), each->where.strides);
      for (const node_ref& input : each->inputs) add_edge(*input);
    }
    for (const wanted_result& result : results_) {
      key.add({none}).add_address(result.copy);
      key.add_lists(static_cast<index_t>(result.type), result.where.shape, result.where.strides);
      add_edge(*result.root);
    }
    return key;
  }

  list<ref<const primitive>> primitives() const {
    list<ref<const primitive>> all;
    for (const node* each : nodes_) {
      if (each->op) all.push_back(each->op);
    }
    return all;
  }

  // For those of a capture with the same key.
  bool has_primitives(const list<ref<const primitive>>& others) const {
    const ref<const primitive>* other = others.data();
    for (const node* each : nodes_) {
      if (each->op && !each->op->equals(**other++)) return false;
    }
    return true;
  }

  WEFT_COLD graph to_graph() const {
    graph g;
    g.home = &home();
    g.scalars = scalars;
    g.values.reserve(nodes_.size() * 5 / 4 + std::ssize(results_));  // passes add some
    const value_id* edge = edges_.data();
    const auto use_of = [&](const node& to) {
      const index_t offset = to.kind == node_kind::view ? to.where.offset : 0;
      return use{*edge++, {to.shape(), to.where.strides, offset}};
    };
    index_t scalars_seen = 0;
    for (const node* each : nodes_) {
      value& made = g[g.add({each->kind, each->type, each->where, {}, each->op})];
      made.inputs.reserve(each->inputs.size());
      for (const node_ref& input : each->inputs) made.inputs.push_back(use_of(*input));
      if (each->kind == node_kind::map) {
        made.code = static_cast<const map_node&>(*each).code;
        made.first_scalar = std::exchange(scalars_seen, scalars_seen + made.code->scalars);
      } else if (each->is_leaf()) {
        made = {.kind = node_kind::stored, .type = each->type, .slot = g.inputs.size()};
        g.inputs.push_back({each->memory, each->where.offset, parameter_of(*each)});
      }
    }
    for (const wanted_result& result : results_) {
      g.results.push_back(g.add({.type = result.type,
                                 .where = {result.where.shape, result.where.strides},
                                 .inputs = {use_of(*result.root)},
                                 .code = result.copy,
                                 .slot = g.results.size()}));
    }
    return g;
  }

  // What the graph's inputs and scalars are bound to.
  list<binding> inputs;
  list<scalar_bits> scalars;
  // Whether a compiled function recorded any of the nodes.
  bool has_recorded = false;

 private:
  static const node& viewed(const node& of) {
    return of.kind == node_kind::view ? *of.inputs[0] : of;
  }

  // Tensors that start at the same element are views of one input.
  static const void* identity_of(const node& of) {
    return of.kind == node_kind::stored ? static_cast<const void*>(of.memory.get()) : &of;
  }

  static std::uint64_t hash_of(const node& of) {
    return reinterpret_cast<std::uintptr_t>(identity_of(of)) + to_size(of.where.offset);
  }

  static index_t code_of(const node& of) {
    if (of.op) return reinterpret_cast<std::intptr_t>(of.op->host_kernel);
    if (of.kind != node_kind::map) return 0;
    return reinterpret_cast<std::intptr_t>(static_cast<const map_node&>(of).code);
  }

  static index_t parameter_of(const node& leaf) {
    return leaf.kind == node_kind::stored ? none : static_cast<const parameter_node&>(leaf).number;
  }

  value_id find(const node& seen) const {
    const node& wanted = viewed(seen);
    return known_.find(hash_of(wanted), [&](value_id id) {
      return identity_of(*nodes_[id]) == identity_of(wanted) &&
             nodes_[id]->where.offset == wanted.where.offset;
    });
  }

  // Depth first, but without recursion, so that graphs may be deep.
  void add_with_inputs(const node& root) {
    struct visit {
      const node* at;
      index_t next_input;
    };
    list<visit> path;
    path.reserve(4);
    const auto enter = [&](const node& next) {
      if (find(next) != none) return;
      if (viewed(next).inputs.empty()) return add(viewed(next));
      path.push_back({&viewed(next), 0});
    };
    for (enter(root); !path.empty();) {
      const node& at = *path.back().at;
      if (path.back().next_input < at.inputs.size()) {
        enter(*at.inputs[path.back().next_input++]);
        continue;
      }
      path.pop_back();
      add(at);
    }
  }

  // After its inputs.
  void add(const node& at) {
    for (const node_ref& input : at.inputs) edges_.push_back(find(*input));
    known_.add(hash_of(at), nodes_.size());
    nodes_.push_back(&at);
    has_recorded |= at.recording != 0;
    if (at.is_leaf()) inputs.push_back({at.memory.get(), at.where.offset});
    if (at.kind == node_kind::map) add_scalars(static_cast<const map_node&>(at));
  }

  void add_scalars(const map_node& map) {
    for (const scalar_bits& each : std::span(map.scalars).first(to_size(map.code->scalars))) {
      scalars.push_back(each);
    }
  }

  std::span<const wanted_result> results_;
  list<const node*> nodes_;  // none of them a view
  list<value_id> edges_;     // to the inputs of each node, and then to the results' roots
  hash_index known_;
};

}  // namespace weft::detail
