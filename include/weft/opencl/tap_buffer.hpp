// A tap table in a device's memory.
//
// It starts with an array [taps + 1][outputs] of pairs (weight, index), in which neighbouring
// outputs read neighbouring pairs. The last row's weights are the outputs' constants.
//
// Where outputs share their inputs, pairs (input, first output) follow. The inputs of pairs i to
// i + taps - 1 are a window: the taps of all the outputs from pair i's first to pair i + 1's.
#pragma once

#include <weft/graph/filters/tap_table.hpp>
#include <weft/opencl/device.hpp>

namespace weft::detail::opencl {

struct tap_format {
  index_t taps;  // at least the table's; further ones have a weight of 0
  // Each output reads `taps` consecutive inputs, so that a kernel needs only the first one's index.
  bool is_consecutive;
  dtype weight;
  dtype index;               // no smaller than the weight, which is padded to its size
  index_t windows_per_item;  // 0 for no windows
};

// A table's taps, as a format has them.
struct formatted_taps {
  const tap_table& table;
  const tap_format& format;

  index_t input(index_t output, index_t tap) const {
    const index_t* given = &table.index[output * table.taps];
    if (!format.is_consecutive) return given[std::min(tap, table.taps - 1)];
    return std::min(given[0], table.inputs - format.taps) + tap;
  }

  double weight(index_t output, index_t tap) const {
    if (tap == format.taps) return table.constant.empty() ? 0 : table.constant[output];
    if (table.weight.empty()) return 0;
    const index_t first = output * table.taps;
    if (!format.is_consecutive) return tap < table.taps ? table.weight[first + tap] : 0;
    double total = 0;
    for (index_t given = first; given < first + table.taps; ++given) {
      if (table.index[given] == input(output, tap)) total += table.weight[given];
    }
    return total;
  }

  // How many of an output's first taps are the previous output's last ones.
  index_t shared(index_t output) const {
    for (index_t count = output > 0 ? format.taps : 0; count > 0; --count) {
      index_t tap = 0;
      while (tap < count && input(output, tap) == input(output - 1, format.taps - count + tap)) {
        ++tap;
      }
      if (tap == count) return count;
    }
    return 0;
  }
};

// Not from the pool: it lives as long as its table, and must not keep a device alive.
class tap_buffer : public counted {
 public:
  static ref<tap_buffer> of(device& on, const tap_table& table, const tap_format& format) {
    cache_key key;
    key.add_address(on.context().get())
        .add({format.taps, format.is_consecutive ? 1 : 0, size_of(format.weight),
              size_of(format.index), format.windows_per_item});
    return table.derived<tap_buffer>(std::move(key),
                                     [&] { return make_ref<tap_buffer>(on, table, format); });
  }

  tap_buffer(device& on, const tap_table& table, const tap_format& format) {
    const formatted_taps taps{table, format};
    list<scalar_bits> fields;
    fields.reserve(2 * (format.taps + 1) * table.outputs);
    for (index_t tap = 0; tap <= format.taps; ++tap) {
      for (index_t output = 0; output < table.outputs; ++output) {
        const double weight = taps.weight(output, tap);
        fields.push_back(is_floating(format.weight) ? bits_as(format.weight, weight)
                                                    : scalar_bits(static_cast<index_t>(weight)));
        fields.emplace_back(taps.input(output, tap));
      }
    }
    if (format.windows_per_item > 0) add_windows(fields, taps);
    const index_t size = size_of(format.index);
    list<std::byte> bytes(fields.size() * size);
    for (index_t i = 0; i < fields.size(); ++i) {
      size == 4 ? std::memcpy(&bytes[i * 4], &fields[i], 4)
                : std::memcpy(&bytes[i * 8], &fields[i], 8);
    }
    bytes_ = bytes.size();
    memory = on.constant_buffer(bytes.data(), bytes_);
  }

  ~tap_buffer() override { release_buffer(memory); }

  index_t bytes() const { return bytes_; }

  cl_mem memory;
  index_t bands = 0;  // of windows_per_item windows each

 private:
  // More would leave a huge enlargement to a few work-items.
  static constexpr index_t most_outputs_in_window = 16;

  void add_windows(list<scalar_bits>& fields, const formatted_taps& taps) {
    const auto& [table, format] = taps;
    list<index_t> inputs;
    list<index_t> first_outputs;
    for (index_t output = 0; output < table.outputs; ++output) {
      const bool is_full = output > 0 && output - first_outputs.back() == most_outputs_in_window;
      for (index_t tap = is_full ? 0 : taps.shared(output); tap < format.taps; ++tap) {
        inputs.push_back(taps.input(output, tap));
        if (inputs.size() >= format.taps) first_outputs.push_back(output);
      }
    }
    bands = ceil_div(first_outputs.size(), format.windows_per_item);
    for (index_t i = 0; i < bands * format.windows_per_item + format.taps; ++i) {
      fields.emplace_back(i < inputs.size() ? inputs[i] : inputs.back());
      fields.emplace_back(i < first_outputs.size() ? first_outputs[i] : table.outputs);
    }
  }

  index_t bytes_ = 0;
};

}  // namespace weft::detail::opencl
