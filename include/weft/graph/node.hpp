// The untyped graph behind tensor<T> and lazy<T>. Nodes never change once they are shared.
#pragma once

#include <weft/base/dtype.hpp>
#include <weft/base/views.hpp>
#include <weft/graph/formula.hpp>
#include <weft/runtime/storage.hpp>

namespace weft::detail {

enum class node_kind : std::uint8_t {
  stored,  // a tensor
  view,    // its one input, seen through another layout
  map,     // elementwise
  concat,
  // The heavy operations. Each has a file that holds its node and its geometry.
  product,
  convolution,
  resampling,
  reduction,
  normalization,
  ranking,
};

// Rises from 1. Unlike an address, it is never used again.
inline index_t next_serial() {
  auto& last = process_wide("last serial", [] { return std::atomic<index_t>(0); });
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

struct node;
using node_ref = ref<const node>;

struct node : counted {
  node(node_kind what, dtype element, const layout& placed, backend& on)
      : kind(what), type(element), where(placed), home(&on) {}

  const ints& shape() const { return where.shape; }
  bool is_heavy() const { return kind >= node_kind::product; }

  node_kind kind;
  // How the values are, or would be, held in memory. A half expression has f32 here.
  dtype type;
  layout where;
  backend* home;
  list<node_ref> inputs;
  // Stored nodes only.
  ref<storage> memory;
  packing packed = packing::dense;
  index_t count_in_row_major = 0;  // row_major_count(where), which the shortest way needs at once
  // Rises with creation, so a node's inputs all have lower ones. Stored nodes need none.
  index_t serial = kind == node_kind::stored ? 0 : next_serial();
};

struct map_node : node {
  map_node(dtype element, const layout& placed, backend& on, const formula& computes)
      : node(node_kind::map, element, placed, on), code(&computes) {}

  const formula* code;
  std::array<scalar_bits, max_formula_scalars> scalars;
  // Rounds to `type` by being stored, so it is never fused into what reads it.
  bool must_be_stored = false;
  // A heavy operation of this shape comes before it, and could take it as its epilogue.
  bool follows_heavy = false;
};

struct concat_node : node {
  concat_node(dtype element, const layout& placed, backend& on, int along, const formula& copies)
      : node(node_kind::concat, element, placed, on), axis(along), copy(&copies) {}

  int axis;
  const formula* copy;
};

// Computes in working_type(type), and hands its values to the epilogue in that type.
struct heavy_node : node {
  heavy_node(node_kind what, dtype element, const layout& placed, node_ref input,
             host_function kernel)
      : node(what, element, placed, *input->home), host_kernel(kernel) {
    inputs.reserve(2);
    inputs.push_back(std::move(input));
  }

  // Whether it reads its inputs from memory directly, with no prologue.
  bool has_factors() const { return kind == node_kind::product || kind == node_kind::convolution; }

  host_function host_kernel;
};

// The type of a temporary that holds an expression of this type.
constexpr dtype unrounded(dtype type) {
  return type == dtype::f16 ? dtype::f32 : type;
}

inline void check_same_device(const char* operation, const backend& a, const backend& b) {
  if (&a == &b) return;
  fail<device_error>({operation, ": operands are on different devices (", a.about.name, " and ",
                      b.about.name, "), but need to be on one: move them with to()"});
}

inline void check_supported(const char* operation, const backend& on, dtype type) {
  if (type != dtype::f64 || on.about.has_double) return;
  fail<device_error>({operation, ": needs double, which ", on.about.name, " does not support"});
}

inline node_ref make_stored(ref<storage> memory, dtype type, const layout& where) {
  auto made = make_ref<node>(node_kind::stored, type, where, memory->home());
  made->memory = std::move(memory);
  made->count_in_row_major = row_major_count(where);
  made->packed = made->count_in_row_major > 0 ? packing::dense : packing_of(where);
  return made;
}

// New memory with a dense layout, not yet fetched from the pool.
inline node_ref make_unallocated(backend& on, dtype type, const layout& where) {
  return make_stored(make_ref<storage>(on, where.size() * size_of(type)), type, where);
}

inline node_ref make_empty(const char* operation, backend& on, dtype type, const layout& where) {
  check_supported(operation, on, type);
  node_ref made = make_unallocated(on, type, where);
  made->memory->allocate();
  return made;
}

// `where` was derived from `of.where`.
inline node_ref make_view(const node& of, const layout& where) {
  if (of.kind == node_kind::stored) return make_stored(of.memory, of.type, where);
  if (where == of.where) return node_ref(&of);
  auto made = make_ref<node>(node_kind::view, of.type, where, *of.home);
  made->inputs.push_back(of.kind == node_kind::view ? of.inputs[0] : node_ref(&of));
  made->packed = packing_of(where);
  return made;
}

// A result takes the memory order of its first operand of the full shape.
inline layout elementwise_layout(const ints& shape, std::span<const node_ref> inputs) {
  const node* main = nullptr;
  for (const node_ref& input : inputs) {
    if (input->shape() != shape) continue;
    if (main == nullptr) main = input.get();
    if (input->packed == packing::overlapping) continue;  // a broadcast has no order of its own
    main = input.get();
    break;
  }
  return main != nullptr ? dense_layout(shape, memory_order(main->where)) : row_major(shape);
}

[[gnu::noinline]] inline ref<map_node> make_map(const formula& code, dtype type,
                                                const layout& where, backend& on,
                                                std::span<const node_ref> inputs,
                                                std::span<const scalar_bits> scalars) {
  auto made = make_ref<map_node>(type, where, on, code);
  made->inputs.assign(inputs.begin(), inputs.end());
  std::copy(scalars.begin(), scalars.end(), made->scalars.begin());
  for (const node_ref& input : inputs) {
    const bool leads = input->is_heavy() || (input->kind == node_kind::map &&
                                             static_cast<const map_node&>(*input).follows_heavy);
    made->follows_heavy |= leads && input->shape() == where.shape;
  }
  return made;
}

// The same values, held as `type` and laid out as `where`.
inline node_ref make_copy(const formula& copy, const node_ref& of, dtype type,
                          const layout& where) {
  auto made = make_map(copy, type, where, *of->home, {&of, 1}, {});
  made->must_be_stored = type == dtype::f16 && of->type != dtype::f16;
  return made;
}

}  // namespace weft::detail
