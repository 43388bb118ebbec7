// A layer's packed kernels, seen as those of a layer without depth: each tap along z brings another
// set of input channels.
#pragma once

#include <weft/cpu/convolution/packed_kernels.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// For a layer of one window and one phase.
template <class W>
class stacked_kernels {
 public:
  stacked_kernels(const packed_kernels<W>& packed, const convolution_geometry& geometry)
      : packed_(packed),
        sets_(geometry.windows[0].axes[0].taps),
        taps_(geometry.windows[0].taps() / sets_),
        set_size_(geometry.inputs_per_group),
        outputs_(geometry.outputs_per_group) {}

  index_t taps() const { return taps_; }
  index_t channels() const { return sets_ * set_size_; }
  index_t weight_count() const { return packed_.count; }
  const W* end() const { return packed_.end(); }

  index_t chunk_count() const { return sets_ * packed_.chunks.parts; }
  interval chunk(index_t number) const {
    const interval in_set = packed_.chunks[number % packed_.chunks.parts];
    return {number / packed_.chunks.parts * set_size_ + in_set.first, in_set.count};
  }

  // A chunk's rows are (tap, channel), and z is the slowest axis of the taps.
  const W* panel(index_t group, index_t output, interval chunk) const {
    return packed_.panel(group, output, {chunk.first % set_size_, chunk.count}) +
           chunk.first / set_size_ * taps_ * chunk.count * panel_width<W>(output, outputs_);
  }

 private:
  const packed_kernels<W>& packed_;
  index_t sets_;
  index_t taps_;
  index_t set_size_;
  index_t outputs_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
