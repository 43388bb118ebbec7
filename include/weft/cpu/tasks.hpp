// How a kernel cuts its work into tasks, and runs them with scratch memory for each worker.
#pragma once

#include <optional>

#include <weft/cpu/backend.hpp>
#include <weft/cpu/thread_pool.hpp>

namespace weft::detail::cpu {

struct interval {
  index_t first;
  index_t count;

  index_t end() const { return first + count; }
};

// An extent cut into nearly equal parts, each starting at a multiple of `grain`.
struct division {
  index_t extent;
  index_t grain;
  index_t parts;

  // As few parts as keeps each to about `largest`.
  WEFT_NOINLINE static division limited(index_t extent, index_t grain, index_t largest) {
    const index_t grains_each = std::max<index_t>(largest / grain, 1);
    return {extent, grain, std::max<index_t>(ceil_div(ceil_div(extent, grain), grains_each), 1)};
  }

  index_t grains() const { return ceil_div(extent, grain); }
  WEFT_NOINLINE index_t largest() const { return ceil_div(grains(), parts) * grain; }

  WEFT_NOINLINE interval operator[](index_t part) const {
    if (parts == 1) return {0, extent};
    const index_t each = grains() / parts;
    const index_t longer = grains() % parts;
    const index_t first = (part * each + std::min(part, longer)) * grain;
    return {first, std::min((each + (part < longer ? 1 : 0)) * grain, extent - first)};
  }

  // More parts, if needed to give `tasks` tasks when there are `others` such extents.
  WEFT_NOINLINE division spread(index_t others, index_t tasks) const {
    const index_t wanted = std::min(ceil_div(tasks, others), grains());
    return {extent, grain, std::max(parts, wanted)};
  }
};

// Rough times for one element.
inline double moving_nanoseconds(index_t operands) {
  return 0.05 * static_cast<double>(operands);
}
inline double computing_nanoseconds(const formula& code) {
  return code.is_cheap ? 0.03 : 0.5;
}

// The workers worth using for work that would take one core about this long.
WEFT_NOINLINE inline int workers_for(double nanoseconds) {
  constexpr double least_share = 3000;
  const int threads = num_threads();
  if (choose(choice::all_threads, false)) return threads;
  return static_cast<int>(std::clamp(nanoseconds / least_share, 1.0, static_cast<double>(threads)));
}

// Enough tasks that a slow or late worker holds nobody up for long, but none of them tiny.
inline index_t tasks_for(int workers, double nanoseconds) {
  constexpr double least_task = 10'000;
  if (workers == 1) return 1;
  return workers * static_cast<index_t>(std::clamp(nanoseconds / workers / least_task, 1.0, 32.0));
}

inline bool should_bypass_caches(index_t result_bytes) {
  return choose(choice::bypass_caches, is_too_large_to_cache(result_bytes));
}

template <class T>
struct scratch_slot {
  index_t offset = 0;

  T* in(std::byte* scratch) const { return reinterpret_cast<T*>(scratch + offset); }
};

// Lays out one worker's scratch memory.
class scratch_plan {
 public:
  // Leaves a spare cache line after it, so that a vector may run past the end.
  template <class T>
  scratch_slot<T> reserve(index_t count) {
    if (count == 0) return {};
    return {std::exchange(bytes_, bytes_ + round_up(count * bytes_of<T>, 64) + 64)};
  }

  // A word that starts as 0, in which a worker can note what its earlier tasks left in scratch.
  scratch_slot<index_t> reserve_note() { return *(note_ = reserve<index_t>(1)); }

  index_t bytes() const { return bytes_; }

  void prepare(std::byte* scratch) const {
    if (note_) *note_->in(scratch) = 0;
  }

 private:
  index_t bytes_ = 0;
  std::optional<scratch_slot<index_t>> note_;
};

using task_body = void (*)(const void* context, index_t task, std::byte* scratch);

WEFT_NOINLINE inline void run_erased_tasks(int workers, index_t tasks, const scratch_plan& plan,
                                           task_body body, const void* context) {
  workers = static_cast<int>(std::min<index_t>(workers, tasks));
  const index_t scratch_bytes = plan.bytes();
  host_backend& host = host_backend::instance();
  storage scratch(host, host.pool.size_at_hand(workers * scratch_bytes));
  if (scratch_bytes > 0) scratch.allocate();
  for (int worker = 0; worker < workers; ++worker) {
    plan.prepare(data_of<std::byte>(scratch, worker * scratch_bytes));
  }
  const auto run = [&](index_t task, int worker) {
    body(context, task, data_of<std::byte>(scratch, worker * scratch_bytes));
    fence_streaming_stores();
  };
  const auto erased = [](const void* function, index_t task, int worker) noexcept {
    (*static_cast<decltype(&run)>(function))(task, worker);
  };
  thread_pool::run({erased, &run, tasks}, workers);
}

template <class Body>
void call_body(const void* body, index_t task, std::byte* scratch) {
  (*static_cast<const Body*>(body))(task, scratch);
}

// Calls body(task, scratch) for every task. All memory is fetched first, and tasks do not throw.
template <class Body>
void run_tasks(int workers, index_t tasks, const scratch_plan& scratch, const Body& body) {
  run_erased_tasks(workers, tasks, scratch, &call_body<Body>, &body);
}

WEFT_NOINLINE inline void run_erased_items(double nanoseconds, index_t items,
                                           const scratch_plan& scratch, task_body body,
                                           const void* context) {
  const int workers = workers_for(nanoseconds);
  // Runs of unequal lengths would be unfair to the workers, unless they are long.
  const index_t tasks = tasks_for(workers, nanoseconds);
  if (items < 8 * tasks) return run_erased_tasks(workers, items, scratch, body, context);
  run_tasks(workers, tasks, scratch, [&](index_t task, std::byte* memory) {
    const interval run = division{items, 1, tasks}[task];
    for (index_t item = run.first; item < run.end(); ++item) body(context, item, memory);
  });
}

// As run_tasks, for `items` small pieces of work that are handed out in runs.
template <class Body>
void run_items(double nanoseconds, index_t items, const scratch_plan& scratch, const Body& body) {
  run_erased_items(nanoseconds, items, scratch, &call_body<Body>, &body);
}

}  // namespace weft::detail::cpu
