// Choosing and describing a kernel can take as long as running a small one. So a pass that needed
// one launch is remembered, and the same pass over any memory, with any scalars, repeats it.
#pragma once

#include <mutex>

#include <weft/opencl/launcher.hpp>
#include <weft/opencl/signature.hpp>

namespace weft::detail::opencl {

class replay : public counted {
 public:
  // Empty if the launch used memory that is neither the pass's nor constant.
  static ref<replay> of(const signature& pass, launch_log log) {
    if (log.launches != 1 || log.buffers.size() > most_buffers) return {};
    auto made = make_ref<replay>();
    for (cl_mem buffer : log.buffers) {
      const std::size_t position = signature::position_of(buffer, pass.buffers());
      if (position == pass.buffers().size() && !log.is_constant(buffer)) return {};
      made->buffer_positions_.push_back(position);
    }
    for (const launch_log::scalar& each : log.scalars) {
      made->scalar_positions_.push_back(signature::position_of(each.source, pass.scalars()));
    }
    made->words_.assign(pass.words().begin(), pass.words().end());
    made->log_ = std::move(log);
    return made;
  }

  bool is_of(const signature& pass) const { return std::ranges::equal(words_, pass.words()); }

  void run(device& dev, const signature& pass) const {
    std::array<cl_mem, most_buffers> buffers;
    for (index_t i = 0; i < log_.buffers.size(); ++i) {
      const std::size_t position = buffer_positions_[i];
      buffers[to_size(i)] =
          position < pass.buffers().size() ? pass.buffers()[position] : log_.buffers[i];
    }
    list<scalar_bits> numbers;
    if (!log_.scalars.empty()) numbers = log_.numbers;
    for (index_t i = 0; i < log_.scalars.size(); ++i) {
      numbers[log_.scalars[i].place] = *pass.scalars()[scalar_positions_[i]];
    }
    const kernel_arguments arguments{std::span(buffers).first(to_size(log_.buffers.size())),
                                     numbers.empty() ? log_.numbers : numbers};
    dev.launch(*log_.kernel, log_.made_from, arguments, log_.groups);
  }

 private:
  static constexpr index_t most_buffers = 64;

  list<index_t> words_;
  // Of the kernel's buffers and scalars among the pass's.
  list<std::size_t> buffer_positions_;
  list<std::size_t> scalar_positions_;
  launch_log log_;
};

// Thread-safe. Each signature has one slot, which others share.
class replay_table : public counted {
 public:
  explicit replay_table(int slot_bits) : slot_bits_(slot_bits), slots_(index_t{1} << slot_bits) {}

  struct finding {
    ref<replay> known;
    bool is_worth_logging;
  };

  // A slot changes hands only when another pass asks for it twice running, so passes that never
  // come again neither pay for being logged nor push out those that do.
  finding look_up(const signature& pass) {
    const std::lock_guard lock(mutex_);
    slot& place = slot_of(pass);
    const bool asked_last = std::exchange(place.last_asked, pass.hash()) == pass.hash();
    if (place.held && place.held->is_of(pass)) return {place.held, false};
    return {{}, !place.held || asked_last};
  }

  void remember(const signature& pass, launch_log log) {
    ref<replay> made = replay::of(pass, std::move(log));
    const std::lock_guard lock(mutex_);
    if (made) std::swap(slot_of(pass).held, made);
  }

 private:
  struct slot {
    ref<replay> held;
    std::uint64_t last_asked = 0;
  };

  slot& slot_of(const signature& pass) {
    return slots_[static_cast<index_t>(pass.hash() >> (64 - slot_bits_))];
  }

  int slot_bits_;
  std::mutex mutex_;
  list<slot> slots_;
};

// A launch is kept with the packed weights or tap tables that it reads, or else with its program,
// and goes when they do.
inline ref<replay_table> replays_for(const device& dev, const fusion& work) {
  const auto kept_in = [](const cache& home, int slot_bits) {
    return home.shortcut<replay_table>([&] { return make_ref<replay_table>(slot_bits); });
  };
  if (work.kind() == node_kind::convolution && work.factors[1].memory->frozen) {
    return kept_in(work.factors[1].memory->packed_forms, 7);
  }
  if (work.kind() == node_kind::resampling) return kept_in(recent_tables(), 9);
  return kept_in(dev.programs(), 10);
}

}  // namespace weft::detail::opencl
