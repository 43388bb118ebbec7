// Lowers the peak of a large function's memory on the CPU: the step at the peak writes its result
// over a temporary that it is the last to read, and so on while that helps.
#pragma once

#include <weft/compiler/overwrite.hpp>

namespace weft::detail::compiler {

class input_overwriter {
 public:
  WEFT_COLD explicit input_overwriter(lowered_graph& plan) : plan_(plan) {
    for (const index_t bytes : plan.temporary_bytes) {
      now_.places.push_back({now_.places.size(), 0});
      now_.blocks.push_back({none, none, 0, bytes});
    }
    for (index_t step = 0; step < plan.steps.size(); ++step) {
      plan.steps[step].for_each_operand([&](const operand& each) {
        if (each.slot < plan.first_temporary) return;
        block& own = now_.blocks[each.slot - plan.first_temporary];
        if (own.first_step == none) own.first_step = step;
        own.last_step = step;
      });
    }
  }

  // Returns how many steps it changed.
  WEFT_COLD index_t run(const choices& variants) && {
    constexpr index_t least_peak = 256 << 20;  // under that, kernels had better be at their fastest
    constexpr index_t most_changes = 256;      // which keeps planning linear
    peak highest = find_peak();
    if (!variants.choose(choice::overwrite_inputs, highest.bytes >= least_peak)) return 0;
    state best = now_;
    index_t least_bytes = highest.bytes;
    while (now_.changes.size() < most_changes && highest.bytes > 0 && overwrite_at(highest.step)) {
      highest = find_peak();
      if (highest.bytes >= least_bytes) continue;
      least_bytes = highest.bytes;
      best = now_;
    }
    apply(best);
    return best.changes.size();
  }

 private:
  // Memory that temporaries take over from one another. Offsets count from its first one's start.
  struct block {
    index_t first_step, last_step;
    index_t begin, end;
  };

  struct place {
    index_t block;
    index_t offset;
  };

  struct change {
    index_t step;
    bool is_in_bands;
  };

  struct state {
    list<place> places;  // of each temporary
    list<block> blocks;
    list<change> changes;
  };

  struct peak {
    index_t step = none;
    index_t bytes = 0;
  };

  WEFT_COLD peak find_peak() const {
    list<index_t> growth(plan_.steps.size() + 1);
    for (const block& each : now_.blocks) {
      growth[each.first_step] += each.end - each.begin;
      growth[each.last_step + 1] -= each.end - each.begin;
    }
    peak highest;
    for (index_t step = 0, live = 0; step < plan_.steps.size(); ++step) {
      live += growth[step];
      if (live > highest.bytes) highest = {step, live};
    }
    return highest;
  }

  // The number of the temporary, if the operand is all of one.
  index_t whole_temporary(const operand& of, const ints& shape) const {
    const index_t number = of.slot - plan_.first_temporary;
    const bool is_whole = number >= 0 && of.offset == 0 &&
                          product(shape) * size_of(of.type) == plan_.temporary_bytes[number];
    return is_whole ? number : none;
  }

  WEFT_COLD bool overwrite_at(index_t step) {
    const fusion& work = plan_.steps[step];
    const index_t result = whole_temporary(work.destination(), work.epilogue.shape);
    if (result == none || now_.places[result].block != result) return false;
    block& own = now_.blocks[result];
    if (own.first_step != step) return false;
    for (const overwrite& way : ways_to_overwrite(work)) {
      const index_t input = whole_temporary(*way.input, *way.shape);
      if (input == none) continue;
      const place from = now_.places[input];
      block& taken = now_.blocks[from.block];
      if (taken.last_step != step) continue;
      const index_t shift = from.offset - way.lead_bytes;
      for (place& each : now_.places) {
        if (each.block == result) each = {from.block, each.offset + shift};
      }
      taken = {taken.first_step, own.last_step, std::min(taken.begin, own.begin + shift),
               std::max(taken.end, own.end + shift)};
      own.begin = own.end = 0;
      now_.changes.push_back({step, way.lead_bytes > 0});
      return true;
    }
    return false;
  }

  WEFT_COLD void apply(const state& chosen) {
    list<bool> is_in_bands(plan_.steps.size());
    for (const change& each : chosen.changes) is_in_bands[each.step] = each.is_in_bands;
    list<fusion> steps;
    for (index_t number = 0; fusion & step : plan_.steps) {
      step.for_each_operand([&](operand& each) {
        if (each.slot < plan_.first_temporary) return;
        const place at = chosen.places[each.slot - plan_.first_temporary];
        each.slot = plan_.first_temporary + at.block;
        each.offset += (at.offset - chosen.blocks[at.block].begin) / size_of(each.type);
      });
      if (!is_in_bands[number++]) {
        steps.push_back(std::move(step));
        continue;
      }
      for (const band& rows : bands_of(step))
        steps.push_back(on_band(step, rows, plan_.primitives));
    }
    plan_.steps = std::move(steps);
    for (index_t number = 0; const block& each : chosen.blocks) {
      plan_.temporary_bytes[number++] = each.end - each.begin;
    }
  }

  lowered_graph& plan_;
  state now_;
};

WEFT_COLD inline index_t overwrite_inputs(const backend& on, lowered_graph& plan) {
  return on.about.is_host ? input_overwriter(plan).run(on.variants) : 0;
}

}  // namespace weft::detail::compiler
