// Puts kernels/core.cl together from its pieces, and launches it.
#pragma once

#include <weft/opencl/gemm/schedule.hpp>
#include <weft/opencl/gemm/tensor_maps.hpp>

namespace weft::detail::opencl::gemm {

// What the kernels call the properties of one factor.
struct side_names {
  const char *select, *data, *type, *bytes, *along_depth, *is_dense, *is_ragged, *piece;
  const char *lines, *run, *pitch, *tile_bytes, *is_bulk;
};

#define WEFT_SIDE_NAMES(side)                                                                   \
  side_names {                                                                                  \
    "#undef SIDE\n#define SIDE " side "\n", side "_data", side "_type", side "_BYTES",          \
        side "_ALONG_DEPTH", side "_IS_DENSE", side "_IS_RAGGED", side "_PIECE", side "_LINES", \
        side "_RUN", side "_PITCH", side "_TILE_BYTES", side "_IS_BULK"                         \
  }
inline constexpr side_names a_names = WEFT_SIDE_NAMES("a");
inline constexpr side_names b_names = WEFT_SIDE_NAMES("b");
inline constexpr side_names v_names = WEFT_SIDE_NAMES("v");  // attention's values
#undef WEFT_SIDE_NAMES

inline void add_data(kernel_call& call, const side_names& names, const factor& of) {
  call.reads(names.data, *of.memory, of.type, of.reach).type(names.type, of.type);
}

inline void add_factor(kernel_call& call, const side_names& names, const factor& of,
                       const tile& shape, const factor_tile& held, bool is_bulk = false) {
  const bool is_plain = !takes_halves(shape.by);
  add_data(call, names, of);
  call.define(names.bytes, size_of(of.type)).define(names.piece, of.access.piece);
  call.define(names.along_depth, flag(of.along_depth))
      .define(names.is_dense, flag(of.access.is_dense));
  call.define(names.is_ragged, flag(of.access.is_ragged)).text(names.select).text(of.source);
  if (is_plain) call.text(texts::plain_chunk);
  if (shape.stages == 0) {
    call.text(texts::block_reader);
    return;
  }
  // Longer runs would collide in the banks of a plain tile.
  const int run = std::min(
      {is_plain && !shape.keeps_order() ? 4 : 8, shape.k / shape.chunk(), shape.group_size()});
  call.define(names.lines, held.lines)
      .define(names.run, of.along_depth && of.access.is_dense ? run : 1);
  call.define(names.pitch, held.pitch).define(names.tile_bytes, held.bytes);
  call.define(names.is_bulk, flag(is_bulk));
  if (is_plain) {
    call.text(texts::plain_tile).text(texts::tile_reader);
  } else if (shape.has_halo && &names == &a_names) {
    call.text(texts::halo_tile).text(texts::half_chunk).text(texts::halo_reader);
  } else if (is_bulk) {
    call.text(texts::swizzled_tile).text(texts::bulk_reader);
  } else {
    call.text(texts::swizzled_tile).text(texts::half_chunk).text(texts::tile_reader);
  }
}

inline void add_tiling(kernel_call& call, const problem& work, const schedule& plan) {
  const index_t band_rows = plan.shape.n >= 64 ? 8 : 1;
  const index_t row_tiles = ceil_div(row_count(work, plan.shape), plan.shape.m);
  const index_t column_tiles = ceil_div(work.columns, plan.shape.n);
  call.define("TILE_M", plan.shape.m).define("TILE_N", plan.shape.n).define("BAND_ROWS", band_rows);
  call.define("LANES", work.lanes).define("STORE_RUN", plan.local.exchange.store_run);
  call.define("ROUND_ROWS", plan.local.exchange.round_rows)
      .define("EXCHANGE_PITCH", plan.local.exchange.pitch);
  call.size("row_tiles", row_tiles).divisor("tiles_per_job", row_tiles * column_tiles);
  call.divisor("tiles_per_band", band_rows * column_tiles).text(texts::tiling);
}

inline void add_halo(kernel_call& call, const halo_geometry& halo, index_t patch) {
  const auto [depth, height, width] = halo.box(patch);
  call.define("HALO_TAPS", halo.tap_count()).define("BOX_HEIGHT", height);
  call.define("BOX_WIDTH", width).define("TAPS_Y", halo.taps[1]).define("TAPS_X", halo.taps[2]);
  call.define("DILATION_Y", halo.dilation[1]).define("DILATION_X", halo.dilation[2]);
}

// How many cells an item stores at once.
inline index_t batch_of(const device& dev, const problem& work, const schedule& plan) {
  const index_t cells = plan.local.exchange.round_rows * plan.shape.n / work.lanes;
  const index_t each = cells / plan.shape.group_size();
  return dev.limits.is_gpu && each > 0 ? power_of_two_in(each | 4) : 1;
}

inline void add_accumulation(kernel_call& call, const problem& work, const schedule& plan,
                             const tensor_maps& maps) {
  const tile& shape = plan.shape;
  call.define("TILE_K", shape.k).define("ITEM_M", shape.item_m).define("ITEM_N", shape.item_n);
  call.define("SLICES", shape.slices).define("STAGES", shape.stages).define("CHUNK", shape.chunk());
  if (shape.by == engine::portable) {
    call.define("KEEPS_ORDER", flag(shape.keeps_order())).text(texts::item_sums);
    call.text(texts::item_spill);
  } else {
    call.define("TEAM_WARPS", shape.team_warps()).text(texts::teams);
    call.text(takes_halves(shape.by) ? texts::warp_sums : texts::double_sums);
  }
  if (takes_halves(shape.by)) call.text(texts::copies);
  if (shape.by == engine::wgmma) call.text(texts::wgmma_instruction);
  if (shape.has_halo) add_halo(call, *work.halo, shape.item_m);
  add_factor(call, a_names, work.a, shape, plan.local.a, maps[0].has_value());
  add_factor(call, b_names, work.b, shape, plan.local.b, maps[1].has_value());
  if (shape.stages == 0) {
    call.text(texts::unstaged);
  } else {
    if (shape.by == engine::wgmma) call.text(texts::wgmma);
    if (shape.by == engine::mma) call.text(texts::mma_instruction).text(texts::mma);
    if (!takes_halves(shape.by)) call.text(texts::fma);
    call.text(texts::staged);
  }
}

// `add_job(call)` supplies the job's text, its sizes and the epilogue `store`.
template <class AddJob>
void launch_core(launcher& on, const problem& work, const schedule& plan, const AddJob& add_job) {
  const tile& shape = plan.shape;
  const index_t tiles = tile_count(work, shape);
  const index_t partial_sums = plan.parts > 1 ? tiles * plan.parts * shape.m * shape.n : 1;
  const bool is_split = plan.parts > 1 || plan.last_combines;
  const auto start = [&](kernel_call& call) {
    add_common(call, on.dev, work.real);
    add_job(call);
    add_tiling(call, work, plan);
  };

  kernel_call call(on, work.kernel_name);
  start(call);
  const tensor_maps maps = tensor_maps_for(on.dev, work, shape, plan.parts);
  const bool is_bulk = maps[0] || maps[1];
  if (is_bulk)
    call.writes_table("tensor_maps", buffer_of(on, maps)).define("a_MAP", 0).define("b_MAP", 1);
  add_accumulation(call, work, plan, maps);
  // wgmma takes the pattern of a swizzle from the address.
  call.define("LOCAL_ALIGNMENT", shape.by == engine::wgmma ? 1024 : 128);
  call.define("RESIDENT_GROUPS", shape.resident);
  if (on.dev.may_use_ptx()) call.edited_by(edit_ptx);
  call.define("LOCAL_BYTES", plan.local.bytes).define("BATCH", batch_of(on.dev, work, plan));
  call.define("IS_SPLIT", flag(is_split)).define("LAST_COMBINES", flag(plan.last_combines));
  ref<storage> partial;
  if (is_split) {
    partial = on.scratch(partial_sums * size_of(work.real));
    call.writes("partial", *partial, work.real, partial_sums).divisor("parts", plan.parts);
    call.define("MAY_BE_WHOLE", flag(work.has_any_extents)).text(texts::parts);
  }
  if (plan.last_combines) call.writes_table("arrivals", on.counters());
  call.text(texts::core).launch(tiles * plan.parts, shape.group_size());
  on.remark({name_of(shape.by), ", ", shape.m, "x", shape.n, "x", shape.k, " tiles",
             shape.has_halo ? " with a halo" : "", is_bulk ? ", bulk copies" : ""});
  if (plan.parts == 1) return;
  if (plan.last_combines) return on.remark({plan.parts, " parts"});

  kernel_call combine(on, "combine_parts");
  start(combine);
  add_data(combine, a_names, work.a);  // for sums that have to be done again
  add_data(combine, b_names, work.b);
  combine.reads("partial", *partial, work.real, partial_sums).divisor("parts", plan.parts);
  const index_t group_size = on.group_size(128);
  combine.size("tiles", tiles).define("LAST_COMBINES", 0).text(texts::parts).text(texts::combine);
  combine.launch(ceil_div(tiles * shape.m * shape.n / work.lanes, group_size), group_size);
  on.remark({plan.parts, " parts"});
}

}  // namespace weft::detail::opencl::gemm
