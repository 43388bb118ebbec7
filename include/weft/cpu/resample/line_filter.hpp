// Resamples along a line of pixels, whose channels are interleaved.
#pragma once

#include <weft/cpu/resample/frame.hpp>
#include <weft/cpu/resample/mixing.hpp>
#include <weft/cpu/shuffle.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// A tap table laid out for vectors, and cut into tiles that bound the scratch memory.
// Both lines need room for one vector past their ends.
template <class T, resampler Method>
class line_filter : public counted {
  using mix = mixing<T, Method>;
  using value = typename mix::value;
  using vector = batch<value>;
  static constexpr index_t width = lanes<value>;

 public:
  line_filter(const tap_table& table, index_t channels, bool may_permute)
      : tiling(&table, table.outputs, channels, 4096),
        taps_(table.taps),
        channels_(channels),
        has_constants_(!table.constant.empty()) {
    // Permuting pays while a vector of inputs yields more outputs than one pixel has channels.
    permutes_ = can_permute<value> && may_permute && channels < width / 2 &&
                2 * table.inputs * channels <= table.outputs * width;
    permutes_ ? add_vectors(table) : add_pixels(table);
  }

  void apply(const line_tile& part, const value* from, value* to) const {
    if constexpr (can_permute<value>) {
      if (permutes_) {
        return taps_ == usual_taps ? by_permuting<usual_taps>(part, from, to)
                                   : by_permuting<0>(part, from, to);
      }
    }
    if constexpr (std::same_as<value, float> && mix::blends) {
      if (taps_ > 4 && channels_ <= 4) return by_small_pixels(part, from, to);
    }
    taps_ == usual_taps ? by_pixels<usual_taps>(part, from, to) : by_pixels<0>(part, from, to);
  }

  index_t bytes() const {
    return bytes_in(tiling.tiles, advances_, starts_, picks_, weights_, constants_);
  }

  line_tiling tiling;

 private:
  static constexpr index_t usual_taps = Method == resampler::pick ? 1 : 2;

  // A step makes one pixel.
  void add_pixels(const tap_table& table) {
    starts_.resize(table.index.size());
    for (line_tile& part : tiling.tiles) {
      part.steps = part.outputs;
      const index_t first = part.inputs.first;
      for (index_t at = part.outputs.first * taps_, end = part.outputs.end() * taps_; at < end;
           ++at) {
        starts_[at] = (table.index[at] - first) * channels_;
      }
    }
    const auto narrow = [](const list<double>& from, list<value>& to) {
      to.resize(from.size());
      for (index_t at = 0; at < from.size(); ++at) to[at] = static_cast<value>(from[at]);
    };
    narrow(table.weight, weights_);
    narrow(table.constant, constants_);
  }

  // A step makes one permuted vector, with a weight for each lane.
  void add_vectors(const tap_table& table) {
    for (line_tile& part : tiling.tiles) {
      part.steps.first = advances_.size();
      const index_t end = part.outputs.end() * channels_;
      for (index_t at = part.outputs.first * channels_; at < end; at += advances_.back()) {
        add_step(table, at, run_within_a_vector(table, at, end), part.inputs.first);
      }
      part.steps.count = advances_.size() - part.steps.first;
    }
  }

  index_t source_of(const tap_table& table, index_t element, index_t tap) const {
    if (channels_ == 1) return table.index[element * taps_ + tap];
    return table.index[element / channels_ * taps_ + tap] * channels_ + element % channels_;
  }

  // How many elements from `first` on have, for each tap, all their sources within one vector.
  index_t run_within_a_vector(const tap_table& table, index_t first, index_t end) const {
    index_t count = std::min(width, end - first);
    for (index_t tap = 0; tap < taps_; ++tap) {
      index_t lowest = source_of(table, first, tap);
      index_t highest = lowest;
      for (index_t lane = 1; lane < count; ++lane) {
        lowest = std::min(lowest, source_of(table, first + lane, tap));
        highest = std::max(highest, source_of(table, first + lane, tap));
        if (highest - lowest >= width) count = lane;
      }
    }
    return count;
  }

  void add_step(const tap_table& table, index_t first, index_t count, index_t first_input) {
    advances_.push_back(static_cast<std::int32_t>(count));
    const auto element = [&](index_t lane) { return first + std::min(lane, count - 1); };
    for (index_t tap = 0; tap < taps_; ++tap) {
      index_t lowest = source_of(table, first, tap);
      for (index_t lane = 1; lane < width; ++lane) {
        lowest = std::min(lowest, source_of(table, element(lane), tap));
      }
      starts_.push_back(lowest - first_input * channels_);
      for (index_t lane = 0; lane < width; ++lane) {
        picks_.push_back(static_cast<std::uint8_t>(source_of(table, element(lane), tap) - lowest));
        if (mix::blends) {
          weights_.push_back(
              static_cast<value>(table.weight[element(lane) / channels_ * taps_ + tap]));
        }
      }
    }
    for (index_t lane = 0; lane < width && has_constants_; ++lane) {
      constants_.push_back(static_cast<value>(table.constant[element(lane) / channels_]));
    }
  }

  // Both kernels take the number of taps from `Taps`, unless it is 0.
  template <index_t Taps>
  void by_permuting(const line_tile& part, const value* from, value* to) const {
    const index_t taps = Taps > 0 ? Taps : taps_;
    const index_t* const starts = starts_.data();
    const std::uint8_t* const picks = picks_.data();
    const value* const weights = weights_.data();
    const value* const constants = has_constants_ ? constants_.data() : nullptr;
    const std::int32_t* const advances = advances_.data();
    const auto tap_at = [=](index_t entry) {
      return permute(load(from + starts[entry]), load_widened(picks + entry * width));
    };
    const auto weight_at = [=](index_t entry) {
      return mix::blends ? load(weights + entry * width) : vector(0);
    };
    for (index_t step = part.steps.first, end = part.steps.end(); step < end;
         to += advances[step++]) {
      const index_t entry = step * taps;
      vector total = mix::start(tap_at(entry), weight_at(entry),
                                constants != nullptr ? load(constants + step * width) : vector(0));
      for (index_t tap = 1; tap < taps; ++tap) {
        total = mix::add(total, tap_at(entry + tap), weight_at(entry + tap));
      }
      store(to, total);
    }
  }

  template <index_t Taps>
  void by_pixels(const line_tile& part, const value* from, value* to) const {
    const index_t taps = Taps > 0 ? Taps : taps_;
    const index_t channels = channels_;
    const index_t* const starts = starts_.data();
    const value* const weights = weights_.data();
    const value* const constants = has_constants_ ? constants_.data() : nullptr;
    const auto weight_at = [=](index_t entry) { return vector(mix::blends ? weights[entry] : 0); };
    for (index_t step = part.steps.first, end = part.steps.end(); step < end;
         ++step, to += channels) {
      const index_t entry = step * taps;
      const value* const first = from + starts[entry];
      const vector first_weight = weight_at(entry);
      const value* const last = from + starts[entry + taps - 1];
      const vector last_weight = weight_at(entry + taps - 1);
      const vector constant(constants != nullptr ? constants[step] : 0);
      index_t channel = 0;
      do {
        vector total = mix::start(load(first + channel), first_weight, constant);
        for (index_t tap = 1; tap < taps - 1; ++tap) {
          total =
              mix::add(total, load(from + starts[entry + tap] + channel), weight_at(entry + tap));
        }
        store(to + channel, taps > 1 ? mix::add(total, load(last + channel), last_weight) : total);
        channel += width;
      } while (channel < channels);
    }
  }

  // Many taps of a few channels. Whole vectors would straddle cache lines for nothing, and one sum
  // would wait for itself.
  void by_small_pixels(const line_tile& part, const float* from, float* to) const {
    using pixel = builtin<float, 4>;
    const index_t taps = taps_;
    const index_t channels = channels_;
    const index_t* starts = starts_.data() + part.steps.first * taps;
    const float* weights = weights_.data() + part.steps.first * taps;
    const float* const constants = has_constants_ ? constants_.data() : nullptr;
    const auto term = [&](index_t tap) WEFT_INLINE_LAMBDA {
      pixel values;
      std::memcpy(&values, from + starts[tap], sizeof values);
      return values * weights[tap];
    };
    for (index_t step = part.steps.first, end = part.steps.end(); step < end;
         ++step, starts += taps, weights += taps, to += channels) {
      pixel total = pixel{} + (constants != nullptr ? constants[step] : 0);
      index_t tap = 0;
      for (; tap + 4 <= taps; tap += 4) {
        total += (term(tap) + term(tap + 1)) + (term(tap + 2) + term(tap + 3));
      }
      for (; tap < taps; ++tap) total += term(tap);
      std::memcpy(to, &total, sizeof total);
    }
  }

  index_t taps_;
  index_t channels_;
  bool has_constants_;
  bool permutes_ = false;
  list<std::int32_t> advances_;  // for each vector
  list<index_t> starts_;         // for each step and tap, from the tile's first input
  list<std::uint8_t> picks_;
  list<value> weights_;
  list<value> constants_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
