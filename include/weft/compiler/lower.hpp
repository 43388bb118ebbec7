// Turns each group of values into a fusion, whose operands name slots.
#pragma once

#include <weft/compiler/partition.hpp>

namespace weft::detail::compiler {

// Slots are numbered in this order: the graph's inputs, its results, and then the temporaries.
struct lowered_graph {
  list<fusion> steps;
  index_t first_temporary = 0;
  list<index_t> temporary_bytes;
  list<ref<const primitive>> primitives;  // that steps have, and the graph does not
};

class lowering {
 public:
  lowering(const graph& g, const readers& users, const partition& parts)
      : g_(g), users_(users), parts_(parts), slots_(g.size()), sources_(g.size()) {}

  WEFT_COLD lowered_graph run() && {
    made_.first_temporary = g_.inputs.size() + g_.results.size();
    const auto is_step = [&](const group& each) {
      return !each.is_passive && !each.members.empty() && g_[each.members.back()].where.size() > 0;
    };
    made_.steps.reserve(std::count_if(parts_.groups.begin(), parts_.groups.end(), is_step));
    std::fill(slots_.begin(), slots_.end(), none);
    for (const group& each : parts_.groups) {
      if (is_step(each)) lower(each, made_.steps.emplace_back());
    }
    return std::move(made_);
  }

 private:
  using origin = value_source::origin;

  WEFT_COLD index_t slot_of(value_id id) {
    if (g_[id].owner != none) id = g_[id].owner;
    const value& owner = g_[id];
    if (owner.slot != none) return owner.slot + (owner.is_input() ? 0 : g_.inputs.size());
    if (slots_[id] == none) {
      slots_[id] = made_.first_temporary + made_.temporary_bytes.size();
      made_.temporary_bytes.push_back(owner.where.size() * size_of(owner.type));
    }
    return slots_[id];
  }

  WEFT_COLD operand operand_for(const use& read, const ints& shape) {
    return {.type = g_[read.of].type,
            .offset = read.view.offset,
            .strides = broadcast_strides(read.view, shape),
            .slot = slot_of(read.of)};
  }

  // `reader` is the formula that takes the value, as its input `input`.
  WEFT_COLD value_source source_of(value_id by, index_t input, fused_work& work,
                                   const formula* reader) {
    const use& read = g_[by].inputs[input];
    if (parts_.of[read.of].group == parts_.of[by].group) return sources_[read.of];
    operand wanted = operand_for(read, work.shape);
    wanted.reader = reader;
    wanted.reader_input = static_cast<int>(input);
    index_t index = 0;
    while (index < work.operands.size() && !work.operands[index].names_same(wanted)) ++index;
    if (index == work.operands.size()) work.operands.push_back(wanted);
    return {origin::operand, static_cast<std::uint8_t>(index)};
  }

  WEFT_COLD void add_map(value_id id, fused_work& work) {
    const value& map = g_[id];
    stage added{.code = map.code, .first_scalar = map.first_scalar};
    for (index_t i = 0; i < map.inputs.size(); ++i) {
      added.inputs[to_size(i)] = source_of(id, i, work, map.code);
    }
    sources_[id] = added.inputs[0];
    if (map.is_copy()) return;
    sources_[id] = {origin::stage, static_cast<std::uint8_t>(work.stages.size())};
    work.stages.push_back(added);
  }

  WEFT_COLD void add_heavy(value_id id, fusion& made) {
    const value& heavy = g_[id];
    sources_[id] = {origin::heavy, 0};
    made.direct.reserve(heavy.inputs.size() - (has_prologue(heavy.kind) ? 1 : 0));
    for (index_t i = 0; i < heavy.inputs.size(); ++i) {
      const use& input = heavy.inputs[i];
      if (reads_directly(heavy.kind, i)) {
        made.direct.push_back({operand_for(input, input.view.shape), input.view.shape});
      } else {
        made.prologue.result = source_of(id, i, made.prologue, nullptr);
      }
    }
    for (const reader& each : users_.of(id)) {
      if (g_[each.id].kind != node_kind::second_result) continue;
      made.second_result = operand_for(g_.whole(each.id), heavy.shape());
    }
  }

  // The destination gets the last stage's values, and any others go to further operands.
  WEFT_COLD void add_stores(const group& from, fusion& made) {
    fused_work& work = made.epilogue;
    const value_source last{origin::stage, static_cast<std::uint8_t>(work.stages.size() - 1)};
    for (const value_id id : from.members) {
      if (!parts_.is_stored(g_, users_, id)) continue;
      const operand target = operand_for(g_.whole(id), work.shape);
      if (work.operands[0].slot == none && (work.stages.empty() || sources_[id] == last)) {
        work.operands[0] = target;
        work.result = sources_[id];
        if (!made.op) made.host_kernel = g_[id].code->host_kernel;
      } else {
        work.stores.push_back({sources_[id], static_cast<std::uint8_t>(work.operands.size())});
        work.operands.push_back(target);
      }
    }
  }

  WEFT_COLD void lower(const group& from, fusion& made) {
    made.epilogue.shape = g_[from.members.back()].shape();
    made.epilogue.operands.emplace_back();
    if (from.heavy != none) {
      const value& heavy = g_[from.heavy];
      made.op = heavy.op.get();
      made.type = unrounded(heavy.type);
      made.host_kernel = heavy.op->host_kernel;
      if (has_prologue(heavy.kind)) made.prologue.shape = heavy.inputs[0].view.shape;
    }
    for (const value_id id : from.members) {
      if (id == from.heavy) {
        add_heavy(id, made);
      } else {
        add_map(id, parts_.of[id].part == side::prologue ? made.prologue : made.epilogue);
      }
    }
    add_stores(from, made);
  }

  const graph& g_;
  const readers& users_;
  const partition& parts_;
  list<index_t> slots_;
  list<value_source> sources_;  // of each member, within its own side of its fusion
  lowered_graph made_;
};

}  // namespace weft::detail::compiler
