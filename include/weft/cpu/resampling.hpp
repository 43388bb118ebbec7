// The driver of resize, pooling and padding.
//
// The fastest axes form a line: pixels, perhaps with a table, and their channels. All other axes
// count rows. Filtering along a line costs more than mixing rows, so it is done on whichever side
// has fewer rows: before the mixing when enlarging, with recent lines kept, and after it otherwise.
#pragma once

#include <weft/cpu/evaluator.hpp>
#include <weft/cpu/mover.hpp>
#include <weft/cpu/resample/line_filter.hpp>
#include <weft/cpu/resample/source_rows.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class T, resampler Method>
class resampling_kernel {
 public:
  static void run(pass& work) { resampling_kernel(work).resample(); }

 private:
  using W = working<T>;
  using mix = mixing<T, Method>;
  using value = typename mix::value;
  using filter = line_filter<T, Method>;
  using tile = typename filter::tile;

  // Lines that are held at once.
  static constexpr index_t most_lines = 16;

  explicit resampling_kernel(pass& work)
      : geometry_(arrange_resampling(work)),
        input_shape_(work.prologue.shape),
        output_shape_(work.epilogue.shape),
        input_(work.prologue, mover_of<W>, scratch_),
        output_(work.epilogue, mover_of<W>, scratch_) {
    const int last = rank_of(input_shape_) - 1;
    const bool has_channels = last > 0 && geometry_.table(last) == nullptr &&
                              geometry_.table(last - 1) != nullptr && input_shape_[last] <= 1024;
    pixel_axis_ = has_channels ? last - 1 : last;
    channels_ = has_channels ? input_shape_[last] : 1;
    if (const tap_table* table = geometry_.table(pixel_axis_)) {
      const bool may_permute = choose_whether(true);
      cache_key key;
      key.add({channels_, may_permute ? 1 : 0});
      filter_ = table->derived.get<filter>(
          std::move(key), [&] { return make_ref<filter>(*table, channels_, may_permute); });
    }
    for (int axis = 0; axis < pixel_axis_; ++axis) {
      if (const tap_table* table = geometry_.table(axis)) row_taps_ *= table->taps;
    }
    const bool adds_rows =
        product(output_shape_, 0, pixel_axis_) > product(input_shape_, 0, pixel_axis_);
    filters_first_ = filter_ && row_taps_ <= most_lines && choose_whether(adds_rows, 2);
    reads_lines_ = has_plain_lines(input_);
    writes_lines_ = has_plain_lines(output_);
    key_strides_ = reads_lines_ ? input_.first_operand().strides : row_major(input_shape_).strides;
  }

  bool has_plain_lines(const evaluator& side) const {
    const operand& memory = side.first_operand();
    return side.is_plain(-1) && memory.strides[pixel_axis_] == channels_ &&
           (memory.type == dtype::boolean ? dtype::u8 : memory.type) == dtype_of<T>;
  }

  void resample() {
    const index_t rows = product(output_shape_, 0, pixel_axis_);
    const double time = static_cast<double>(product(output_shape_) * (row_taps_ + 2)) * 0.1;
    const int workers = workers_for(time);
    const auto plain_tiles = division::limited(output_shape_[pixel_axis_], 16, 2048);
    const index_t tiles = filter_ ? filter_->tiles.size() : plain_tiles.parts;
    reserve_scratch(filter_ ? filter_->most_inputs_in_tile : plain_tiles.largest(),
                    filter_ ? filter_->most_outputs_in_tile : plain_tiles.largest());

    // Neighbouring tiles follow each other soon, so that their shared pages and lines are warm.
    const division bands =
        division::limited(rows, 1, tiles > 1 ? 128 : 4096).spread(tiles, tasks_for(workers, time));
    run_items(time, bands.parts * tiles, scratch_, [&](index_t item, std::byte* memory) {
      const index_t number = item % tiles;
      resample_band(
          filter_ ? filter_->tiles[number] : tile{plain_tiles[number], plain_tiles[number], {}},
          bands[item / tiles], memory);
    });
  }

  void reserve_scratch(index_t inputs, index_t outputs) {
    input_pitch_ = round_up(inputs, 16);
    output_pitch_ = round_up(outputs, 16) + 16;
    keys_ = scratch_.reserve<index_t>(row_taps_);
    weights_ = scratch_.reserve<value>(row_taps_);
    fetched_ =
        scratch_.reserve<W>(reads_lines_ ? 0 : input_pitch_ * std::min(row_taps_, most_lines));
    unfiltered_ = scratch_.reserve<value>(input_pitch_);
    partial_ = scratch_.reserve<value>(row_taps_ > most_lines ? input_pitch_ : 0);
    filtered_ = scratch_.reserve<value>(output_pitch_ * (filters_first_ ? row_taps_ : 1));
    finished_ = scratch_.reserve<W>(writes_lines_ ? 0 : outputs);
  }

  block line_at(const ints& origin, index_t pixels) const {
    const int last = rank_of(origin) - 1;
    return pixel_axis_ == last ? block{origin, no_axis, last, 1, pixels}
                               : block{origin, pixel_axis_, last, pixels, channels_};
  }

  void resample_band(const tile& part, interval rows, std::byte* memory) const {
    ints origin = repeated(rank_of(output_shape_), 0);
    unflatten(rows.first, output_shape_, 0, pixel_axis_, origin);
    origin[pixel_axis_] = part.outputs.first;
    source_rows<value> sources{keys_.in(memory), weights_.in(memory)};
    std::array<index_t, most_lines> held;
    held.fill(std::numeric_limits<index_t>::min());
    value* const unfiltered = unfiltered_.in(memory);
    // Filters read a little past the line.
    std::fill_n(unfiltered + part.inputs.count * channels_, lanes<value>, value{0});

    for (index_t row = 0; row < rows.count; ++row) {
      sources.list_for(origin, pixel_axis_, geometry_, key_strides_);
      std::array<const value*, most_lines> lines{};
      if (filters_first_) {
        fetch_filtered_lines(part, sources, held, lines, memory);
        store_line(
            {std::span(lines).first(to_size(sources.count)), sources.weights, sources.constant},
            origin, part, memory);
      } else {
        mix_input_rows(part, sources, unfiltered, memory);
        if (filter_) filter_->apply(part, unfiltered, filtered_.in(memory));
        lines[0] = filter_ ? filtered_.in(memory) : unfiltered;
        const value one = 1;
        store_line({std::span(lines).first(1), &one, 0}, origin, part, memory);
      }
      for (int axis = pixel_axis_ - 1; axis >= 0 && ++origin[axis] == output_shape_[axis]; --axis)
        origin[axis] = 0;
    }
  }

  // Filters the source rows that are not held yet, in place of lines that this row does not need.
  void fetch_filtered_lines(const tile& part, const source_rows<value>& sources,
                            std::array<index_t, most_lines>& held,
                            std::array<const value*, most_lines>& lines, std::byte* memory) const {
    const std::span<const index_t> keys(sources.keys, to_size(sources.count));
    const auto slots = std::span(held).first(keys.size());
    for (std::size_t tap = 0; tap < keys.size(); ++tap) {
      std::size_t slot = place_of(keys[tap], slots);
      const bool is_held = slot < slots.size();
      if (!is_held) {
        for (slot = 0; place_of(slots[slot], keys) < keys.size();) ++slot;
      }
      value* line = filtered_.in(memory) + static_cast<index_t>(slot) * output_pitch_;
      lines[tap] = line;
      if (is_held) continue;
      slots[slot] = keys[tap];
      value one = 1;
      mix_input_rows(part, {sources.keys + tap, &one, 0, 1}, unfiltered_.in(memory), memory);
      filter_->apply(part, unfiltered_.in(memory), line);
    }
  }

  WEFT_INLINE static std::size_t place_of(index_t key, std::span<const index_t> keys) {
    std::size_t place = 0;
    while (place < keys.size() && keys[place] != key) ++place;
    return place;
  }

  void mix_input_rows(const tile& part, const source_rows<value>& sources, value* to,
                      std::byte* memory) const {
    const index_t count = part.inputs.count * channels_;
    for (index_t first = 0; first < sources.count; first += most_lines) {
      const auto keys = std::span<const index_t>(
          sources.keys + first, to_size(std::min(most_lines, sources.count - first)));
      value* target = first == 0 ? to : partial_.in(memory);
      const value constant = first == 0 ? sources.constant : 0;
      if (reads_lines_) {
        const operand& input = input_.first_operand();
        std::array<const T*, most_lines> rows;
        for (std::size_t i = 0; i < keys.size(); ++i)
          rows[i] =
              data_of<T>(*input.memory, input.offset + keys[i] + part.inputs.first * channels_);
        mix::template mix_rows<T>({{rows.data(), keys.size()}, sources.weights + first, constant},
                                  target, count);
      } else {
        std::array<const W*, most_lines> rows;
        for (std::size_t i = 0; i < keys.size(); ++i)
          rows[i] = fetch_line(keys[i], part, static_cast<index_t>(i), memory);
        mix::template mix_rows<W>({{rows.data(), keys.size()}, sources.weights + first, constant},
                                  target, count);
      }
      if (first == 0) continue;
      const std::array<const value*, 2> both{to, target};
      static constexpr std::array<value, 2> ones{1, 1};
      mix::template mix_rows<value>({both, ones.data(), 0}, to, count);
    }
  }

  const W* fetch_line(index_t key, const tile& part, index_t slot, std::byte* memory) const {
    ints origin = input_shape_;
    unflatten(key, input_shape_, 0, rank_of(origin), origin);
    origin[pixel_axis_] = part.inputs.first;
    W* line = fetched_.in(memory) + slot * input_pitch_;
    input_.read_into(line_at(origin, part.inputs.count), plane::of(line, channels_), memory);
    return line;
  }

  void store_line(const typename mix::template row_taps<value>& taps, const ints& origin,
                  const tile& part, std::byte* memory) const {
    const block area = line_at(origin, part.outputs.count);
    const index_t count = part.outputs.count * channels_;
    if (writes_lines_)
      return mix::mix_rows(taps, locate(output_.first_operand(), area).template as<T>(), count);
    mix::mix_rows(taps, finished_.in(memory), count);
    output_.write(area, plane::of(finished_.in(memory), channels_), memory);
  }

  resampling_geometry geometry_;
  const ints& input_shape_;
  const ints& output_shape_;
  scratch_plan scratch_;
  evaluator input_;
  evaluator output_;
  int pixel_axis_ = 0;
  index_t channels_ = 1;
  index_t row_taps_ = 1;
  ref<filter> filter_;
  bool filters_first_ = false;
  bool reads_lines_ = false;
  bool writes_lines_ = false;
  ints key_strides_;
  index_t input_pitch_ = 0;
  index_t output_pitch_ = 0;
  scratch_slot<index_t> keys_;
  scratch_slot<value> weights_;
  scratch_slot<W> fetched_;
  scratch_slot<value> unfiltered_;
  scratch_slot<value> partial_;
  scratch_slot<value> filtered_;
  scratch_slot<W> finished_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
