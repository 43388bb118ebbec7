// An exact count that any thread may raise. The first to do so is usually the only one, and it is
// spared a locked instruction.
#pragma once

#include <atomic>

#include <weft/base/arithmetic.hpp>

namespace weft::detail {

class tally {
 public:
  void add_one() {
    thread_local char this_thread = 0;
    const char* owner = owner_.load(relaxed);
    if (owner == &this_thread) return by_owner_.store(by_owner_.load(relaxed) + 1, relaxed);
    if (owner == nullptr) owner_.compare_exchange_strong(owner, &this_thread, relaxed);
    by_others_.fetch_add(1, relaxed);
  }

  index_t total() const { return by_owner_.load(relaxed) + by_others_.load(relaxed); }

 private:
  static constexpr std::memory_order relaxed = std::memory_order_relaxed;

  std::atomic<const char*> owner_{nullptr};
  std::atomic<index_t> by_owner_{0};
  std::atomic<index_t> by_others_{0};
};

}  // namespace weft::detail
