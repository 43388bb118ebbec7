// Orders the groups so that little memory is live at once. It goes depth first from the results,
// with the hungriest input first, as Sethi and Ullman order registers. And a group that frees more
// than it takes runs as soon as it can.
#pragma once

#include <weft/compiler/partition.hpp>

namespace weft::detail::compiler {

class scheduler {
 public:
  WEFT_COLD scheduler(const graph& g, const readers& users, partition& parts)
      : parts_(parts), tasks_(parts.groups.size()) {
    for (index_t number = 0; number < tasks_.size(); ++number) {
      for (const value_id member : parts.groups[number].members) {
        for (const use& input : g[member].inputs) link(parts.of[input.of].group, number);
        if (!parts.is_stored(g, users, member)) continue;
        const value& stored = g[member];
        if (stored.is_result()) roots_.push_back(number);
        if (stored.slot == none && stored.owner == none) {
          tasks_[number].bytes += stored.where.size() * size_of(stored.type);
        }
      }
      rank_inputs(tasks_[number]);
    }
  }

  // Returns how many groups it moved.
  WEFT_COLD index_t run() && {
    visit_in_order(
        tasks_.size(), roots_,
        [&](index_t number, index_t i) {
          return i < tasks_[number].inputs.size() ? tasks_[number].inputs[i] : none;
        },
        [&](index_t number) {
          run_and_free(smaller_sibling(number));
          run_and_free(number);
        });
    index_t moved = 0;
    list<group> ordered;
    for (const index_t number : order_) {
      if (!ordered.empty() && number < order_[ordered.size() - 1]) ++moved;
      for (const value_id member : parts_.groups[number].members) {
        parts_.of[member].group = ordered.size();
      }
      ordered.push_back(std::move(parts_.groups[number]));
    }
    parts_.groups = std::move(ordered);
    return moved;
  }

 private:
  struct task {
    list<index_t> inputs;
    list<index_t> readers;
    index_t bytes = 0;  // that it leaves for them
    index_t need = 0;   // to compute it from nothing, as if the graph were a tree
    index_t inputs_done = 0;
    index_t readers_done = 0;
    bool is_done = false;
  };

  void link(index_t producer, index_t number) {
    if (producer == none || producer == number) return;
    list<index_t>& known = tasks_[producer].readers;
    if (!known.empty() && known.back() == number) return;
    known.push_back(number);
    tasks_[number].inputs.push_back(producer);
  }

  WEFT_COLD void rank_inputs(task& each) {
    list<std::array<index_t, 2>> ranked;
    for (const index_t input : each.inputs) {
      ranked.push_back({tasks_[input].bytes - tasks_[input].need, input});
    }
    sort_pairs(ranked);
    index_t held = 0;
    for (index_t i = 0; i < ranked.size(); ++i) {
      const task& input = tasks_[each.inputs[i] = ranked[i][1]];
      each.need = std::max(each.need, held + input.need);
      held = std::min(held + input.bytes, max_elements);
    }
    each.need = std::min(std::max(each.need, held + each.bytes), max_elements);
  }

  bool frees_enough(const task& each) const {
    if (each.is_done || each.inputs_done < each.inputs.size()) return false;
    index_t freed = 0;
    for (const index_t number : each.inputs) {
      const task& input = tasks_[number];
      if (input.readers_done + 1 == input.readers.size()) freed += input.bytes;
    }
    return freed >= each.bytes;
  }

  // The only other reader of an input, if it would follow at once and is smaller. Ahead of it, it
  // needs no more memory, and the larger result can then take the input's place. Else itself.
  WEFT_COLD index_t smaller_sibling(index_t number) const {
    const task& each = tasks_[number];
    for (const index_t source : each.inputs) {
      const task& input = tasks_[source];
      if (input.readers.size() != 2 || input.bytes < each.bytes) continue;
      const index_t other = input.readers[input.readers[0] == number ? 1 : 0];
      const task& sibling = tasks_[other];
      if (sibling.inputs_done == sibling.inputs.size() && sibling.bytes < each.bytes) return other;
    }
    return number;
  }

  WEFT_COLD void run_and_free(index_t first) {
    list<index_t> candidates{first};
    while (!candidates.empty()) {
      const index_t number = candidates.back();
      candidates.pop_back();
      task& each = tasks_[number];
      if (each.is_done || (number != first && !frees_enough(each))) continue;
      each.is_done = true;
      order_.push_back(number);
      for (const index_t source : each.inputs) {
        task& input = tasks_[source];
        if (++input.readers_done + 1 != input.readers.size()) continue;
        for (const index_t other : input.readers) candidates.push_back(other);
      }
      for (const index_t next : each.readers) {
        if (++tasks_[next].inputs_done == tasks_[next].inputs.size()) candidates.push_back(next);
      }
    }
  }

  partition& parts_;
  list<task> tasks_;
  list<index_t> roots_;
  list<index_t> order_;
};

}  // namespace weft::detail::compiler
