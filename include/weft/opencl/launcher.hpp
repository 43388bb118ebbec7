// Where a fusion's kernels go: to the device and a log, or else, without running, into a
// description or to be built ahead.
#pragma once

#include <bit>
#include <string>

#include <weft/opencl/background_builds.hpp>
#include <weft/opencl/replay.hpp>

namespace weft::detail::opencl {

inline constexpr index_t counter_count = 512;

class launcher {
 public:
  enum class purpose : std::uint8_t { run, describe };

  launcher(device& target, purpose wanted) : dev(target), purpose_(wanted) {}

  // If so, nothing may be allocated, uploaded or cached.
  bool is_describing() const { return purpose_ == purpose::describe; }

  // The largest power of two, up to `wanted`, that a group may have.
  index_t group_size(index_t wanted) const {
    return static_cast<index_t>(std::bit_floor(to_size(std::min(wanted, largest_group))));
  }

  // Memory from the pool. It may be released as soon as its last kernel is launched.
  ref<storage> scratch(index_t bytes) const {
    if (is_describing()) return make_ref<storage>(dev, bytes);
    ref<storage> memory = allocate_storage(dev, bytes);
    if (log != nullptr) log->add_scratch(*memory);
    return memory;
  }

  // What `make` packs from frozen memory, which keeps it.
  template <class Make>
  ref<storage> packed_form(const storage& frozen, const cache_key& key, const Make& make) {
    if (is_describing()) return builds != nullptr ? make() : scratch(0);
    replay_log* const paused = std::exchange(log, nullptr);
    ref<storage> packed = frozen.packed_forms.get<storage>(key, make);
    log = paused;
    if (log != nullptr) log->add_packed_form(frozen, key, *packed);
    return packed;
  }

  // For a table that a launch reads.
  template <class Table>
  void note_constant(cl_mem buffer, const ref<Table>& table) const {
    if (log != nullptr) log->add_constant({buffer, table}, table->bytes());
  }

  // The device's record of an index that was outside.
  cl_mem index_errors() const {
    if (is_describing()) return nullptr;
    cl_mem buffer = dev.index_error_buffer();
    if (log != nullptr) log->add_constant({buffer, {}}, 0);
    return buffer;
  }

  // A table that kernels write to, and the device keeps. A new one has zeros, and is shown to
  // `prepare`.
  template <class Prepare>
  cl_mem kept_table(cache_key key, index_t bytes, const Prepare& prepare) const {
    if (is_describing()) return nullptr;
    const auto kept = dev.findings.get<table_buffer>(std::move(key), [&] {
      const list<char> zeros(bytes);
      auto made = make_ref<table_buffer>(dev, zeros.data(), bytes, cl_mem_flags{CL_MEM_READ_WRITE});
      prepare(made->buffer);
      return made;
    });
    note_constant(kept->buffer, kept);
    return kept->buffer;
  }

  // `counter_count` words, which a kernel finds at 0 and must leave so.
  cl_mem counters() const {
    return kept_table(cache_key().add_text("counters"), counter_count * bytes_of<std::int32_t>,
                      [](cl_mem /*zeros*/) {});
  }

  void launch(const recipe& wanted, traced_arguments arguments, index_t groups) {
    if (names != nullptr) *names += join({names->empty() ? "" : ", ", wanted.name});
    if (is_describing()) {
      if (builds != nullptr) return builds->add(wanted);
      sources += generate_source(wanted);
      return;
    }
    ref<built_kernel> kernel = dev.kernel_for(wanted);
    const launch_shape shape{wanted.name, groups, wanted.group_size, wanted.has_spilled,
                             arguments.has_index_errors};
    dev.launch(*kernel, shape, {arguments.buffers, arguments.numbers});
    if (log != nullptr) log->add_launch(std::move(kernel), shape, std::move(arguments));
  }

  // Follows the name of the kernel that was launched last.
  void remark(std::initializer_list<phrase> text) const {
    if (names != nullptr) *names += " (" + join(text) + ")";
  }

  device& dev;
  index_t largest_group = dev.limits.group_size;  // or less, if a kernel of this fusion asked so
  // Whether kernels must allow for a buffer that they write being one that they read.
  bool is_in_place = false;
  replay_log* log = nullptr;
  std::string* names = nullptr;         // gets the kernels'
  std::string sources;                  // of a description
  background_builds* builds = nullptr;  // gets a description's recipes instead

 private:
  purpose purpose_;
};

}  // namespace weft::detail::opencl
