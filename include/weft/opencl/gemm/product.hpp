// A batched matrix product as a problem for the core.
#pragma once

#include <weft/graph/product.hpp>
#include <weft/opencl/gemm/core.hpp>
#include <weft/opencl/gemm/realign.hpp>

namespace weft::detail::opencl::gemm {

// `depth_axis` is -1 for a and -2 for b.
inline ints factor_shape(const fusion& work, const product_geometry& geometry, int depth_axis) {
  ints shape = work.epilogue.shape;
  shape[depth_axis] = std::max<index_t>(geometry.k, 1);
  return shape;
}

inline factor matrix_factor(const means& with, const operand& of, const ints& shape,
                            int depth_axis) {
  const int line_axis = -3 - depth_axis;
  const bool along_depth = shape[line_axis] == 1 || of.strides[line_axis] == 0 ||
                           (shape[depth_axis] > 1 &&
                            magnitude(of.strides[depth_axis]) < magnitude(of.strides[line_axis]));
  const int chunk_axis = rank_of(shape) + (along_depth ? depth_axis : line_axis);
  index_t other_steps = 0;
  for (int axis = 0; axis < rank_of(shape); ++axis) {
    if (axis != chunk_axis && shape[axis] > 1) other_steps |= of.strides[axis];
  }
  return {of.memory,
          of.type,
          range_of(shape, of.strides, of.offset).last,
          along_depth,
          access_to(with, of, shape[chunk_axis], of.strides[chunk_axis], other_steps),
          of.memory->frozen,
          of.strides[along_depth ? line_axis : depth_axis]};
}

inline problem product_problem(const means& with, const fusion& work,
                               const product_geometry& geometry, dtype real) {
  const fused_work& epilogue = work.epilogue;
  const bool stores_fours =
      geometry.n % 4 == 0 &&
      has_aligned_strides(work.destination(), epilogue.shape, {epilogue.rank() - 1, 4});
  return {.kernel_name = "gemm",
          .real = real,
          .jobs = geometry.batches,
          .rows = geometry.m,
          .columns = geometry.n,
          .depth = geometry.k,
          .a = matrix_factor(with, work.direct[0], factor_shape(work, geometry, -1), -1),
          .b = matrix_factor(with, work.direct[1], factor_shape(work, geometry, -2), -2),
          .lanes = stores_fours ? 4 : 1,
          .adjacent_columns = max_elements};
}

inline void launch_product(launcher& on, const fusion& work, const problem& sums,
                           const schedule& plan) {
  const int rank = work.epilogue.rank();
  const operand& a = work.direct[0];
  const operand& b = work.direct[1];
  launch_core(on, sums, plan, [&](kernel_call& call) {
    call.epilogue("store", work.epilogue, {rank - 1, sums.lanes}, sums.real);
    call.axes("batch_at", work.epilogue.shape, 0, rank - 2);
    call.size("rows", sums.rows).size("columns", sums.columns).size("depth", sums.depth);
    call.size("a_offset", a.offset).sizes("a_strides", span_of(a.strides));
    call.size("b_offset", b.offset).sizes("b_strides", span_of(b.strides));
    call.text(texts::product_job);
  });
}

inline void run_product(launcher& on, const means& with, fusion& work, product_geometry geometry) {
  // Tiles are made for results whose rows are dense, and there is one for a lone row.
  const ints& strides = work.destination().strides;
  if (geometry.m > 1 && (geometry.n == 1 || magnitude(strides[-2]) < magnitude(strides[-1]))) {
    transpose_product(work, geometry);
  }
  const dtype real = working_type(work.type);
  problem sums = product_problem(with, work, geometry, real);
  allow_any_extents(sums, work.epilogue);
  ref<storage> a_copy;
  ref<storage> b_copy;
  if (with.takes_halves() && geometry.k > 0 && !sums.has_any_extents) {
    const int last = work.epilogue.rank() - 1;
    a_copy = realign(on, work.direct[0], factor_shape(work, geometry, -1), sums.a,
                     sums.a.along_depth ? last : last - 1, geometry.n);
    b_copy = realign(on, work.direct[1], factor_shape(work, geometry, -2), sums.b,
                     sums.b.along_depth ? last - 1 : last, geometry.m);
    if (a_copy || b_copy) sums = product_problem(with, work, geometry, real);
  }
  launch_product(on, work, sums, choose_schedule(on.dev, with, sums));
}

}  // namespace weft::detail::opencl::gemm
