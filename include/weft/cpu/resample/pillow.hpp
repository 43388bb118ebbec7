// One pass of Pillow's scaling of bytes, in 32-bit lanes.
#pragma once

#include <weft/cpu/mover.hpp>
#include <weft/cpu/resample/frame.hpp>
#include <weft/cpu/shuffle.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// Four vectors of sums that share their weights.
struct pillow_sums {
  using vector = batch<std::int32_t>;
  static constexpr index_t width = lanes<std::int32_t>;
  static constexpr index_t count = 4 * width;

  WEFT_INLINE pillow_sums() {
    WEFT_UNROLL
    for (vector& total : totals) total = vector(1 << (pillow_weight_bits - 1));
  }

  template <class From>
  WEFT_INLINE void add(const From* from, std::int32_t weight) {
    WEFT_UNROLL
    for (std::size_t i = 0; i < totals.size(); ++i) {
      totals[i] = multiply_add(load_widened(from + i * to_size(width)), vector(weight), totals[i]);
    }
  }

  template <class To>
  WEFT_INLINE void deliver(To* to) const {
    WEFT_UNROLL
    for (std::size_t i = 0; i < totals.size(); ++i) {
      store_narrowed(to + i * to_size(width),
                     at_most(at_least(totals[i] >> pillow_weight_bits, 0), 255));
    }
  }

  std::array<vector, 4> totals;
};

// Mixes rows.
class pillow_down {
 public:
  static void run(resampling_frame& frame) {
    const line_tiling tiling(nullptr, frame.pixels(), frame.channels, 4096);
    const pillow_down kernel(frame, round_up(tiling.widest_output, block));
    frame.run(tiling, [&](const line_tile& part, interval rows, std::byte* memory) {
      kernel.resample_band(part, rows, memory);
    });
  }

 private:
  static constexpr index_t block = pillow_sums::count;
  static constexpr index_t most_rows = 16;

  pillow_down(resampling_frame& frame, index_t pitch)
      : frame_(frame),
        pitch_(pitch),
        keys_(frame.scratch.reserve<index_t>(frame.row_taps)),
        weights_(frame.scratch.reserve<std::int32_t>(frame.row_taps)),
        fetched_(frame.scratch.reserve<std::uint8_t>(pitch * std::min(frame.row_taps, most_rows))),
        partial_(frame.scratch.reserve<pillow_sums>(pitch / block)),
        finished_(frame.scratch.reserve<std::uint8_t>(pitch)) {}

  void resample_band(const line_tile& part, interval rows, std::byte* memory) const {
    source_rows<std::int32_t> sources{keys_.in(memory), weights_.in(memory)};
    const bool is_direct = frame_.writes_lines && part.outputs.count * frame_.channels >= block;
    frame_.for_each_row(part, rows, sources, [&](const ints& origin) {
      std::uint8_t* const target =
          is_direct ? frame_.output_line<std::uint8_t>(origin) : finished_.in(memory);
      for (index_t first = 0; first < sources.count; first += most_rows) {
        add_rows(part, sources, first, target, memory);
      }
      if (!is_direct) frame_.finish_line(origin, part, target, memory);
    });
  }

  // The last rows go on into `target`.
  void add_rows(const line_tile& part, const source_rows<std::int32_t>& sources, index_t first,
                std::uint8_t* target, std::byte* memory) const {
    const index_t count = std::min(most_rows, sources.count - first);
    const bool is_last = first + count == sources.count;
    std::array<const std::uint8_t*, most_rows> lines;
    for (index_t i = 0; i < count; ++i) {
      lines[to_size(i)] = frame_.byte_line(sources.keys[first + i], part, block,
                                           fetched_.in(memory) + i * pitch_, memory);
    }
    const std::int32_t* const weights = sources.weights + first;
    pillow_sums* partial = partial_.in(memory);
    const index_t length = std::max(part.outputs.count * frame_.channels, block);
    cover<block>(length, [&](index_t at) WEFT_INLINE_LAMBDA {
      pillow_sums sums;
      if (first > 0) sums = *partial;
      for (index_t i = 0; i < count; ++i) sums.add(lines[to_size(i)] + at, weights[i]);
      if (is_last) {
        sums.deliver(target + at);
      } else {
        *partial = sums;
      }
      ++partial;
    });
  }

  const resampling_frame& frame_;
  index_t pitch_;
  scratch_slot<index_t> keys_;
  scratch_slot<std::int32_t> weights_;
  scratch_slot<std::uint8_t> fetched_;
  scratch_slot<pillow_sums> partial_;
  scratch_slot<std::uint8_t> finished_;
};

// Filters along lines. A band of them is turned on its side, so that each lane is a line and every
// lane is used, whatever the channels and the ratio.
class pillow_across {
 public:
  static bool suits(const resampling_frame& frame) {
    return frame.line_table->taps * frame.channels <= 4096 &&
           choose(choice::special_resampler, frame.rows() >= 4);
  }

  static void run(resampling_frame& frame) {
    const tap_table& table = *frame.line_table;
    const ref<filter> taps = table.derived<filter>(
        cache_key().add({frame.channels}), [&] { return make_ref<filter>(table, frame.channels); });
    const pillow_across kernel(frame, *taps);
    const line_tiling whole_lines(nullptr, 1, 1, 1);
    const auto resample_band = [&](const line_tile& /*all*/, interval rows, std::byte* memory) {
      kernel.resample_band(rows, memory);
    };
    frame.run(whole_lines, resample_band, height);
  }

 private:
  using vector = pillow_sums::vector;
  static constexpr index_t width = pillow_sums::width;
  static constexpr index_t height = pillow_sums::count;
  static constexpr index_t vector_bytes = 4 * width;

  struct filter : counted {
    struct tap {
      std::int32_t column;  // its place among the tile's turned inputs
      std::int32_t weight;
    };

    filter(const tap_table& table, index_t channels)
        : tiling(&table, table.outputs, channels, 128) {
      taps.reserve(table.index.size());
      for (const line_tile& part : tiling.tiles) {
        while (taps.size() < part.outputs.end() * table.taps) {
          const index_t input = table.index[taps.size()] - part.inputs.first;
          taps.push_back({static_cast<std::int32_t>(input * channels * height),
                          static_cast<std::int32_t>(table.weight[taps.size()])});
        }
      }
    }

    index_t bytes() const { return bytes_in(tiling.tiles, taps); }

    line_tiling tiling;
    list<tap> taps;
  };

  template <class T>
  using band = std::array<T, height>;

  pillow_across(resampling_frame& frame, const filter& taps)
      : frame_(frame),
        filter_(taps),
        pitch_(std::max({taps.tiling.widest_input, taps.tiling.widest_output, vector_bytes})),
        lines_(frame.scratch.reserve<std::uint8_t>(pitch_ * height)),
        inputs_(frame.scratch.reserve<std::int32_t>(pitch_ * height)),
        outputs_(frame.scratch.reserve<std::int32_t>(
            std::max(taps.tiling.widest_output, vector_bytes) * height)) {}

  void resample_band(interval rows, std::byte* memory) const {
    index_t key = 0;
    std::int32_t weight = 0;
    source_rows<std::int32_t> source{&key, &weight};
    band<index_t> keys{};
    band<ints> origins;
    band<std::uint8_t*> starts{};
    std::size_t count = 0;
    frame_.for_each_row({}, rows, source, [&](const ints& origin) {
      if (frame_.writes_lines) starts[count] = frame_.output_line<std::uint8_t>(origin);
      keys[count] = key;
      origins[count++] = origin;
    });
    for (const line_tile& part : filter_.tiling.tiles) {
      const index_t length = part.outputs.count * frame_.channels;
      const bool is_direct = frame_.writes_lines && length >= vector_bytes;
      band<const std::uint8_t*> from;
      band<std::uint8_t*> to;
      for (std::size_t row = 0; row < from.size(); ++row) {
        std::uint8_t* const spare = lines_.in(memory) + row * to_size(pitch_);
        const bool exists = row < count;
        from[row] =
            exists ? frame_.byte_line(keys[row], part, vector_bytes, spare, memory) : from[0];
        to[row] = exists && is_direct ? starts[row] + part.outputs.first * frame_.channels : spare;
      }
      turn_in(from, part.inputs.count * frame_.channels, inputs_.in(memory));
      filter_columns(part, inputs_.in(memory), outputs_.in(memory));
      turn_out(outputs_.in(memory), length, to);
      for (std::size_t row = 0; row < count && !is_direct; ++row) {
        frame_.finish_line(origins[row], part, to[row], memory);
      }
    }
  }

  // Bytes are transposed four at a time.
  static void turn_in(const band<const std::uint8_t*>& lines, index_t length,
                      std::int32_t* columns) {
    for (index_t row = 0; row < height; row += width) {
      cover<vector_bytes>(std::max(length, vector_bytes), [&](index_t at) WEFT_INLINE_LAMBDA {
        square<std::int32_t> words;
        WEFT_UNROLL
        for (index_t i = 0; i < width; ++i) {
          const std::uint8_t* const from = lines[to_size(row + i)] + at;
          // The processor's own prefetching loses track of so many lines.
          fetch_ahead(from + 256);
          words[to_size(i)] = same_bits<vector>(load(from));
        }
        transpose<std::int32_t>(words);
        WEFT_UNROLL
        for (index_t i = 0; i < width; ++i) {
          WEFT_UNROLL
          for (int byte = 0; byte < 4; ++byte) {
            store(columns + (at + 4 * i + byte) * height + row,
                  (words[to_size(i)] >> 8 * byte) & vector(0xff));
          }
        }
      });
    }
  }

  void filter_columns(const line_tile& part, const std::int32_t* from, std::int32_t* to) const {
    const index_t count = frame_.line_table->taps;
    const index_t channels = frame_.channels;
    const filter::tap* taps = filter_.taps.data() + part.outputs.first * count;
    for (index_t left = part.outputs.count; left > 0; --left, taps += count) {
      for (index_t channel = 0; channel < channels; ++channel, to += height) {
        pillow_sums sums;
        const std::int32_t* const first = from + channel * height;
        for (index_t i = 0; i < count; ++i) sums.add(first + taps[i].column, taps[i].weight);
        sums.deliver(to);
      }
    }
  }

  static void turn_out(const std::int32_t* columns, index_t length,
                       const band<std::uint8_t*>& lines) {
    for (index_t row = 0; row < height; row += width) {
      cover<vector_bytes>(std::max(length, vector_bytes), [&](index_t at) WEFT_INLINE_LAMBDA {
        square<std::int32_t> words;
        WEFT_UNROLL
        for (index_t i = 0; i < width; ++i) {
          const std::int32_t* const bytes = columns + (at + 4 * i) * height + row;
          words[to_size(i)] = load(bytes) | (load(bytes + height) << 8) |
                              (load(bytes + 2 * height) << 16) | (load(bytes + 3 * height) << 24);
        }
        transpose<std::int32_t>(words);
        WEFT_UNROLL
        for (index_t i = 0; i < width; ++i) {
          std::memcpy(lines[to_size(row + i)] + at, &words[to_size(i)], sizeof(vector));
        }
      });
    }
  }

  const resampling_frame& frame_;
  const filter& filter_;
  index_t pitch_;
  scratch_slot<std::uint8_t> lines_;
  scratch_slot<std::int32_t> inputs_;
  scratch_slot<std::int32_t> outputs_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
