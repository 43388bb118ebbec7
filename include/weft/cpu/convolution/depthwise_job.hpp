// The inner loop of a depthwise layer: evenly spaced outputs that have the same weights.
#pragma once

#include <weft/cpu/gemm/micro_kernel.hpp>
#include <weft/cpu/line_writer.hpp>
#include <weft/cpu/shuffle.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
struct depthwise_job {
  // Of the first output. Both are rows of channels.
  struct tap {
    const W* inputs;
    const W* weights;
  };

  std::span<const tap> taps;
  index_t channels;  // a vector's worth at least
  index_t input_pitch;
  W* outputs;
  index_t output_pitch;

  // The taps come in runs this long, in which each reads what the next output's previous one does.
  index_t sliding_taps = 1;

  // In a wider group, channel c also takes channel c ^ d, with the weights d rows further on.
  int group_width = 1;
  index_t weight_pitch = 0;

  void run(index_t pixels) const {
    if constexpr (can_exchange<W>) {
      if (group_width > 1) return run_with<true>(pixels);
    }
    run_with<false>(pixels);
  }

 private:
  // Six or eight sums at a time hide the latency of each.
  template <bool Mixes>
  void run_with(index_t pixels) const {
    pixels < 4 ? run_by<1, 6, Mixes>(pixels) : run_by<4, 2, Mixes>(pixels);
  }

  template <index_t Pixels, index_t Vectors, bool Mixes>
  WEFT_NOINLINE void run_by(index_t pixels) const {
    const depthwise_job job = *this;  // so that no store can alias it
    index_t channel = 0;
    for (; channel + Vectors * lanes<W> <= job.channels; channel += Vectors * lanes<W>) {
      job.sum_line<Pixels, Vectors, Mixes>(pixels, channel);
    }
    for (; channel < job.channels; channel += lanes<W>) {
      job.sum_line<Pixels, 1, Mixes>(pixels, std::min(channel, job.channels - lanes<W>));
    }
  }

  // A few channels' weights and inputs stay in the first-level cache, where all would not.
  template <index_t Pixels, index_t Vectors, bool Mixes>
  WEFT_INLINE void sum_line(index_t pixels, index_t channel) const {
    for (index_t next = 0; next < pixels; next += Pixels) {
      sum_tile<Pixels, Vectors, Mixes>(std::min(next, pixels - Pixels), channel);
    }
  }

  template <std::size_t Pixels, std::size_t Vectors, bool Mixes>
  WEFT_INLINE void sum_tile(index_t first, index_t channel) const {
    vector_tile<W, Pixels, Vectors> sums;
    WEFT_UNROLL
    for (std::size_t i = 0; i < Pixels * Vectors; ++i) {
      sums[i / Vectors][i % Vectors] = batch<W>(W{0});
    }
    const tap* next = taps.data();
    const tap* const end = next + taps.size();
    if (Pixels == 1 || sliding_taps == 1) {
      while (next != end) next = add_taps<1, Mixes>(sums, next, first, channel);
    } else {
      while (next != end) {
        const tap* const run_end = next + sliding_taps;
        if (sliding_taps % 2 == 1) next = add_taps<3, Mixes>(sums, next, first, channel);
        while (next != run_end) next = add_taps<2, Mixes>(sums, next, first, channel);
      }
    }
    W* target = outputs + first * output_pitch + channel;
    WEFT_UNROLL
    for (std::size_t pixel = 0; pixel < Pixels; ++pixel, target += output_pitch) {
      store_vectors(target, sums[pixel], false);
    }
  }

  // Of one run, whose inputs are then loaded once. Returns the tap after them.
  template <std::size_t Count, bool Mixes, std::size_t Pixels, std::size_t Vectors>
  WEFT_INLINE const tap* add_taps(vector_tile<W, Pixels, Vectors>& sums, const tap* run,
                                  index_t first, index_t channel) const {
    for (int distance = 0; distance < (Mixes ? group_width : 1); ++distance) {
      vector_tile<W, Count, Vectors> weights;
      WEFT_UNROLL
      for (std::size_t t = 0; t < Count; ++t) {
        weights[t] = load_row<Vectors>(run[t].weights + distance * weight_pitch + channel);
      }
      const W* inputs = run->inputs + first * input_pitch + channel;
      WEFT_UNROLL
      for (std::size_t input = 0; input + 1 < Pixels + Count; ++input, inputs += input_pitch) {
        WEFT_UNROLL
        for (std::size_t v = 0; v < Vectors; ++v) {
          batch<W> value = load_once(inputs + v * to_size(lanes<W>));
          if constexpr (Mixes) value = exchange(value, distance);
          WEFT_UNROLL
          for (std::size_t t = 0; t < Count; ++t) {
            if (t > input || input - t >= Pixels) continue;
            sums[input - t][v] = multiply_add(weights[t][v], value, sums[input - t][v]);
          }
        }
      }
    }
    return run + Count;
  }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
