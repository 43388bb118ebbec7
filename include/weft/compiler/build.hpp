// Graph in, executable out: the passes that every statement and every compiled function go through.
#pragma once

#include <weft/compiler/executable.hpp>
#include <weft/compiler/passes/drop_copies.hpp>
#include <weft/compiler/passes/fuse.hpp>
#include <weft/compiler/passes/hoist_maps.hpp>
#include <weft/compiler/passes/place.hpp>
#include <weft/compiler/passes/plan_memory.hpp>
#include <weft/compiler/passes/round_early.hpp>
#include <weft/compiler/passes/schedule.hpp>
#include <weft/compiler/passes/share_equal.hpp>
#include <weft/compiler/passes/store_together.hpp>

namespace weft::detail::compiler {

// Runs passes by name. Each returns how many changes it made.
struct pass_runner {
  // For tests: the name of a pass to leave out. Results must not depend on any.
  std::string_view without = {};
  // Gets a line for each pass that changed something.
  std::string* log = nullptr;

  bool runs(const char* name) const { return without != name; }

  WEFT_COLD void note(const char* name, index_t changes) const {
    if (log != nullptr && changes > 0) *log += join({name, ": ", changes, "\n"});
  }

  WEFT_COLD void rewrite(const char* name, index_t (*pass)(graph&), graph& g) const {
    const index_t values = g.size();
    const index_t changes = runs(name) ? pass(g) : 0;
    note(name, changes);
    if (changes > 0 || g.size() > values) tidy(g);
  }
};

WEFT_COLD inline void simplify(graph& g, const pass_runner& passes) {
  passes.rewrite("round early", round_early, g);
  passes.rewrite("drop copies", drop_copies, g);
  passes.rewrite("share equal work", share_equal, g);
}

using step_pass = index_t (*)(const backend& on, lowered_graph& plan);

// Only a file that compiles a function has to build `overwrite_inputs`.
WEFT_COLD inline executable build_executable(graph& g, const pass_runner& passes,
                                             step_pass overwrite_inputs = nullptr) {
  passes.rewrite("hoist maps", hoist_maps, g);
  passes.note("place", placer(g, passes.runs("place")).run());
  tidy(g);

  const readers users(g);
  partition parts = fuser(g, users, passes.runs("fuse")).run();
  passes.note("fuse", g.size() - g.inputs.size() - parts.groups.size());
  if (passes.runs("store together")) passes.note("store together", store_together(g, parts));
  if (passes.runs("schedule")) passes.note("schedule", scheduler(g, users, parts).run());

  lowered_graph plan = lowering(g, users, parts).run();
  if (overwrite_inputs != nullptr && passes.runs("overwrite inputs")) {
    passes.note("overwrite inputs", overwrite_inputs(*g.home, plan));
  }
  const index_t temporaries = plan.temporary_bytes.size();
  // Kernels index a larger buffer with 64 bits, which is slower on a GPU.
  const index_t arena_limit = g.home->about.is_host
                                  ? g.home->about.largest_buffer
                                  : std::min(g.home->about.largest_buffer, index_t{1} << 30);
  memory_planner(plan, arena_limit, passes.runs("plan memory")).run();
  passes.note("plan memory", temporaries);
  ++g.home->plans_made;
  return {g, std::move(plan)};
}

}  // namespace weft::detail::compiler
