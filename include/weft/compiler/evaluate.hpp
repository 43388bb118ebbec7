// Runs or explains the passes of a plan.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

#include <weft/compiler/overlap.hpp>
#include <weft/compiler/planner.hpp>

namespace weft {

struct explanation {
  std::int64_t passes = 0;
  std::int64_t temporary_bytes = 0;  // summed over the results that are stored between passes
  std::string text;

  friend std::ostream& operator<<(std::ostream& stream, const explanation& plan) {
    return stream << plan.text;
  }
};

namespace detail {

inline bool has_work(const planned_pass& planned) {
  return planned.is_needed && product(planned.work.epilogue.shape) > 0;
}

// For example "product [4, 8] [8, 2] -> float [4, 2], 1 fused formula".
[[gnu::cold]] inline std::string summarize(const fusion& work) {
  constexpr std::array names{"product",   "convolution",   "resampling",
                             "reduction", "normalization", "ranking"};
  std::string text = "elementwise";
  if (work.heavy != nullptr) {
    text = names[static_cast<std::size_t>(work.heavy->kind) -
                 static_cast<std::size_t>(node_kind::product)];
    for (const node_ref& input : work.heavy->inputs) text += join({" ", input->shape()});
  }
  const index_t formulas = work.prologue.stages.size() + work.epilogue.stages.size();
  return join({text, " -> ", work.destination().type, " ", work.epilogue.shape, ", ", formulas,
               formulas == 1 ? " fused formula" : " fused formulas"});
}

inline bool is_tracing() {
  static const bool tracing = [] {
    const char* setting = std::getenv("WEFT_TRACE");
    return setting != nullptr && *setting != '\0' && *setting != '0';
  }();
  return tracing;
}

[[gnu::cold]] inline void run_traced(backend& on, fusion& work) {
  const std::string summary = summarize(work);
  fusion described = work;
  std::string kernels = on.describe(described);
  kernels.resize(std::min(kernels.size(), kernels.find('\n')));
  on.sync();
  const auto start = std::chrono::steady_clock::now();
  on.run(work);
  on.sync();
  const auto elapsed = std::chrono::steady_clock::now() - start;
  const auto microseconds = std::chrono::duration_cast<std::chrono::microseconds>(elapsed).count();
  std::fputs(join({"weft: ", summary, "; ", kernels, "; ", microseconds, " us\n"}).c_str(), stderr);
}

inline bool overwrites_its_operands(const list<planned_pass>& passes, const node& destination) {
  const auto writes_it = [&](const planned_pass& planned) {
    return has_work(planned) && planned.work.destination().memory == destination.memory.get();
  };
  const footprint written(*destination.memory, destination.type, destination.shape(),
                          destination.where.strides, destination.where.offset);
  auto writers = std::count_if(passes.begin(), passes.end(), writes_it);
  const bool has_one_writer = writers == 1;
  for (const planned_pass& planned : passes) {
    if (writers == 0) break;  // the rest run before anything is written
    if (!has_work(planned)) continue;
    if (reads_what_is_written(planned.work, written, has_one_writer && writes_it(planned))) {
      return true;
    }
    if (writes_it(planned)) --writers;
  }
  return false;
}

inline void run_passes(list<planned_pass>& passes, backend& on) {
  for (index_t i = passes.size(); i-- > 0;) {
    fusion& work = passes[i].work;
    work.destination().memory->allocate();
    if (has_work(passes[i])) is_tracing() ? run_traced(on, work) : on.run(work);
    for (const ref<storage>& temporary : passes[i].last_reader_of) temporary->deallocate();
  }
}

// `root` broadcasts to the writable, stored node `destination`, and has its working type, of
// which `copy` is the identity formula.
[[gnu::noinline]] inline void evaluate_into(const node& destination, const node& root,
                                            const formula& copy) {
  if (destination.where.size() == 0) return;
  list<planned_pass> passes = planner::plan(root, destination, copy);
  if (overwrites_its_operands(passes, destination)) {
    const layout where = dense_layout(destination.shape(), memory_order(destination.where));
    const node_ref staged = make_unallocated(*destination.home, destination.type, where);
    evaluate_into(*staged, root, copy);
    return evaluate_into(destination, *staged, copy);
  }
  run_passes(passes, *destination.home);
}

inline layout result_layout(const node& root) {
  return dense_layout(root.shape(), memory_order(root.where));
}

[[gnu::noinline]] inline node_ref evaluate_new(const node& root, dtype type, const layout& where,
                                               const formula& copy) {
  node_ref result = make_empty("eval", *root.home, type, where);
  evaluate_into(*result, root, copy);
  return result;
}

[[gnu::cold]] inline explanation explain_plan(const node& root, dtype type, const formula& copy) {
  explanation plan;
  if (root.where.size() == 0) return {0, 0, "empty: nothing to compute\n"};
  const node_ref result = make_unallocated(*root.home, type, result_layout(root));
  list<planned_pass> passes = planner::plan(root, *result, copy);
  for (index_t i = passes.size(); i-- > 0;) {
    if (!has_work(passes[i])) continue;
    fusion& work = passes[i].work;
    if (work.destination().memory != result->memory.get()) {
      plan.temporary_bytes += product(work.epilogue.shape) * size_of(work.destination().type);
    }
    plan.text += join({"pass ", ++plan.passes, ": ", summarize(work), "\n"});
    plan.text += root.home->describe(work) + "\n";
  }
  return plan;
}

}  // namespace detail
}  // namespace weft
