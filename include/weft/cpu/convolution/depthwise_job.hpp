// The inner loop of a depthwise layer: evenly spaced outputs that have the same weights.
#pragma once

#include <weft/cpu/gemm/micro_kernel.hpp>
#include <weft/cpu/line_writer.hpp>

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

  void run(index_t pixels) const {
    constexpr index_t together = 4;
    const depthwise_job job = *this;  // so that no store can alias it
    if (pixels < together) {
      for (index_t pixel = 0; pixel < pixels; ++pixel) job.sum_pixels<1>(pixel);
      return;
    }
    for (index_t pixel = 0; pixel < pixels; pixel += together) {
      job.sum_pixels<together>(std::min(pixel, pixels - together));
    }
  }

 private:
  template <std::size_t Pixels>
  WEFT_INLINE void sum_pixels(index_t first) const {
    index_t channel = 0;
    for (; channel + 2 * lanes<W> <= channels; channel += 2 * lanes<W>) {
      sum_vectors<Pixels, 2>(first, channel);
    }
    for (; channel < channels; channel += lanes<W>) {
      sum_vectors<Pixels, 1>(first, std::min(channel, channels - lanes<W>));
    }
  }

  template <std::size_t Pixels, std::size_t Vectors>
  WEFT_INLINE void sum_vectors(index_t first, index_t channel) const {
    std::array<std::array<batch<W>, Vectors>, Pixels> sums;
    WEFT_UNROLL
    for (std::size_t i = 0; i < Pixels * Vectors; ++i) {
      sums[i / Vectors][i % Vectors] = batch<W>(W{0});
    }
    for (const tap& each : taps) {
      const auto weights = load_row<Vectors>(each.weights + channel);
      const W* inputs = each.inputs + first * input_pitch + channel;
      WEFT_UNROLL
      for (std::size_t pixel = 0; pixel < Pixels; ++pixel, inputs += input_pitch) {
        WEFT_UNROLL
        for (std::size_t v = 0; v < Vectors; ++v) {
          sums[pixel][v] =
              multiply_add(weights[v], load(inputs + v * to_size(lanes<W>)), sums[pixel][v]);
        }
      }
    }
    W* target = outputs + first * output_pitch + channel;
    WEFT_UNROLL
    for (std::size_t pixel = 0; pixel < Pixels; ++pixel, target += output_pitch) {
      store_vectors(target, sums[pixel], false);
    }
  }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
