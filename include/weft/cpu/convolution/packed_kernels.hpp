// A layer's packed weights, which all routes with register tiles over windows read. For frozen
// weights they are made once, and replace the original if they hold all of it.
#pragma once

#include <weft/cpu/convolution/staging.hpp>
#include <weft/cpu/convolution/weights.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
class packed_kernels : public weight_format<W> {
 public:
  packed_kernels(const operand& weights, const convolution_geometry& geometry,
                 const division& input_chunks)
      : weight_format<W>(geometry, input_chunks),
        taps_(geometry.windows[0].taps()),
        slabs_per_group_(this->slabs.size() / geometry.groups),
        packed_(weights.memory->frozen ? pack_once(weights, geometry)
                                       : pack_all(weights, weights.memory->buffer())) {}

  const W* begin() const { return data_of<W>(*packed_->memory); }
  const W* end() const { return begin() + this->count; }
  bool are_finite() const { return packed_->are_finite; }

  // For a layer of one window and one phase: the panel of a chunk that starts at a group's
  // `output`.
  const W* panel(index_t group, index_t output, interval inputs) const {
    const slab& part = this->slabs[group * slabs_per_group_ + output / slab::most_outputs];
    return begin() + part.first_weight +
           taps_ * (inputs.first * round_up(part.outputs.count, lanes<W>) +
                    output % slab::most_outputs * inputs.count);
  }

 private:
  static inline const char format_tag = 0;

  struct all_panels final : counted {
    index_t bytes() const { return memory->bytes(); }
    void note_eviction() { memory->note_eviction(); }

    ref<storage> memory;
    bool are_finite = true;
  };

  struct frozen_kernels final : substitute {
    frozen_kernels(const operand& weights, convolution_geometry layer, const division& input_chunks,
                   ref<all_panels> panels)
        : original(weights),
          geometry(std::move(layer)),
          format(geometry, input_chunks),
          packed(std::move(panels)) {}

    void unpack(void* buffer) const override {
      for (index_t piece = 0; piece < format.pieces(); ++piece) {
        format.unpack(kernel_view::of(original, buffer), piece, data_of<W>(*packed->memory));
      }
    }

    operand original;
    convolution_geometry geometry;
    weight_format<W> format;  // made beforehand, since unpacking must not fail
    ref<all_panels> packed;
  };

  static ints shape_of(const convolution_geometry& geometry) {
    return {geometry.groups,         geometry.outputs_per_group, geometry.inputs_per_group,
            geometry.axes[0].kernel, geometry.axes[1].kernel,    geometry.axes[2].kernel};
  }

  // A view may leave out some of its memory, and a deconvolution that is cropped some of its taps.
  static bool holds_all_of(const operand& weights, const convolution_geometry& geometry) {
    index_t taps = 0;
    for (const window& each : geometry.windows) taps += each.taps() * each.phases();
    const layout where{shape_of(geometry), weights.strides};
    return taps == kernel_size(geometry) &&
           where.size() * size_of(weights.type) == weights.memory->bytes() &&
           packing_of(where) == packing::dense;
  }

  ref<all_panels> pack_once(const operand& weights, const convolution_geometry& geometry) const {
    storage& memory = *weights.memory;
    cache_key key = packed_weights_key(weights, geometry);
    key.add_address(&format_tag).add_list(shape_of(geometry)).add({this->chunks.parts});
    if (holds_all_of(weights, geometry)) {
      const ref<frozen_kernels> only = memory.substituted<frozen_kernels>(key, [&](void* buffer) {
        return make_ref<frozen_kernels>(weights, geometry, this->chunks, pack_all(weights, buffer));
      });
      if (only) return only->packed;
    }
    return memory.packed_forms.get<all_panels>(std::move(key),
                                               [&] { return pack_all(weights, memory.buffer()); });
  }

  WEFT_NOINLINE ref<all_panels> pack_all(const operand& weights, void* buffer) const {
    ref<all_panels> packed = make_ref<all_panels>();
    packed->memory = allocate_storage(weights.memory->home(), this->count * bytes_of<W>);
    W* const first = data_of<W>(*packed->memory);
    const kernel_view source = kernel_view::of(weights, buffer);
    scratch_plan scratch;
    const scratch_slot<W> turned = scratch.reserve<W>(this->turning_room());
    std::atomic<bool> is_finite = true;
    run_items(0.5 * static_cast<double>(this->count), this->pieces(), scratch,
              [&](index_t piece, std::byte* memory) {
                if (!this->pack(source, piece, first, turned.in(memory))) is_finite = false;
              });
    packed->are_finite = is_finite;
    return packed;
  }

  index_t taps_;
  index_t slabs_per_group_;
  ref<all_panels> packed_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
