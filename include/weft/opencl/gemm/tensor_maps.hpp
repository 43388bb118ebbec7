// On compute capability 9.0 a copy engine can fill a tile, and leaves the tensor cores a sixth more
// of their time than the items' own copies do. It goes by a tensor map: 128 bytes on the device
// that give a factor's extents and strides, and the box to be copied.
//
// A map should also hold the factor's address, which OpenCL does not tell the host. So it holds its
// own, and has two further axes with strides of 16 and 2^34 bytes, along which a kernel steps to
// any other. One map then serves all factors of a shape, wherever they lie. It cannot start at 0,
// since the engine reads the start for a box that is wholly outside.
#pragma once

#include <optional>

#include <weft/opencl/gemm/cost.hpp>
#include <weft/opencl/gemm/ptx_edits.hpp>

namespace weft::detail::opencl::gemm {

inline constexpr index_t tensor_map_bytes = 128;

// Over the axis that runs along memory, the rows, and with a halo the taps.
struct tensor_map {
  per_axis extents;
  per_axis box;
  index_t pitch;
};

// Of a and b, where the copy engine is to read them.
using tensor_maps = std::array<std::optional<tensor_map>, 2>;

// Each group has its compute unit read the maps anew, which holds up the unit's other groups too.
inline bool bulk_copies_pay(const device& dev, const problem& work, const tile& shape,
                            index_t parts) {
  if (work.has_any_extents) return false;
  const index_t depth = work.depth / parts;
  if (shape.resident == 1 || tile_count(work, shape) * parts <= dev.limits.compute_units) {
    return depth >= 320;
  }
  return depth >= 1024 && shape.m * shape.n >= 128 * 128;
}

// Coordinates have 32 bits.
inline tensor_maps tensor_maps_for(const device& dev, const problem& work, const tile& shape,
                                   index_t parts) {
  if (shape.by != engine::wgmma || !dev.limits.has_tensor_maps || work.depth == 0 ||
      std::max({work.rows, work.columns, work.depth}) >> 30 != 0 ||
      !dev.variants.choose(choice::bulk_copies, bulk_copies_pay(dev, work, shape, parts))) {
    return {};
  }
  const index_t taps = shape.has_halo ? work.halo->tap_count() : 1;
  const auto map_of = [&](const factor& of, index_t lines,
                          int in_tile) -> std::optional<tensor_map> {
    if (of.access.piece != shape.chunk() || of.pitch <= 0 || of.pitch % 8 != 0 ||
        of.pitch >> 30 != 0)
      return {};
    if (of.along_depth) {
      return {{{work.depth, lines, 1}, {std::min(shape.k, 64), in_tile, 1}, of.pitch}};
    }
    const per_axis box{std::min(in_tile, 64), shape.has_halo ? 16 : shape.k, taps};
    return {{{lines, work.depth / taps, taps}, box, of.pitch}};
  };
  return {map_of(work.a, work.rows, shape.m), map_of(work.b, work.columns, shape.n)};
}

inline void write_tensor_map(launcher& on, const tensor_map& map, cl_mem buffer, index_t position) {
  kernel_call call(on, "tensor_map");
  call.writes_table("maps", buffer).size("first_word", position * tensor_map_bytes / 4);
  call.sizes("extents", map.extents).sizes("box", map.box).size("pitch", map.pitch);
  call.text(texts::wgmma_instruction).text(texts::tensor_map).edited_by(edit_ptx).launch(1, 1);
}

// Both in one buffer, which the device keeps.
inline cl_mem buffer_of(const launcher& on, const tensor_maps& maps) {
  cache_key key;
  key.add_address(texts::tensor_map);
  for (const std::optional<tensor_map>& each : maps) {
    const tensor_map map = each.value_or(tensor_map{});
    key.add_words(map.extents).add_words(map.box).add({map.pitch});
  }
  return on.kept_table(std::move(key), 2 * tensor_map_bytes, [&](cl_mem buffer) {
    launcher unlogged(on.dev, launcher::purpose::run);
    for (index_t position = 0; const std::optional<tensor_map>& each : maps) {
      if (each) write_tensor_map(unlogged, *each, buffer, position);
      ++position;
    }
  });
}

}  // namespace weft::detail::opencl::gemm
