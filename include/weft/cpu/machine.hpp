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

// A container's CPU quota in cores, rounded up, or 0 if it has none.
inline index_t quota_cores() {
  std::FILE* file = std::fopen("/sys/fs/cgroup/cpu.max", "r");
  if (file == nullptr) return 0;
  std::array<char, 64> line{};
  const bool has_line = std::fgets(line.data(), static_cast<int>(line.size()), file) != nullptr;
  std::fclose(file);
  char* rest = nullptr;
  const index_t quota = std::strtoll(line.data(), &rest, 10);
  const index_t period = std::strtoll(rest, nullptr, 10);
  return has_line && quota > 0 && period > 0 ? ceil_div(quota, period) : 0;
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
    index_t reported = 0;
#if defined(_SC_LEVEL3_CACHE_SIZE)
    reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
#endif
    return std::clamp<index_t>(reported / 2, 16 << 20, 64 << 20);
  }();
  return bytes >= limit;
}

}  // namespace weft::detail::cpu
