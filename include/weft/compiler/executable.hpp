// A finished plan: fusions in order, over slots that are bound to memory each time that it runs.
#pragma once

#include <weft/compiler/lower.hpp>
#include <weft/compiler/trace.hpp>

namespace weft::detail::compiler {

// Any number of threads may run it at once. It keeps neither its device nor any tensor alive.
class executable {
 public:
  WEFT_COLD executable(const graph& g, lowered_graph plan)
      : steps_(std::move(plan.steps)),
        arena_bytes_(std::move(plan.temporary_bytes)),
        primitives_(std::move(plan.primitives)),
        launches_(steps_.size()) {
    for (const value& each : g.values) {
      if (each.is_heavy()) primitives_.push_back(each.op);
    }
    for (fusion& step : steps_) {
      step.prologue.extents_vary = step.epilogue.extents_vary = g.extents_vary;
    }
  }

  // `slots` has the inputs and then the results. `ahead` is shown every step before the first runs.
  WEFT_NOINLINE void run(backend& on, list<binding>& slots, const scalar_bits* scalars,
                         look_ahead* ahead = nullptr) const {
    const list<ref<storage>> arenas = add_arenas(on, slots);
    for (const ref<storage>& arena : arenas) arena->allocate();
    const bindings memory{slots, scalars};
    for (index_t i = 0; ahead != nullptr && i < steps_.size(); ++i) {
      fusion work = bound(steps_[i], memory);
      ahead->add(work);
    }
    for (index_t i = 0; i < steps_.size(); ++i) {
      if (tracer::is_on()) {
        fusion work = bound(steps_[i], memory);
        tracer::run(on, work, memory);
      } else if (on.about.is_host || !replay(on, i, memory)) {
        fusion work = bound(steps_[i], memory);
        if (ref<launch_sequence> made = on.run(work, memory)) remember(i, std::move(made));
      }
    }
    on.flush();
  }

  // Allocates and launches nothing.
  WEFT_COLD explanation explain(backend& on, list<binding> slots,
                                const scalar_bits* scalars) const {
    const list<ref<storage>> arenas = add_arenas(on, slots);
    explanation plan;
    for (const index_t bytes : arena_bytes_) plan.temporary_bytes += bytes;
    for (const fusion& step : steps_) {
      fusion work = bound(step, {slots, scalars});
      plan.text += join({"pass ", ++plan.passes, ": ", summarize(work), "\n"});
      plan.text += on.describe(work) + "\n";
    }
    return plan;
  }

  std::span<const fusion> steps() const { return steps_; }

  // With room for the launches that each step comes to remember, and their tables.
  index_t bytes() const {
    index_t total = bytes_of<executable>;
    for (const fusion& step : steps_) {
      total += 2 * (bytes_of<fusion> +
                    bytes_in(step.direct, step.prologue.operands, step.epilogue.operands));
      if (step.kind() != node_kind::resampling) continue;
      const ints& shape = step.epilogue.shape;
      const index_t longest = *std::max_element(shape.begin(), shape.end());
      total += std::min(launch_sequence::most_table_bytes / 64, longest) * 64;
    }
    return total;
  }

 private:
  // A step's launches differ with its tensors' offsets, as when a loop goes to and fro.
  static constexpr index_t most_sequences = 4;

  list<ref<storage>> add_arenas(backend& on, list<binding>& slots) const {
    list<ref<storage>> arenas;
    for (const index_t bytes : arena_bytes_) {
      arenas.push_back(make_ref<storage>(on, on.pool.size_at_hand(bytes)));
      slots.push_back({arenas.back().get(), 0});
    }
    return arenas;
  }

  WEFT_NOINLINE static fusion bound(const fusion& step, const bindings& to) {
    fusion work = step;
    work.for_each_operand([&](operand& each) {
      const binding& slot = to.slots[to_size(each.slot)];
      each.memory = slot.memory;
      each.offset += slot.offset;
    });
    for (fused_work* side : {&work.prologue, &work.epilogue}) {
      for (stage& each : side->stages) each.scalars = to.scalars + each.first_scalar;
    }
    return work;
  }

  ref<const launch_sequence> latest(index_t step) const {
    const bookkeeping_lock lock;
    return launches_[step];
  }

  bool replay(backend& on, index_t step, const bindings& memory) const {
    const ref<const launch_sequence> newest = latest(step);
    for (const launch_sequence* each = newest.get(); each != nullptr; each = each->older.get()) {
      if (each->replay(on, memory)) return true;
    }
    return false;
  }

  void remember(index_t step, ref<launch_sequence> made) const {
    made->older = latest(step);
    index_t count = 0;
    for (const launch_sequence* each = made.get(); each != nullptr; each = each->older.get())
      ++count;
    if (count > most_sequences) made->older = {};
    ref<const launch_sequence> replaced = std::move(made);  // released once the lock is
    const bookkeeping_lock lock;
    std::swap(launches_[step], replaced);
  }

  list<fusion> steps_;
  list<index_t> arena_bytes_;
  list<ref<const primitive>> primitives_;  // which the steps point to
  mutable list<ref<const launch_sequence>> launches_;
};

}  // namespace weft::detail::compiler
