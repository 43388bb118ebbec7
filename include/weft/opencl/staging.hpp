// Large transfers through pinned host memory, which a card reads and writes at the bus's speed.
//
// One core cannot fill pinned memory that fast, so several threads each carry a share. A thread
// has two slots, and copies to or from one while the card works on the other.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <future>
#include <thread>
#include <vector>

#include <weft/opencl/api.hpp>

namespace weft::detail::opencl {

class staging_area {
 public:
  // Below this, the driver's own copy is as fast.
  static constexpr index_t least_worthwhile_bytes = index_t{1} << 20;

  explicit staging_area(compute::command_queue queue)
      : queue_(std::move(queue)),
        memory_(queue_.get_context(), total_bytes(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR),
        pinned_(static_cast<char*>(
            queue_.enqueue_map_buffer(memory_, CL_MAP_READ | CL_MAP_WRITE, 0, total_bytes()))) {}

  staging_area(const staging_area&) = delete;
  staging_area& operator=(const staging_area&) = delete;

  ~staging_area() {
    clEnqueueUnmapMemObject(queue_.get(), memory_.get(), pinned_, 0, nullptr, nullptr);
    clFinish(queue_.get());
  }

  cl_int upload(cl_mem buffer, index_t offset, const char* from, index_t bytes) {
    return in_shares(bytes, [&](slot_pair& slots, index_t begin, index_t end) {
      for (index_t at = begin; at < end; at += slot_bytes) {
        slot& next = slots[to_size(at / slot_bytes % 2)];
        const std::size_t size = to_size(std::min(slot_bytes, end - at));
        next.wait();
        std::memcpy(next.memory, from + at, size);
        next.in_flight = queue_.enqueue_write_buffer_async(compute::buffer(buffer),
                                                           to_size(offset + at), size, next.memory);
        queue_.flush();
      }
    });
  }

  cl_int download(cl_mem buffer, index_t offset, char* to, index_t bytes) {
    return in_shares(bytes, [&](slot_pair& slots, index_t begin, index_t end) {
      const auto slot_for = [&](index_t at) -> slot& {
        return slots[to_size(at / slot_bytes % 2)];
      };
      const auto size_at = [&](index_t at) { return to_size(std::min(slot_bytes, end - at)); };
      const auto request = [&](index_t at) {
        slot_for(at).in_flight = queue_.enqueue_read_buffer_async(
            compute::buffer(buffer), to_size(offset + at), size_at(at), slot_for(at).memory);
        queue_.flush();
      };
      request(begin);
      for (index_t at = begin; at < end; at += slot_bytes) {
        if (at + slot_bytes < end) request(at + slot_bytes);
        slot_for(at).wait();
        std::memcpy(to + at, slot_for(at).memory, size_at(at));
      }
    });
  }

 private:
  static constexpr index_t slot_bytes = index_t{1} << 20;

  struct slot {
    char* memory;
    compute::event in_flight;

    void wait() {
      if (in_flight.get() != nullptr) std::exchange(in_flight, {}).wait();
    }
  };
  using slot_pair = std::array<slot, 2>;

  static index_t most_threads() {
    static const index_t count = std::clamp<index_t>(std::thread::hardware_concurrency() / 2, 2, 8);
    return count;
  }
  static std::size_t total_bytes() { return to_size(most_threads() * 2 * slot_bytes); }

  // Calls carry(slots, begin, end) for each share of the bytes, and returns when all have arrived.
  template <class Carry>
  cl_int in_shares(index_t bytes, const Carry& carry) {
    const index_t share = round_up(ceil_div(bytes, most_threads()), 2 * slot_bytes);
    const auto carry_share = [&](index_t number) {
      char* const mine = pinned_ + number * 2 * slot_bytes;
      slot_pair slots{slot{mine, {}}, slot{mine + slot_bytes, {}}};
      try {
        carry(slots, number * share, std::min(bytes, (number + 1) * share));
        for (slot& each : slots) each.wait();
        return cl_int{CL_SUCCESS};
      } catch (const compute::opencl_error& failure) {
        clFinish(queue_.get());  // the slots must be at rest before their next use
        return failure.error_code();
      }
    };
    std::vector<std::future<cl_int>> others;
    for (index_t number = 1; number * share < bytes; ++number) {
      // Deferred is the way out where no thread can be started.
      others.push_back(std::async(std::launch::async | std::launch::deferred, carry_share, number));
    }
    cl_int status = carry_share(0);
    for (std::future<cl_int>& other : others) status = std::min(status, other.get());
    return status;
  }

  compute::command_queue queue_;
  compute::buffer memory_;
  char* pinned_;
};

}  // namespace weft::detail::opencl
