// Keeps released buffers for reuse: fresh pages cost ten times as much as a pass over them.
#pragma once

#include <algorithm>
#include <bit>

#include <weft/base/list.hpp>
#include <weft/runtime/bookkeeping.hpp>

namespace weft::detail {

// Where a pool's buffers come from. A buffer is a host pointer or a cl_mem.
class buffer_source {
 public:
  // Null if there is no room.
  virtual void* create_buffer(index_t bytes) = 0;
  virtual void destroy_buffer(void* buffer, index_t bytes) noexcept = 0;

 protected:
  ~buffer_source() = default;
};

class buffer_pool {
 public:
  // No buffer is rounded up past `largest_buffer`, and no more than `most_idle` bytes are kept.
  buffer_pool(buffer_source& source, index_t largest_buffer, index_t most_idle)
      : source_(source), largest_buffer_(largest_buffer), most_idle_(most_idle) {}

  // Null if there is no room, even after the idle buffers were freed.
  void* take(index_t bytes) {
    if (bytes > largest_buffer_) return nullptr;
    const index_t capacity = capacity_for(bytes);
    if (void* idle = take_idle(bytes, capacity)) return idle;
    // A huge buffer sets the peak, and beside its fresh pages those of small ones cost nothing.
    if (capacity >= huge_buffer && capacity > 4 * idle_bytes()) shrink_to(0);
    void* created = source_.create_buffer(capacity);
    if (created == nullptr) {
      trim();
      created = source_.create_buffer(capacity);
      if (created == nullptr) return nullptr;
    }
    const bookkeeping_lock lock;
    ++allocations_;
    count_use(bytes);
    return created;
  }

  void give(void* buffer, index_t bytes) noexcept {
    const index_t capacity = capacity_for(bytes);
    index_t allowance = 0;
    try {
      const bookkeeping_lock lock;
      bytes_in_use_ -= bytes;
      idle_.push_back({buffer, capacity});
      idle_bytes_ += capacity;
      // A loop needs about its own peak again, and more where its sizes differ.
      allowance = std::min(most_idle_, std::max(least_allowance, 3 * peak_bytes_));
      if (idle_bytes_ <= allowance && idle_.size() <= most_buffers) return;
    } catch (const out_of_memory&) {
      source_.destroy_buffer(buffer, capacity);
    }
    shrink_to(allowance);
  }

  // For memory that is soon given back: the size of an idle buffer that would serve, or else
  // `bytes`. Fresh pages cost more than a pass, and a model's temporaries differ with every length.
  WEFT_NOINLINE index_t size_at_hand(index_t bytes) const {
    constexpr index_t least_bytes = 64 << 10;
    if (bytes < least_bytes || bytes > largest_buffer_ / 8) return bytes;
    index_t best = 8 * bytes;
    const bookkeeping_lock lock;
    for (const idle_buffer& each : idle_) {
      if (each.capacity >= bytes) best = std::min(best, each.capacity);
    }
    return best == 8 * bytes || best == capacity_for(bytes) ? bytes : best;
  }

  // As give, but frees it.
  void discard(void* buffer, index_t bytes) noexcept {
    source_.destroy_buffer(buffer, capacity_for(bytes));
    const bookkeeping_lock lock;
    bytes_in_use_ -= bytes;
  }

  void trim() noexcept {
    shrink_to(0);
    const bookkeeping_lock lock;
    peak_bytes_ = bytes_in_use_;
  }

  index_t allocations() const { return read(allocations_); }
  index_t bytes_in_use() const { return read(bytes_in_use_); }
  index_t idle_bytes() const { return read(idle_bytes_); }

 private:
  static constexpr index_t least_allowance = index_t{64} << 20;
  static constexpr index_t huge_buffer = index_t{256} << 20;
  static constexpr index_t most_buffers = 4096;

  struct idle_buffer {
    void* buffer;
    index_t capacity;
  };

  static index_t read(const index_t& counter) {
    const bookkeeping_lock lock;
    return counter;
  }

  // Eight sizes to each doubling, so nearby sizes share buffers and at most an eighth is wasted.
  index_t capacity_for(index_t bytes) const {
    const index_t least = std::max<index_t>(bytes, 1);
    const auto step = static_cast<index_t>(std::bit_floor(to_size(least)) / 8);
    return std::min(round_up(least, std::max<index_t>(step, 256)), largest_buffer_);
  }

  void count_use(index_t bytes) {
    bytes_in_use_ += bytes;
    peak_bytes_ = std::max(peak_bytes_, bytes_in_use_);
  }

  // The newest first: it is the likeliest to be in a cache.
  void* take_idle(index_t bytes, index_t capacity) {
    const bookkeeping_lock lock;
    for (index_t i = idle_.size(); i-- > 0;) {
      if (idle_[i].capacity != capacity) continue;
      count_use(bytes);
      return remove_idle(i).buffer;
    }
    return nullptr;
  }

  idle_buffer remove_idle(index_t position) {
    const idle_buffer removed = idle_[position];
    idle_.erase(idle_.begin() + position);
    idle_bytes_ -= removed.capacity;
    return removed;
  }

  void shrink_to(index_t bytes) noexcept {
    for (;;) {
      idle_buffer oldest{};
      {
        const bookkeeping_lock lock;
        if (idle_bytes_ <= bytes && idle_.size() <= most_buffers) return;
        oldest = remove_idle(0);
      }
      source_.destroy_buffer(oldest.buffer, oldest.capacity);
    }
  }

  buffer_source& source_;
  index_t largest_buffer_;
  index_t most_idle_;
  list<idle_buffer> idle_;
  index_t idle_bytes_ = 0;
  index_t bytes_in_use_ = 0;
  index_t peak_bytes_ = 0;
  index_t allocations_ = 0;
};

}  // namespace weft::detail
