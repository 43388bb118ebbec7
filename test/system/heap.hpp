// This program replaces operator new, to count allocations and to refuse them.
#pragma once

#include <atomic>
#include <cstdint>

namespace weft_test::heap {

inline std::atomic<std::int64_t> calls{0};
inline std::atomic<std::int64_t> live_bytes{0};

// A request is refused if it would pass this many live bytes.
inline std::atomic<std::int64_t> limit{INT64_MAX};
// This thread's requests are refused once it has made this many more.
inline thread_local std::int64_t requests_left = INT64_MAX;

}  // namespace weft_test::heap
