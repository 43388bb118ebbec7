// The virtual interface behind weft::device. It is the only way from an expression to OpenCL.
#pragma once

#include <atomic>
#include <string>

#if defined(__GLIBC__)
#include <malloc.h>
#endif

#include <weft/base/ref.hpp>
#include <weft/base/tally.hpp>
#include <weft/runtime/buffer_pool.hpp>
#include <weft/runtime/cache.hpp>

namespace weft::detail {

struct fusion;

class backend : public counted, public buffer_source {
 public:
  struct properties {
    std::string name;
    bool is_host = false;  // buffers are plain pointers
    bool has_double = true;
    index_t largest_buffer = 0;
    index_t most_idle_bytes = 0;
  };

  // A derived class calls pool.trim() in its destructor, while destroy_buffer still works.
  explicit backend(properties described)
      : about(std::move(described)), pool(*this, about.largest_buffer, about.most_idle_bytes) {}

  // Starts the pass, whose result has at least one element. It may rearrange the pass's axes.
  virtual void run(fusion& work) = 0;
  // What `run` would do: the kernels' names on the first line, then any generated source.
  // Temporaries and the destination have no buffers yet, and nothing is allocated or launched.
  virtual std::string describe(fusion& work) = 0;
  virtual void sync() = 0;

  // Frees all that is kept for reuse. Caches go first, since their buffers return to the pool.
  virtual void trim() {
    cache::trim_all(*this);
    pool.trim();
    recycler::trim();
#if defined(__GLIBC__)
    malloc_trim(0);  // or the heap would keep the pages
#endif
  }

  // The host memory is free to reuse on return. `bytes` is positive.
  virtual void upload(void* buffer, index_t byte_offset, const void* from, index_t bytes) = 0;
  virtual void download(void* buffer, index_t byte_offset, void* to, index_t bytes) = 0;

  const properties about;
  buffer_pool pool;
  std::atomic<index_t> programs_built{0};
  tally kernels_launched;
};

}  // namespace weft::detail
