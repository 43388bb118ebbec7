// Every form is replaced, since a sanitizer would supply its own for any that was left out.
#include <system/heap.hpp>

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace {

namespace heap = weft_test::heap;
using std::align_val_t, std::nothrow_t, std::size_t;

constexpr align_val_t usual{__STDCPP_DEFAULT_NEW_ALIGNMENT__};

void* take_or_null(size_t bytes, align_val_t alignment = usual) noexcept {
  ++heap::calls;
  const auto room = static_cast<size_t>(std::max<std::int64_t>(heap::limit - heap::live_bytes, 0));
  if (heap::requests_left-- <= 0 || bytes > room) return nullptr;
  void* block = nullptr;
  if (posix_memalign(&block, static_cast<size_t>(std::max(alignment, usual)), bytes) != 0) {
    return nullptr;
  }
  heap::live_bytes += static_cast<std::int64_t>(malloc_usable_size(block));
  return block;
}

void* take(size_t bytes, align_val_t alignment = usual) {
  if (void* block = take_or_null(bytes, alignment)) return block;
  throw std::bad_alloc();
}

void give(void* block) noexcept {
  heap::live_bytes -= static_cast<std::int64_t>(malloc_usable_size(block));
  std::free(block);
}

}  // namespace

// clang-format off
#define REPLACE(NEW, DELETE)                                                                      \
  void* NEW(size_t n) { return take(n); }                                                         \
  void* NEW(size_t n, align_val_t a) { return take(n, a); }                                       \
  void* NEW(size_t n, const nothrow_t&) noexcept { return take_or_null(n); }                      \
  void* NEW(size_t n, align_val_t a, const nothrow_t&) noexcept { return take_or_null(n, a); }    \
  void DELETE(void* p) noexcept { give(p); }                                                      \
  void DELETE(void* p, size_t) noexcept { give(p); }                                              \
  void DELETE(void* p, align_val_t) noexcept { give(p); }                                         \
  void DELETE(void* p, size_t, align_val_t) noexcept { give(p); }                                 \
  void DELETE(void* p, const nothrow_t&) noexcept { give(p); }                                    \
  void DELETE(void* p, align_val_t, const nothrow_t&) noexcept { give(p); }
// clang-format on

REPLACE(operator new, operator delete)
REPLACE(operator new[], operator delete[])
