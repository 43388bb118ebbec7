// Packs the temporaries into arenas, where those whose lifetimes do not meet share bytes. The
// largest are placed first, each at the lowest offset that is free throughout its life.
#pragma once

#include <weft/compiler/lower.hpp>

namespace weft::detail::compiler {

class memory_planner {
 public:
  // An arena has at most `arena_limit` bytes, unless one temporary needs more.
  // Without `may_share`, each lives from the first step to the last.
  WEFT_COLD memory_planner(lowered_graph& plan, index_t arena_limit, bool may_share)
      : plan_(plan),
        limit_(arena_limit / alignment * alignment),
        blocks_(plan.temporary_bytes.size()) {
    for (index_t step = 0; step < plan.steps.size(); ++step) {
      plan.steps[step].for_each_operand([&](const operand& each) {
        if (each.slot >= plan.first_temporary)
          blocks_[each.slot - plan.first_temporary].last = step;
      });
    }
    list<index_t> live;
    for (index_t step = 0; step < plan.steps.size(); ++step) {
      const auto has_died = [&](index_t other) { return may_share && blocks_[other].last < step; };
      live.resize(std::remove_if(live.begin(), live.end(), has_died) - live.begin());
      plan.steps[step].for_each_operand([&](const operand& each) {
        if (each.slot >= plan.first_temporary) begin_life(each.slot - plan.first_temporary, live);
      });
    }
  }

  // Leaves the arenas as the plan's temporaries.
  WEFT_COLD void run() && {
    list<std::array<index_t, 2>> by_size;
    for (index_t number = 0; number < blocks_.size(); ++number) {
      if (blocks_[number].bytes == none) continue;  // no step uses it
      by_size.push_back({blocks_[number].is_apart ? 1 : -blocks_[number].bytes, number});
    }
    sort_pairs(by_size);
    for (const auto& [size, number] : by_size) place(blocks_[number]);
    for (fusion& step : plan_.steps) {
      step.for_each_operand([&](operand& each) {
        if (each.slot < plan_.first_temporary) return;
        const block& placed = blocks_[each.slot - plan_.first_temporary];
        each.slot = plan_.first_temporary + placed.arena;
        each.offset += placed.offset / size_of(each.type);
      });
    }
    plan_.temporary_bytes = std::move(arenas_);
  }

 private:
  static constexpr index_t alignment = 128;
  // Past so many at once, a temporary shares with none. That keeps planning linear.
  static constexpr index_t most_live = 256;

  struct block {
    index_t bytes = none;
    index_t last = 0;
    list<index_t> neighbours;  // those that live when it does
    bool is_apart = false;
    index_t arena = none;
    index_t offset = 0;
  };

  WEFT_COLD void begin_life(index_t number, list<index_t>& live) {
    block& born = blocks_[number];
    if (born.bytes != none) return;
    born.bytes = plan_.temporary_bytes[number];
    born.is_apart = live.size() >= most_live;
    if (born.is_apart) return;
    born.neighbours = live;
    for (const index_t other : live) blocks_[other].neighbours.push_back(number);
    live.push_back(number);
  }

  WEFT_COLD index_t lowest_free(const block& wanted, index_t arena) const {
    if (wanted.is_apart) return round_up(arenas_[arena], alignment);
    list<std::array<index_t, 2>> taken;
    for (const index_t number : wanted.neighbours) {
      const block& other = blocks_[number];
      if (other.arena == arena) taken.push_back({other.offset, other.offset + other.bytes});
    }
    sort_pairs(taken);
    index_t offset = 0;
    for (const auto& [first, end] : taken) {
      if (offset + wanted.bytes <= first) break;
      offset = std::max(offset, round_up(end, alignment));
    }
    return offset;
  }

  WEFT_COLD void place(block& wanted) {
    for (index_t arena = 0; wanted.arena == none; ++arena) {
      if (arena == arenas_.size()) arenas_.push_back(wanted.is_apart ? 0 : wanted.bytes);
      const index_t offset = lowest_free(wanted, arena);
      if (offset > 0 && offset + wanted.bytes > std::max(limit_, arenas_[arena])) continue;
      wanted.arena = arena;
      wanted.offset = offset;
      arenas_[arena] = std::max(arenas_[arena], offset + wanted.bytes);
    }
  }

  lowered_graph& plan_;
  const index_t limit_;
  list<block> blocks_;
  list<index_t> arenas_;
};

}  // namespace weft::detail::compiler
