// Builds and shares the tables behind resize, pooling and padding, and the nodes that use them.
#pragma once

#include <weft/cpu/resampling.hpp>
#include <weft/expr/tensor.hpp>
#include <weft/ops/resize_options.hpp>

namespace weft::detail {

using table_ref = ref<const tap_table>;

// The input that stands at a position which may lie outside.
inline index_t fold_inside(index_t at, index_t inputs, border outside) {
  if (outside != border::reflect || inputs == 1) return std::clamp<index_t>(at, 0, inputs - 1);
  const index_t within_period = magnitude(at) % (2 * inputs - 2);
  return std::min(within_period, 2 * inputs - 2 - within_period);
}

// Takes the taps of one output after another, and evens out their numbers.
class table_builder {
 public:
  table_builder(index_t inputs, index_t outputs) : inputs_(inputs) {
    rows_.reserve(to_size(outputs));
  }

  void add_tap(index_t index, double weight) {
    if (weight != 0) taps_.push_back({index, weight});
  }

  // `constant` is what the border adds. The weights and it are divided by `total`.
  void end_output(double total = 1, double constant = 0) {
    const index_t first = rows_.empty() ? 0 : rows_.back().taps.end();
    // The border alone makes this output. A neighbour's input keeps the tiles compact.
    if (taps_.size() == first) taps_.push_back({first > 0 ? taps_.back().index : 0, 0});
    rows_.push_back({{first, taps_.size() - first}, total, constant});
  }

  ref<tap_table> finish(resampler method) const {
    auto table = make_ref<tap_table>();
    table->inputs = inputs_;
    table->outputs = rows_.size();
    bool has_constants = false;
    for (const row& each : rows_) {
      table->taps = std::max(table->taps, each.taps.count);
      has_constants |= each.constant != 0;
    }
    for (const row& each : rows_) {
      for (index_t i = 0; i < table->taps; ++i) {
        const tap& source = taps_[each.taps.first + std::min(i, each.taps.count - 1)];
        table->index.push_back(source.index);
        if (method == resampler::blend) {
          table->weight.push_back(i < each.taps.count ? source.weight / each.total : 0);
        }
      }
      const auto [low, high] =
          std::minmax_element(table->index.end() - table->taps, table->index.end());
      table->span = std::max(table->span, *high - *low + 1);
      if (has_constants) table->constant.push_back(each.constant / each.total);
    }
    for (const double weight : table->weight) table->has_negative_weights |= weight < 0;
    table->interpolates = method == resampler::blend && table->taps <= 2 && !has_constants &&
                          std::all_of(rows_.begin(), rows_.end(),
                                      [this](const row& each) { return interpolates(each); });
    table->is_identity = table->inputs == table->outputs && table->taps == 1 && !has_constants;
    for (index_t i = 0; table->is_identity && i < table->outputs; ++i) {
      table->is_identity = table->index[i] == i && (table->weight.empty() || table->weight[i] == 1);
    }
    return table;
  }

 private:
  struct tap {
    index_t index;
    double weight;
  };
  struct row {
    cpu::interval taps;
    double total;
    double constant;
  };

  bool interpolates(const row& each) const {
    const tap& first = taps_[each.taps.first];
    const tap& last = taps_[each.taps.end() - 1];
    const double sum = first.weight + (each.taps.count > 1 ? last.weight : 0);
    return magnitude(last.index - first.index) <= 1 && first.weight > 0 && last.weight > 0 &&
           sum == each.total;
  }

  index_t inputs_;
  list<tap> taps_;
  list<row> rows_;
};

enum class table_kind : std::uint8_t { scaling, pooling, padding };

// `make` is called only if no recent call had the same kind and words.
template <class Make>
table_ref shared_table(table_kind kind, std::initializer_list<index_t> words, const Make& make) {
  cache_key key;
  key.add({static_cast<index_t>(kind)}).add(words);
  return recent_tables().get<tap_table>(std::move(key), make);
}

// Gives `input` the shape `shape` along `axes`, with the tables that table_for(i) makes for each
// axes[i]. An empty result needs none.
template <class TableFor>
node_ref make_resampling(const node_ref& input, dtype type, const ints& axes, const ints& shape,
                         resampler method, cpu_kernel kernel, const TableFor& table_for) {
  auto made =
      make_ref<resampling_node>(node_kind::resampling, unrounded(type),
                                dense_layout(shape, memory_order(input->where)), input, kernel);
  made->method = method;
  if (product(shape) == 0) return made;
  bool changes = false;
  for (int i = 0; i < rank_of(axes); ++i) {
    table_ref table = table_for(i);
    if (table->is_identity) continue;
    made->tables[to_size(axes[i])] = std::move(table);
    changes = true;
  }
  return changes ? made : input;
}

template <class T>
using resampled_as = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

inline namespace WEFT_ISA {

template <class T, resampler Method>
constexpr cpu_kernel resampling_kernel_for() {
  return &cpu::resampling_kernel<resampled_as<T>, Method>::run;
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
