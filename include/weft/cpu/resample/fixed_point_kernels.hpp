// Scaling of bytes with Pillow's and OpenCV's whole weights.
#pragma once

#include <weft/cpu/resample/bytes.hpp>
#include <weft/cpu/resample/pillow.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// One element at a time, for the shapes that suit no vectors. The line has a table.
template <resampler Method>
class plain_fixed_point {
 public:
  static void run(resampling_frame& frame) {
    const line_tiling tiling(frame.line_table, frame.pixels(), frame.channels, 4096);
    const plain_fixed_point kernel(frame, tiling);
    frame.run(tiling, [&](const line_tile& part, interval rows, std::byte* memory) {
      kernel.resample_band(part, rows, memory);
    });
  }

 private:
  static constexpr bool is_opencv = Method == resampler::opencv;
  static constexpr int last_bits = is_opencv ? 2 : pillow_weight_bits;

  plain_fixed_point(resampling_frame& frame, const line_tiling& tiling)
      : frame_(frame),
        fetched_(frame.scratch.reserve<std::uint8_t>(tiling.widest_input)),
        totals_(frame.scratch.reserve<std::int32_t>(tiling.widest_output)) {}

  void resample_band(const line_tile& part, interval rows, std::byte* memory) const {
    std::array<index_t, 2> keys{};
    std::array<std::int32_t, 2> weights{};
    source_rows<std::int32_t> sources{keys.data(), weights.data()};
    const std::span totals(totals_.in(memory), to_size(part.outputs.count * frame_.channels));
    frame_.for_each_row(part, rows, sources, [&](const ints& origin) {
      std::fill(totals.begin(), totals.end(), 1 << (last_bits - 1));
      for (std::size_t row = 0; row < to_size(sources.count); ++row) {
        add_line(frame_.byte_line(keys[row], part, 0, fetched_.in(memory), memory), weights[row],
                 part, totals.data());
      }
      for (std::int32_t& total : totals) total = std::clamp(total >> last_bits, 0, 255);
      frame_.finish_line(origin, part, totals.data(), memory);
    });
  }

  void add_line(const std::uint8_t* line, std::int32_t line_weight, const line_tile& part,
                std::int32_t* totals) const {
    const tap_table& table = *frame_.line_table;
    const index_t channels = frame_.channels;
    for (index_t output = part.outputs.first; output < part.outputs.end(); ++output) {
      for (index_t channel = 0; channel < channels; ++channel) {
        std::int32_t across = 0;
        for (index_t tap = output * table.taps; tap < (output + 1) * table.taps; ++tap) {
          across += static_cast<std::int32_t>(table.weight[tap]) *
                    line[(table.index[tap] - part.inputs.first) * channels + channel];
        }
        *totals++ += is_opencv ? (across >> 4) * line_weight >> 16 : across;
      }
    }
  }

  const resampling_frame& frame_;
  scratch_slot<std::uint8_t> fetched_;
  scratch_slot<std::int32_t> totals_;
};

template <resampler Method>
void resample_in_fixed_point(resampling_piece& piece) {
  if constexpr (Method == resampler::pillow) {
    resampling_frame frame(piece, mover_of<std::int32_t>, dtype::u8,
                           resampling_frame::few_channels);
    if (frame.line_table == nullptr) return pillow_down::run(frame);
    pillow_across::suits(frame) ? pillow_across::run(frame) : plain_fixed_point<Method>::run(frame);
  } else {
    resampling_frame frame(piece, mover_of<std::int32_t>, dtype::u8);
#if defined(WEFT_HAS_FIXED_POINT)
    if (byte_resampling<Method>::suits(frame) && choose(choice::special_resampler, true)) {
      return byte_resampling<Method>::run(frame);
    }
#endif
    plain_fixed_point<Method>::run(frame);
  }
}

template <resampler Method>
void run_fixed_point(fusion& work) {
  work.note_kernel("fixed_point_resampling");
  run_in_pieces(work, &resample_in_fixed_point<Method>);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
