// Choosing a tile and describing a kernel take as long as a small product does. So a pass that
// needed one kernel is remembered, and the same pass over any memory repeats that launch.
#pragma once

#include <mutex>

#include <weft/opencl/gemm/signature.hpp>
#include <weft/opencl/launcher.hpp>

namespace weft::detail::opencl::gemm {

class replays : public counted {
 public:
  // A launch that reads packed weights is kept with the weights, and goes when they do.
  static ref<replays> for_pass(const device& dev, const pass& work) {
    const storage& weights = *work.factors[1].memory;
    const bool is_packed = work.heavy->kind == node_kind::convolution && weights.frozen;
    const cache& home = is_packed ? weights.packed_forms : dev.findings;
    return home.get<replays>({}, [] { return make_ref<replays>(); });
  }

  // Does nothing, and says so, if the pass is not known.
  bool repeat(device& dev, const signature& pass) {
    const ref<entry> known = [&] {
      const std::lock_guard lock(mutex_);
      return slot_of(pass);
    }();
    if (!known || !std::ranges::equal(known->words, pass.words())) return false;
    const launch_log::launch& launch = known->log.launches[0];
    list<cl_mem> buffers = launch.buffers;
    for (index_t i = 0; i < buffers.size(); ++i) {
      const std::size_t position = known->positions[i];
      if (position < pass.buffers().size()) buffers[i] = pass.buffers()[position];
    }
    dev.launch(launch.kernel, launch.made_from, {buffers, launch.numbers}, launch.groups);
    return true;
  }

  void remember(const signature& pass, launch_log log) {
    if (log.launches.size() != 1) return;
    auto made = make_ref<entry>();
    for (cl_mem buffer : log.launches[0].buffers) {
      const std::size_t position = pass.position_of(buffer);
      const auto holds_it = [&](const launch_log::constant& each) { return each.buffer == buffer; };
      if (position == pass.buffers().size() && std::ranges::none_of(log.constants, holds_it)) {
        return;
      }
      made->positions.push_back(position);
    }
    made->words.assign(pass.words().begin(), pass.words().end());
    made->log = std::move(log);
    const std::lock_guard lock(mutex_);
    std::swap(slot_of(pass), made);
  }

 private:
  struct entry : counted {
    list<index_t> words;
    list<std::size_t> positions;  // of the kernel's buffers among the pass's
    launch_log log;
  };

  static constexpr int slot_bits = 8;

  ref<entry>& slot_of(const signature& pass) { return slots_[pass.hash() >> (64 - slot_bits)]; }

  std::mutex mutex_;
  std::array<ref<entry>, 1 << slot_bits> slots_;
};

}  // namespace weft::detail::opencl::gemm
