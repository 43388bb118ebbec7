// The values that depend on frozen tensors alone, and how one is computed while compiling.
#pragma once

#include <weft/compiler/build.hpp>

namespace weft::detail::compiler {

// For the values that a graph had when it was made.
class constness {
 public:
  WEFT_COLD explicit constness(const graph& g) : of_(g.size()) {
    for (value_id id = 0; id < g.size(); ++id) {
      const value& each = g[id];
      of_[id] = each.is_result() ? varying : uniform;
      if (each.is_input()) {
        const ref<storage>& memory = g.inputs[each.slot].memory;
        of_[id] = memory && memory->frozen ? frozen : varying;
      }
      for (const use& input : each.inputs) of_[id] = std::max(of_[id], of_[input.of]);
      if (g.extents_vary && g.home->about.is_host && is_mostly_padding(each)) of_[id] = varying;
    }
  }

  bool is_constant(value_id id) const { return id < of_.size() && of_[id] != varying; }
  // Unlike a constant that is made of scalars alone, which is cheaper to compute than to load.
  bool is_worth_keeping(value_id id) const { return of_[id] == frozen; }

 private:
  enum level : std::uint8_t { uniform, frozen, varying };

  // As a table of positions is, once it is padded to a length. To keep one for every length would
  // cost more than to copy it in every run.
  bool is_mostly_padding(const value& joined) const {
    if (joined.kind != node_kind::concat) return false;
    index_t kept = 0;
    for (const use& part : joined.inputs) kept += of_[part.of] == frozen ? part.view.size() : 0;
    return kept > 0 && kept < joined.where.size() / 4;
  }

  list<level> of_;
};

// The graph that computes `root` alone.
WEFT_COLD inline graph subgraph(const graph& g, value_id root) {
  graph part{.home = g.home, .results = {0}, .is_specialized = true};
  list<value_id> originals{root};
  hash_index known;
  for (value_id id = 0; id < originals.size(); ++id) {
    value copied = g[originals[id]];
    for (use& input : copied.inputs) {
      const auto is_it = [&](value_id other) { return originals[other] == input.of; };
      if (known.find(to_size(input.of), is_it) == none) {
        known.add(to_size(input.of), originals.size());
        originals.push_back(input.of);
      }
      input.of = known.find(to_size(input.of), is_it);
    }
    if (copied.is_input()) {
      part.inputs.push_back(g.inputs[std::exchange(copied.slot, part.inputs.size())]);
    } else if (copied.code != nullptr) {
      const std::span<const scalar_bits> scalars = g.scalars_of(copied);
      copied.first_scalar = part.scalars.size();
      for (const scalar_bits& each : scalars) part.scalars.push_back(each);
    }
    part.add(std::move(copied));
  }
  part[0].slot = 0;
  tidy(part);
  return part;
}

// All that its result depends on. Nothing, if that includes a heavy operation's attributes.
WEFT_COLD inline std::optional<cache_key> key_of_constant(const graph& part) {
  cache_key key;
  for (const tensor_slot& input : part.inputs) key.add({input.memory->frozen_as, input.offset});
  for (const scalar_bits& each : part.scalars) key.add({each.as<index_t>()});
  for (const value& each : part.values) {
    if (each.is_heavy()) return std::nullopt;
    key.add({static_cast<index_t>(each.kind), static_cast<index_t>(each.type), each.slot,
             each.op ? each.op->as<concatenation>().axis : each.first_scalar});
    key.add_address(each.code).add_lists(each.inputs.size(), each.shape(), each.where.strides);
    for (const use& input : each.inputs) {
      key.add_lists(input.of, input.view.shape, input.view.strides).add({input.view.offset});
    }
  }
  return key;
}

// Turns a constant into a frozen input. It is kept with the largest tensor that it comes from, so
// that plans for other shapes share it, and what is packed from it.
WEFT_COLD inline const storage& compute_constant(graph& g, value_id id) {
  graph part = subgraph(g, id);
  const dtype type = g[id].type;
  const auto compute = [&] {
    const index_t bytes = g[id].where.size() * size_of(type);
    ref<storage> result = allocate_storage(*g.home, bytes);
    list<binding> slots;
    for (const tensor_slot& input : part.inputs)
      slots.push_back({input.memory.get(), input.offset});
    slots.push_back({result.get(), 0});
    build_executable(part, {}).run(*g.home, slots, part.scalars.data());
    // Or later calls would use what a bad index left, and say nothing.
    if (std::ranges::any_of(part.values, &value::is_heavy)) g.home->check_indices();
    result->freeze(type);
    g.bytes_computed += bytes;
    return result;
  };
  const storage* largest = nullptr;
  for (const tensor_slot& input : part.inputs) {
    if (largest == nullptr || input.memory->bytes() > largest->bytes())
      largest = input.memory.get();
  }
  std::optional<cache_key> key = largest != nullptr ? key_of_constant(part) : std::nullopt;
  g.inputs.push_back(
      {key ? largest->packed_forms.get<storage>(std::move(*key), compute) : compute()});
  g[id] = {.kind = node_kind::stored, .type = type, .slot = g.inputs.size() - 1};
  return *g.inputs.back().memory;
}

}  // namespace weft::detail::compiler
