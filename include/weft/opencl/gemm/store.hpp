// The epilogue of a convolution's kernels.
#pragma once

#include <weft/opencl/gemm/problem.hpp>

namespace weft::detail::opencl::gemm {

// Defines `store`.
inline kernel_call& add_store(kernel_call& call, const fused_work& work, lanes visit, dtype real) {
  if (work.cell == 1) return call.epilogue("store", work, visit, real);
  call.epilogue("store_in_cell", work, {0, 1}, real).divisor("cell", work.cell);
  return call.define("LANE_AXIS", visit.axis)
      .define("LANE_COUNT", visit.width)
      .text(texts::cell_store);
}

}  // namespace weft::detail::opencl::gemm
