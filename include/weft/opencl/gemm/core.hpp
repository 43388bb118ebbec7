// Puts kernels/core.cl together from its pieces, and launches it.
#pragma once

#include <weft/opencl/gemm/ptx_edits.hpp>
#include <weft/opencl/gemm/schedule.hpp>

namespace weft::detail::opencl::gemm {

// What the kernels call the properties of one factor.
struct side_names {
  const char *select, *data, *type, *bytes, *lines, *along_depth, *is_dense, *piece, *run, *pitch,
      *tile_bytes;
};

#define WEFT_SIDE_NAMES(side)                                                             \
  side_names {                                                                            \
    "#undef SIDE\n#define SIDE " side "\n", side "_data", side "_type", side "_BYTES",    \
        side "_LINES", side "_ALONG_DEPTH", side "_IS_DENSE", side "_PIECE", side "_RUN", \
        side "_PITCH", side "_TILE_BYTES"                                                 \
  }
inline constexpr side_names a_names = WEFT_SIDE_NAMES("a");
inline constexpr side_names b_names = WEFT_SIDE_NAMES("b");
#undef WEFT_SIDE_NAMES

inline void add_factor(kernel_call& call, const side_names& names, const factor& of,
                       const tile& shape, int lines, int pitch, index_t tile_bytes) {
  const bool is_plain = shape.level == portable_level;
  // Longer runs would collide in the banks of a plain tile.
  const int run = std::min({is_plain ? 4 : 8, shape.k / (is_plain ? 4 : 8), shape.group_size()});
  call.reads(names.data, *of.memory, of.type, of.reach).type(names.type, of.type);
  call.define(names.bytes, size_of(of.type)).define(names.lines, lines);
  call.define(names.along_depth, of.along_depth ? 1 : 0)
      .define(names.is_dense, of.is_dense ? 1 : 0);
  call.define(names.piece, of.piece).define(names.run, of.along_depth && of.is_dense ? run : 1);
  call.define(names.pitch, pitch).define(names.tile_bytes, tile_bytes);
  call.text(names.select).text(of.source);
  call.text(is_plain ? texts::plain_tile : texts::swizzled_tile).text(texts::reader);
}

inline void add_tiling(kernel_call& call, const problem& work, const schedule& plan) {
  constexpr index_t band_rows = 8;
  const index_t row_tiles = ceil_div(work.rows, plan.shape.m);
  const index_t column_tiles = ceil_div(work.columns, plan.shape.n);
  call.define("TILE_M", plan.shape.m).define("TILE_N", plan.shape.n).define("BAND_ROWS", band_rows);
  call.define("LANES", work.lanes).define("STORE_RUN", plan.local.store_run);
  call.define("ROUND_ROWS", plan.local.round_rows);
  call.size("row_tiles", row_tiles).divisor("tiles_per_job", row_tiles * column_tiles);
  call.divisor("tiles_per_band", band_rows * column_tiles).text(texts::tiling);
}

inline void add_inner_product(kernel_call& call, const tile& shape) {
  call.define("TILE_K", shape.k).define("ITEM_M", shape.item_m).define("ITEM_N", shape.item_n);
  call.define("SLICES", shape.slices).define("STAGES", shape.stages);
  // The pattern of a swizzle is taken from the address.
  call.define("LOCAL_ALIGNMENT", shape.level == wgmma_level ? 1024
                                 : shape.level == mma_level ? 128
                                                            : 32);
  if (shape.level == portable_level) {
    call.define("CHUNK", 4).text(texts::fma);
    return;
  }
  call.define("CHUNK", 8).define("TEAM_WARPS", shape.team_warps()).text(texts::warp_sums);
  call.text(shape.level == mma_level ? texts::mma : texts::wgmma);
  
}

// `add_job(call)` supplies the job's text, its sizes and the epilogue `store`.
template <class AddJob>
void launch_core(launcher& on, const problem& work, const schedule& plan, const AddJob& add_job) {
  const tile& shape = plan.shape;
  const index_t tiles = tile_count(work, shape);
  const index_t partial_sums = tiles * plan.parts * shape.m * shape.n;
  const bool is_split = plan.parts > 1;
  const auto start = [&](kernel_call& call) {
    add_common(call, on.dev, work.real);
    add_job(call);
    add_tiling(call, work, plan);
  };

  kernel_call call(on, work.kernel_name);
  start(call);
  add_factor(call, a_names, work.a, shape, shape.m, plan.local.a_pitch, plan.local.a_bytes);
  add_factor(call, b_names, work.b, shape, shape.n, plan.local.b_pitch, plan.local.b_bytes);
  add_inner_product(call, shape);
  call.define("RESIDENT_GROUPS", shape.resident);
  if (on.dev.may_use_ptx() && shape.needs_edited_ptx()) call.rewritten_by(with_edited_ptx);
  call.define("EXCHANGE_PITCH", plan.local.exchange_pitch).define("LOCAL_BYTES", plan.local.bytes);
  call.define("IS_SPLIT", is_split ? 1 : 0).text(texts::core);
  ref<storage> partial;
  if (is_split) {
    partial = on.scratch(partial_sums * size_of(work.real));
    call.writes("partial", *partial, work.real, partial_sums).divisor("parts", plan.parts);
  }
  call.launch(tiles * plan.parts, shape.group_size());
  constexpr std::array level_names{"portable", "mma", "wgmma"};
  on.remark(
      {level_names[to_size(shape.level)], ", ", shape.m, "x", shape.n, "x", shape.k, " tiles"});
  if (!is_split) return;

  kernel_call combine(on, "combine_parts");
  start(combine);
  combine.reads("partial", *partial, work.real, partial_sums).size("parts", plan.parts);
  const index_t group_size = on.dev.group_size(128);
  combine.size("tiles", tiles).text(texts::combine);
  combine.launch(ceil_div(tiles * shape.m * shape.n / work.lanes, group_size), group_size);
  on.remark({plan.parts, " parts"});
}

}  // namespace weft::detail::opencl::gemm
