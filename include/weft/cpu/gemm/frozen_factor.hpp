// A frozen right factor, packed once: one block of its rows after another, each in panels.
#pragma once

#include <weft/cpu/gemm/pack.hpp>
#include <weft/cpu/tasks.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
class frozen_factor final : public substitute {
 public:
  // `b` is one matrix, and `depth` depends on its rows alone.
  static ref<frozen_factor> of(const operand& b, const division& depth, index_t columns) {
    cache_key key;
    key.add_address(&mover_of<W>).add({b.offset, depth.extent, columns}).add_list(b.strides);
    const auto pack = [&](void* buffer) {
      return make_ref<frozen_factor>(b, buffer, depth, columns);
    };
    const layout where{{depth.extent, columns}, b.strides};
    if (where.size() * size_of(b.type) == b.memory->bytes() &&
        packing_of(where) == packing::dense) {
      if (ref<frozen_factor> only = b.memory->substituted<frozen_factor>(key, pack)) return only;
    }
    return b.memory->packed_forms.get<frozen_factor>(std::move(key),
                                                     [&] { return pack(b.memory->buffer()); });
  }

  frozen_factor(const operand& b, void* buffer, const division& depth, index_t columns)
      : original_(b),
        depth_(depth),
        columns_(columns),
        packed_(allocate_storage(b.memory->home(), depth.extent * pitch() * bytes_of<W>)) {
    for (index_t part = 0; part < depth_.parts; ++part) {
      const interval k = depth_[part];
      pack_panels(matrix_in(buffer).from(k.first, 0), k.count, columns_, panels(k, 0));
    }
  }

  W* panels(interval k, index_t column) const {
    return data_of<W>(*packed_, k.first * pitch() + column * k.count);
  }

  void unpack(void* buffer) const override {
    for (index_t part = 0; part < depth_.parts; ++part) {
      const interval k = depth_[part];
      for (index_t column = 0; column < columns_; column += tile_columns<W>) {
        const index_t width = panel_width<W>(column, columns_);
        mover_of<W>.move(plane::of(panels(k, column), width),
                         matrix_in(buffer).from(k.first, column), k.count,
                         std::min(width, columns_ - column));
      }
    }
  }

  index_t bytes() const { return packed_->bytes(); }
  void note_eviction() { packed_->note_eviction(); }

 private:
  index_t pitch() const { return round_up(columns_, lanes<W>); }

  plane matrix_in(void* buffer) const {
    return {static_cast<std::byte*>(buffer) + original_.offset * size_of(original_.type),
            original_.strides[0], original_.strides[1], original_.type};
  }

  operand original_;
  division depth_;
  index_t columns_;
  ref<storage> packed_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
