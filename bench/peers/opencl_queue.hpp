// The queue and buffers of the peers that use OpenCL without weft.
#pragma once

#include <boost/compute/system.hpp>

#include "common/harness.hpp"

namespace bench {

namespace compute = boost::compute;

// On the first GPU, if there is one.
inline compute::command_queue& queue() {
  return compute::system::default_queue();
}

inline compute::buffer uploaded(const operand& layout, const void* from) {
  compute::buffer buffer(queue().get_context(), static_cast<std::size_t>(layout.bytes()));
  queue().enqueue_write_buffer(buffer, 0, buffer.size(), from);
  return buffer;
}

inline job queued(std::function<void()> run, const compute::buffer& result,
                  const workspace& memory) {
  return {.run = std::move(run),
          .wait = [] { queue().finish(); },
          .fetch = [=] { queue().enqueue_read_buffer(result, 0, result.size(), memory.output); }};
}

}  // namespace bench
