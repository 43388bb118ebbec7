// A tap table in a device's memory.
//
// It is an array [1 + taps][outputs] of pairs (weight, index), so that neighbouring outputs read
// neighbouring pairs. The first row is a header. Its weight is the output's constant, and its index
// says how many of the output's first taps are the previous output's last ones.
#pragma once

#include <weft/opencl/device.hpp>
#include <weft/plan/resampling.hpp>

namespace weft::detail::opencl {

struct tap_format {
  index_t taps;  // at least the table's; the last is repeated with a weight of 0
  dtype weight;
  dtype index;  // no smaller than the weight, which is padded to its size
};

// Not from the pool: it lives as long as its table, and must not keep a device alive.
class tap_buffer : public counted {
 public:
  static ref<tap_buffer> of(device& on, const tap_table& table, const tap_format& format) {
    cache_key key;
    key.add_address(on.context().get())
        .add({format.taps, size_of(format.weight), size_of(format.index)});
    return table.derived.get<tap_buffer>(std::move(key),
                                         [&] { return make_ref<tap_buffer>(on, table, format); });
  }

  tap_buffer(device& on, const tap_table& table, const tap_format& format) {
    const index_t field = size_of(format.index);
    list<std::byte> pairs(2 * field * (1 + format.taps) * table.outputs);
    const auto put = [&](index_t row, index_t output, double weight, index_t index) {
      std::byte* pair = &pairs[2 * field * (row * table.outputs + output)];
      const scalar_bits rounded = bits_as(format.weight, weight);
      std::memcpy(pair, &rounded, to_size(field));
      std::memcpy(pair + field, &index, to_size(field));
    };
    for (index_t output = 0; output < table.outputs; ++output) {
      put(0, output, table.constant.empty() ? 0 : table.constant[output],
          shared_taps(table, format.taps, output));
      for (index_t tap = 0; tap < format.taps; ++tap) {
        const bool has_weight = tap < table.taps && !table.weight.empty();
        put(1 + tap, output, has_weight ? table.weight[output * table.taps + tap] : 0,
            index_of(table, output, tap));
      }
    }
    memory_ = on.constant_buffer(pairs.data(), pairs.size());
  }

  ~tap_buffer() override { release_buffer(memory_); }

  cl_mem memory() const { return memory_; }

  // Kernels keep no longer window of rows than this.
  static constexpr index_t most_unrolled_taps = 4;

 private:
  static index_t index_of(const tap_table& table, index_t output, index_t tap) {
    return table.index[output * table.taps + std::min(tap, table.taps - 1)];
  }

  static index_t shared_taps(const tap_table& table, index_t taps, index_t output) {
    if (output == 0 || taps > most_unrolled_taps) return 0;
    for (index_t shared = taps; shared > 0; --shared) {
      index_t tap = 0;
      while (tap < shared &&
             index_of(table, output, tap) == index_of(table, output - 1, taps - shared + tap)) {
        ++tap;
      }
      if (tap == shared) return shared;
    }
    return 0;
  }

  cl_mem memory_;
};

}  // namespace weft::detail::opencl
