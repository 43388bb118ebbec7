// What the host offers: cores and caches.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#if defined(__linux__)
#include <sched.h>
#endif

#include <weft/base/error.hpp>

namespace weft::detail::cpu {

inline constexpr index_t cache_line = 64;

// The two numbers that a file starts with; 0 for any that is missing.
inline std::array<index_t, 2> numbers_in(const char* path) {
  std::FILE* file = std::fopen(path, "r");
  if (file == nullptr) return {};
  std::array<char, 64> line{};
  const bool has_line = std::fgets(line.data(), static_cast<int>(line.size()), file) != nullptr;
  std::fclose(file);
  if (!has_line) return {};
  char* rest = nullptr;
  const index_t first = std::strtoll(line.data(), &rest, 10);
  return {first, std::strtoll(rest, nullptr, 10)};
}

// A container's CPU quota in cores, rounded up, or 0 if it has none.
inline index_t quota_cores() {
  const auto [quota, period] = numbers_in("/sys/fs/cgroup/cpu.max");
  return quota > 0 && period > 0 ? ceil_div(quota, period) : 0;
}

inline int usable_cores() {
  index_t cores = sysconf(_SC_NPROCESSORS_ONLN);
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
#endif
  if (const index_t quota = quota_cores(); quota > 0) cores = std::min(cores, quota);
  return static_cast<int>(std::max<index_t>(cores, 1));
}

// -1 where that is not known.
inline int current_core() {
#if defined(__linux__)
  return sched_getcpu();
#else
  return -1;
#endif
}

// Moves this thread off `core` if it is there, and keeps it off. Under a hypervisor, Linux can
// leave two busy threads on one core for seconds, beside an idle one.
inline void keep_off_core([[maybe_unused]] int core) {
#if defined(__linux__)
  thread_local int avoided = -1;
  cpu_set_t allowed;
  if (core < 0 || core != current_core() || sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    return;
  }
  if (avoided >= 0) CPU_SET(to_size(avoided), &allowed);
  CPU_CLR(to_size(core), &allowed);
  if (CPU_COUNT(&allowed) > 0 && sched_setaffinity(0, sizeof allowed, &allowed) == 0) {
    avoided = core;
  }
#endif
}

// The bytes of one core's second-level cache, which tiles are cut to fit.
inline index_t level2_bytes() {
  static const index_t bytes = [] {
    index_t reported = 0;
#if defined(_SC_LEVEL2_CACHE_SIZE)
    reported = sysconf(_SC_LEVEL2_CACHE_SIZE);
#endif
    return reported > 0 ? std::clamp<index_t>(reported, 256 << 10, 2 << 20) : 512 << 10;
  }();
  return bytes;
}

// Whether a result of this size is best written past the caches, which it would only flush.
inline bool is_too_large_to_cache(index_t bytes) {
  static const index_t limit = [] {
    // Not sysconf, which adds up the caches of all an AMD processor's dies.
    const index_t level3_bytes =
        1024 * numbers_in("/sys/devices/system/cpu/cpu0/cache/index3/size")[0];
    return std::clamp<index_t>(level3_bytes / 2, 16 << 20, 64 << 20);
  }();
  return bytes >= limit;
}

}  // namespace weft::detail::cpu
