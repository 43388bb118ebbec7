// The OpenCL C files of products and convolutions. kernels/core.cl says how they fit together.
#pragma once

namespace weft::detail::opencl::gemm::texts {

inline constexpr const char* common =
#include <weft/opencl/gemm/kernels/common.cl>
    ;
inline constexpr const char* product_job =
#include <weft/opencl/gemm/kernels/product_job.cl>
    ;
inline constexpr const char* window =
#include <weft/opencl/gemm/kernels/window.cl>
    ;
inline constexpr const char* convolution_job =
#include <weft/opencl/gemm/kernels/convolution_job.cl>
    ;
inline constexpr const char* matrix_source =
#include <weft/opencl/gemm/kernels/matrix_source.cl>
    ;
inline constexpr const char* window_source =
#include <weft/opencl/gemm/kernels/window_source.cl>
    ;
inline constexpr const char* tiling =
#include <weft/opencl/gemm/kernels/tiling.cl>
    ;
inline constexpr const char* item_sums =
#include <weft/opencl/gemm/kernels/item_sums.cl>
    ;
inline constexpr const char* item_spill =
#include <weft/opencl/gemm/kernels/item_spill.cl>
    ;
inline constexpr const char* teams =
#include <weft/opencl/gemm/kernels/teams.cl>
    ;
inline constexpr const char* double_sums =
#include <weft/opencl/gemm/kernels/double_sums.cl>
    ;
inline constexpr const char* warp_sums =
#include <weft/opencl/gemm/kernels/warp_sums.cl>
    ;
inline constexpr const char* plain_chunk =
#include <weft/opencl/gemm/kernels/plain_chunk.cl>
    ;
inline constexpr const char* block_reader =
#include <weft/opencl/gemm/kernels/block_reader.cl>
    ;
inline constexpr const char* unstaged =
#include <weft/opencl/gemm/kernels/unstaged.cl>
    ;
inline constexpr const char* copies =
#include <weft/opencl/gemm/kernels/copies.cl>
    ;
inline constexpr const char* plain_tile =
#include <weft/opencl/gemm/kernels/plain_tile.cl>
    ;
inline constexpr const char* swizzled_tile =
#include <weft/opencl/gemm/kernels/swizzled_tile.cl>
    ;
inline constexpr const char* halo_tile =
#include <weft/opencl/gemm/kernels/halo_tile.cl>
    ;
inline constexpr const char* half_chunk =
#include <weft/opencl/gemm/kernels/half_chunk.cl>
    ;
inline constexpr const char* halo_reader =
#include <weft/opencl/gemm/kernels/halo_reader.cl>
    ;
inline constexpr const char* bulk_reader =
#include <weft/opencl/gemm/kernels/bulk_reader.cl>
    ;
inline constexpr const char* tensor_map =
#include <weft/opencl/gemm/kernels/tensor_map.cl>
    ;
inline constexpr const char* tile_reader =
#include <weft/opencl/gemm/kernels/tile_reader.cl>
    ;
inline constexpr const char* fma =
#include <weft/opencl/gemm/kernels/fma.cl>
    ;
inline constexpr const char* mma_instruction =
#include <weft/opencl/gemm/kernels/mma_instruction.cl>
    ;
inline constexpr const char* mma =
#include <weft/opencl/gemm/kernels/mma.cl>
    ;
inline constexpr const char* wgmma_instruction =
#include <weft/opencl/gemm/kernels/wgmma_instruction.cl>
    ;
inline constexpr const char* wgmma =
#include <weft/opencl/gemm/kernels/wgmma.cl>
    ;
inline constexpr const char* staged =
#include <weft/opencl/gemm/kernels/staged.cl>
    ;
inline constexpr const char* core =
#include <weft/opencl/gemm/kernels/core.cl>
    ;
inline constexpr const char* parts =
#include <weft/opencl/gemm/kernels/parts.cl>
    ;
inline constexpr const char* combine =
#include <weft/opencl/gemm/kernels/combine.cl>
    ;
inline constexpr const char* pack_weights =
#include <weft/opencl/gemm/kernels/pack_weights.cl>
    ;
inline constexpr const char* cell_store =
#include <weft/opencl/gemm/kernels/cell_store.cl>
    ;
inline constexpr const char* depthwise =
#include <weft/opencl/gemm/kernels/depthwise.cl>
    ;
inline constexpr const char* find_non_finite =
#include <weft/opencl/gemm/kernels/find_non_finite.cl>
    ;
inline constexpr const char* direct =
#include <weft/opencl/gemm/kernels/direct.cl>
    ;
inline constexpr const char* by_taps =
#include <weft/opencl/gemm/kernels/by_taps.cl>
    ;

}  // namespace weft::detail::opencl::gemm::texts
