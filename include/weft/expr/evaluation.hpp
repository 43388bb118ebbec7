// Turns an expression into a plan node, or into values. Nothing here is a template.
#pragma once

#include <weft/compiler/transfer.hpp>
#include <weft/cpu/short_cut.hpp>

namespace weft::detail {

// An expression's data, without its type.
struct leaves {
  std::span<const node_ref> inputs;
  std::span<const scalar_bits> scalars;
  const ints& shape;

  backend& home() const { return *inputs[0]->home; }
};

[[gnu::noinline]] inline node_ref make_formula_node(const formula& code, dtype type,
                                                    const leaves& from) {
  check_supported("cast", from.home(), type);
  return make_map(code, unrounded(type), elementwise_layout(from.shape, from.inputs), from.home(),
                  from.inputs, from.scalars);
}

// `code` yields values of the destination's type, of which `copy` is the identity formula.
inline void store_formula(const node& destination, const formula& code, const formula& copy,
                          const leaves& from) {
  if (!is_tracing() &&
      cpu::short_cut::try_to_run(destination, code, from.inputs, from.scalars.data())) {
    destination.home->kernels_launched.add_one();
    return;
  }
  if (code.is_copy()) return evaluate_into(destination, *from.inputs[0], copy);
  // A node of the destination's shape is computed right there, so its own layout is never used.
  const layout where = from.shape == destination.shape()
                           ? destination.where
                           : elementwise_layout(from.shape, from.inputs);
  evaluate_into(destination,
                *make_map(code, unrounded(destination.type), where, *destination.home, from.inputs,
                          from.scalars),
                copy);
}

[[gnu::noinline]] inline void assign_formula(const char* operation, const node& destination,
                                             const formula& code, const formula& copy,
                                             const leaves& from) {
  check_writable(operation, destination);
  if (!from.inputs.empty()) check_same_device(operation, *destination.home, from.home());
  check_broadcast(operation, from.shape, destination.shape());
  store_formula(destination, code, copy, from);
}

[[gnu::noinline]] inline node_ref evaluate_formula(dtype type, const formula& code,
                                                   const formula& copy, const leaves& from) {
  node_ref result =
      make_empty("eval", from.home(), type, elementwise_layout(from.shape, from.inputs));
  store_formula(*result, code, copy, from);
  return result;
}

// Row-major values, into the caller's memory.
[[gnu::noinline]] inline void read_values(const node& source, dtype type, const formula& copy,
                                          void* to) {
  const layout where = row_major(source.shape());
  const node_ref target =
      make_stored(make_ref<storage>(cpu::host_backend::instance(), to, nullptr), type, where);
  if (source.home->about.is_host) return evaluate_into(*target, source, copy);
  const bool is_ready = source.kind == node_kind::stored && source.type == type;
  copy_across(*(is_ready ? node_ref(&source) : evaluate_new(source, type, where, copy)), *target,
              copy);
}

// A view if strides can show the shape, and otherwise a view of a row-major copy: a tensor's is
// made at once, and an expression's when it is evaluated.
[[gnu::noinline]] inline node_ref reshaped(const node_ref& source, const ints& wanted,
                                           bool is_tensor, const formula& copy) {
  const ints shape = reshape_target(source->shape(), wanted);
  if (const std::optional<layout> where = reshape(source->where, shape)) {
    return make_view(*source, *where);
  }
  if (!is_tensor) {
    return make_view(*make_copy(copy, source, source->type, row_major(source->shape())),
                     row_major(shape));
  }
  node_ref copied = evaluate_new(*source, source->type, row_major(source->shape()), copy);
  copied->memory->read_only_because = "it is a reshape that had to copy, so a write would be lost";
  return make_view(*(source->memory->frozen ? frozen(copied) : copied), row_major(shape));
}

}  // namespace weft::detail
