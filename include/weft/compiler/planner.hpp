// Cuts a graph into passes.
//
// It works backwards from the result. Each pass starts as a request for one node, and a node is
// looked at once all its readers have been: it is then either fused into the one pass that wants
// it, or given a temporary and a pass of its own. Nothing recurses, so graphs may be deep.
#pragma once

#include <algorithm>

#include <weft/graph/fusion.hpp>

namespace weft::detail {

struct planned_pass {
  fusion work;
  // False once a concat has taken over its destination.
  bool is_needed = true;
  // Requests not yet answered, in the epilogue and the prologue.
  std::array<int, 2> open_requests{};
  // Temporaries that nothing reads after this pass.
  list<ref<storage>> last_reader_of;
};

class planner {
 public:
  // The passes that put `root` into the stored node `destination`, the last to run first.
  // `copy` is the identity formula of their working type.
  static list<planned_pass> plan(const node& root, const node& destination, const formula& copy) {
    planner state;
    state.passes_.reserve(2);
    state.requests_.reserve(8);
    const index_t last = state.add_pass(*destination.memory, destination.type, destination.where);
    state.request_copy(last, root, copy);
    while (!state.requests_.empty()) state.answer_newest_node();
    for (planned_pass& planned : state.passes_) {
      put_in_running_order(planned.work.prologue);
      put_in_running_order(planned.work.epilogue);
    }
    return std::move(state.passes_);
  }

 private:
  enum class side : std::uint8_t { epilogue, prologue, factor };
  static constexpr int result_slot = -1;

  // A place in a pass that waits for a node's value.
  struct request {
    const node* wanted;
    const node* seen_as;  // `wanted`, or a view of it
    index_t fusion;
    side part;
    int stage;  // or result_slot
    int input;
    const formula* reader;

    bool operator<(const request& other) const { return wanted->serial < other.wanted->serial; }
  };

  index_t add_pass(storage& memory, dtype type, const layout& where) {
    fused_work& epilogue = passes_.emplace_back().work.epilogue;
    epilogue.shape = where.shape;
    epilogue.operands.reserve(4);
    epilogue.operands.push_back({&memory, type, where.offset, where.strides});
    return passes_.size() - 1;
  }

  fused_work& work_of(const request& asked) {
    fusion& work = passes_[asked.pass].work;
    return asked.part == side::prologue ? work.prologue : work.epilogue;
  }

  int& open_requests(const request& asked) {
    return passes_[asked.pass].open_requests[asked.part == side::prologue ? 1 : 0];
  }

  value_source& slot_of(const request& asked) {
    fused_work& work = work_of(asked);
    if (asked.stage == result_slot) return work.result;
    return work.stages[asked.stage].inputs[to_size(asked.input)];
  }

  void request_copy(index_t into, const node& source, const formula& copy) {
    passes_[into].work.host_kernel = copy.host_kernel;
    ask({&source, &source, into, side::epilogue, result_slot, 0, &copy});
  }

  [[gnu::noinline]] void ask(request asked) {
    if (asked.wanted->kind == node_kind::stored) return bind(asked, *asked.wanted->memory);
    if (asked.wanted->kind == node_kind::view) asked.wanted = asked.wanted->inputs[0].get();
    ++open_requests(asked);
    requests_.push_back(asked);
    std::push_heap(requests_.begin(), requests_.end());
  }

  // Answers a request with memory.
  [[gnu::noinline]] void bind(const request& asked, storage& memory) {
    const layout& where = asked.seen_as->where;
    const bool is_factor = asked.part == side::factor;
    fused_work& work = work_of(asked);
    const operand read{
        &memory,      asked.seen_as->type,
        where.offset, is_factor ? where.strides : broadcast_strides(where, work.shape),
        asked.reader, asked.input};
    if (is_factor) {
      passes_[asked.pass].work.factors[to_size(asked.input)] = read;
      return;
    }
    index_t index = asked.part == side::epilogue ? 1 : 0;
    for (; index < work.operands.size(); ++index) {
      const operand& known = work.operands[index];
      if (known.memory == read.memory && known.offset == read.offset && known.type == read.type &&
          known.strides == read.strides) {
        break;
      }
    }
    if (index == work.operands.size()) work.operands.push_back(read);
    slot_of(asked) = {value_source::origin::operand, static_cast<std::uint8_t>(index)};
  }

  void answer_newest_node() {
    const node& current = *requests_.front().wanted;
    readers_.clear();
    while (!requests_.empty() && requests_.front().wanted == &current) {
      std::pop_heap(requests_.begin(), requests_.end());
      readers_.push_back(requests_.back());
      requests_.pop_back();
      --open_requests(readers_.back());
    }
    look_through_view(current);
    if (!can_fuse(current)) give_temporary(current);
    if (current.kind == node_kind::map) {
      fuse_map(static_cast<const map_node&>(current));
    } else if (current.kind == node_kind::concat) {
      fuse_concat(static_cast<const concat_node&>(current));
    } else {
      fuse_heavy(static_cast<const heavy_node&>(current));
    }
  }

  bool is_plain_copy(const request& asked) const {
    return readers_.size() == 1 && asked.part == side::epilogue && asked.stage == result_slot &&
           asked.seen_as->shape() == passes_[asked.pass].work.epilogue.shape;
  }

  // To copy a reshaped or permuted node to memory laid out like it, compute the node right there.
  void look_through_view(const node& current) {
    request& asked = readers_[0];
    const node& view = *asked.seen_as;
    if (&view == &current || !is_plain_copy(asked)) return;
    fused_work& work = work_of(asked);
    if (view.packed != packing::dense || view.where.size() != current.where.size() ||
        !same_steps(view.shape(), view.where.strides, work.operands[0].strides)) {
      return;
    }
    work.shape = current.shape();
    work.operands[0].strides = current.where.strides;
    asked.seen_as = &current;
  }

  bool can_fuse(const node& current) {
    const request& first = readers_[0];
    for (const request& asked : readers_) {
      if (asked.seen_as != &current || asked.pass != first.pass || asked.part != first.part) {
        return false;
      }
    }
    if (first.part == side::factor) return false;
    if (current.kind == node_kind::concat) return is_plain_copy(first);
    const fused_work& work = work_of(first);
    const heavy_node* heavy = passes_[first.pass].work.heavy;
    const bool same_shape = current.shape() == work.shape;
    if (current.is_heavy()) return same_shape && heavy == nullptr;

    const auto& map = static_cast<const map_node&>(current);
    if (map.must_be_stored || (map.follows_heavy && !same_shape)) return false;
    // A resize reads each value several times.
    if (first.part == side::prologue && heavy->kind == node_kind::resampling &&
        (map.follows_heavy || !map.code->is_cheap)) {
      return false;
    }
    return work.stages.size() < max_stages &&
           work.operands.size() + open_requests(first) + map.inputs.size() <= max_operands;
  }

  // Points the readers at new memory, and leaves the pass that fills it as the only reader.
  void give_temporary(const node& current) {
    auto memory = make_ref<storage>(*current.home, current.where.size() * size_of(current.type));
    index_t last_reader = readers_[0].fusion;
    for (const request& asked : readers_) {
      bind(asked, *memory);
      last_reader = std::min(last_reader, asked.pass);
    }
    const index_t filler = add_pass(*memory, current.type, current.where);
    passes_[last_reader].last_reader_of.push_back(std::move(memory));
    readers_.clear();
    readers_.push_back({&current, &current, filler, side::epilogue, result_slot, 0, nullptr});
  }

  void fuse_map(const map_node& map) {
    const request first = readers_[0];
    fusion& whole = passes_[first.pass].work;
    if (whole.host_kernel == nullptr) whole.host_kernel = map.code->host_kernel;
    if (map.code->is_copy()) {
      for (request asked : readers_) {
        asked.wanted = asked.seen_as = map.inputs[0].get();
        if (asked.reader == nullptr) asked.reader = map.code;
        ask(asked);
      }
      return;
    }
    fused_work& work = work_of(first);
    const auto index = static_cast<std::uint8_t>(work.stages.size());
    work.stages.push_back({map.code, map.scalars.data(), {}});
    for (const request& asked : readers_) slot_of(asked) = {value_source::origin::stage, index};
    for (int i = 0; i < map.code->inputs; ++i) {
      const node* input = map.inputs[i].get();
      ask({input, input, first.pass, first.part, index, i, map.code});
    }
  }

  // Each part is computed straight into its slice of the destination.
  void fuse_concat(const concat_node& concat) {
    planned_pass& whole = passes_[readers_[0].pass];
    whole.is_needed = false;
    const operand target = whole.work.destination();
    index_t offset = target.offset;
    for (const node_ref& part : concat.inputs) {
      const layout slice{part->shape(), target.strides, offset};
      request_copy(add_pass(*target.memory, target.type, slice), *part, *concat.copy);
      offset += part->shape()[concat.axis] * target.strides[concat.axis];
    }
  }

  void fuse_heavy(const heavy_node& heavy) {
    const index_t index = readers_[0].fusion;
    for (const request& asked : readers_) slot_of(asked) = {value_source::origin::heavy, 0};
    fusion& work = passes_[index].work;
    work.heavy = &heavy;
    work.host_kernel = heavy.host_kernel;
    const bool has_factors = heavy.has_factors();
    if (!has_factors) work.prologue.shape = heavy.inputs[0]->shape();
    for (int i = 0; i < heavy.inputs.size(); ++i) {
      const node* input = heavy.inputs[i].get();
      ask({input, input, index, has_factors ? side::factor : side::prologue, result_slot, i,
           nullptr});
    }
  }

  // Stages were added readers first.
  static void put_in_running_order(fused_work& work) {
    const auto renumber = [&](value_source& source) {
      if (source.from != value_source::origin::stage) return;
      source.index = static_cast<std::uint8_t>(work.stages.size() - 1 - source.index);
    };
    std::reverse(work.stages.begin(), work.stages.end());
    renumber(work.result);
    for (stage& step : work.stages) {
      for (int i = 0; i < step.code->inputs; ++i) renumber(step.inputs[to_size(i)]);
    }
  }

  list<planned_pass> passes_;
  list<request> requests_;  // a heap, with the newest node on top
  list<request> readers_;   // the requests for the node in hand
};

}  // namespace weft::detail
