// The compiler's own copy of some nodes, which it is free to rewrite.
#pragma once

#include <weft/base/relayout.hpp>
#include <weft/graph/node.hpp>

namespace weft::detail {

using value_id = index_t;

// An edge of the graph. Views are not values, but the way in which a value is read.
struct use {
  value_id of;
  layout view;

  bool operator==(const use&) const = default;
};

struct value {
  node_kind kind = node_kind::map;
  dtype type = dtype::f32;
  // Dense, but for a result's and that of a value that lies in another's memory. An input has none.
  layout where = {};
  list<use> inputs = {};
  ref<const primitive> op = {};
  const formula* code = nullptr;  // of a map
  index_t first_scalar = 0;
  // Which of the graph's inputs it is, if it is stored, or else which of its results.
  index_t slot = none;
  // The result or concat in whose memory it lies, if any.
  value_id owner = none;

  const ints& shape() const { return where.shape; }
  bool is_input() const { return kind == node_kind::stored; }
  bool is_result() const { return slot != none && !is_input(); }
  bool is_copy() const { return kind == node_kind::map && code->is_copy(); }
  bool is_heavy() const { return detail::is_heavy(kind); }
};

// Memory that is bound to a slot of an executable. Offsets in the plan count from this one.
struct tensor_slot {
  ref<storage> memory;  // empty for a parameter
  index_t offset = 0;
  index_t parameter = none;
};

struct toolkit;

// A value's inputs come before it. A result is a copy into the caller's memory, which nothing
// reads.
struct graph {
  backend* home = nullptr;
  list<value> values = {};
  list<value_id> results = {};
  list<tensor_slot> inputs = {};
  list<scalar_bits> scalars = {};
  // A statement's plan serves any tensors and scalars, and a compiled function's only its own.
  bool is_specialized = false;
  // It is one of many that differ only in their extents, as a voice has one for each length.
  bool extents_vary = false;
  const toolkit* tools = nullptr;  // if it is specialized
  index_t bytes_computed = 0;      // of the constants that were made for it

  value& operator[](value_id id) { return values[id]; }
  const value& operator[](value_id id) const { return values[id]; }
  index_t size() const { return values.size(); }

  // Out of order, until `tidy` has run. References to values do not survive it.
  WEFT_NOINLINE value_id add(value added) {
    values.push_back(std::move(added));
    return size() - 1;
  }

  use whole(value_id id) const { return {id, values[id].where}; }
  bool is_whole(const use& read) const {
    return !values[read.of].is_input() && detail::is_whole(read.view, values[read.of].where);
  }

  std::span<const scalar_bits> scalars_of(const value& map) const {
    return std::span(scalars).subspan(to_size(map.first_scalar), to_size(map.code->scalars));
  }
};

WEFT_NOINLINE inline value_id add_copy(graph& g, const formula& copy, const use& from, dtype type) {
  return g.add({.type = type, .where = dense_like(from.view), .inputs = {from}, .code = &copy});
}

// Visits all that `roots` depend on, each once and after its inputs, without recursion.
// `input_of(id, i)` gives `none` past the last input.
template <class InputOf, class Visit>
void visit_in_order(index_t count, std::span<const index_t> roots, const InputOf& input_of,
                    const Visit& visit) {
  list<index_t> inputs_seen(count);  // one more, once it is entered
  list<index_t> path;
  const auto enter = [&](index_t id) {
    if (inputs_seen[id] > 0) return;
    inputs_seen[id] = 1;
    path.push_back(id);
  };
  for (const index_t root : roots) {
    for (enter(root); !path.empty();) {
      const index_t id = path.back();
      if (const index_t next = input_of(id, inputs_seen[id]++ - 1); next != none) {
        enter(next);
      } else {
        path.pop_back();
        visit(id);
      }
    }
  }
}

// Drops unused values, and puts the rest in order. It works in place, since fresh pages would cost
// more than the rest of it.
WEFT_COLD inline void tidy(graph& g) {
  list<value_id> renamed(g.size());
  std::fill(renamed.begin(), renamed.end(), none);
  list<value_id> comes_from;
  comes_from.reserve(g.size());
  visit_in_order(
      g.size(), g.results,
      [&](value_id id, index_t i) { return i < g[id].inputs.size() ? g[id].inputs[i].of : none; },
      [&](value_id id) {
        for (use& input : g[id].inputs) input.of = renamed[input.of];
        renamed[id] = comes_from.size();
        comes_from.push_back(id);
      });
  const index_t kept = comes_from.size();
  for (value_id id = 0; id < g.size(); ++id) {
    if (renamed[id] == none) comes_from.push_back(id);
    if (g[id].owner != none) g[id].owner = renamed[g[id].owner];
  }
  for (value_id& result : g.results) result = renamed[result];

  // One cycle of the permutation at a time.
  for (value_id first = 0; first < kept; ++first) {
    if (comes_from[first] == first) continue;
    value displaced = std::move(g[first]);
    value_id gap = first;
    for (; comes_from[gap] != first; gap = std::exchange(comes_from[gap], gap)) {
      g[gap] = std::move(g[comes_from[gap]]);
    }
    g[gap] = std::move(displaced);
    comes_from[gap] = gap;
  }
  while (g.size() > kept) g.values.pop_back();
}

}  // namespace weft::detail
