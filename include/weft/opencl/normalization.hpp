// l2_normalize and softmax, in one kernel.
#pragma once

#include <weft/opencl/sweep.hpp>

namespace weft::detail::opencl {

inline constexpr const char* normalize_text =
#include <weft/opencl/kernels/normalize.cl>
    ;

inline void run_normalization(launcher& on, pass& work) {
  const auto& node = static_cast<const normalization_node&>(*work.heavy);
  const sweep_geometry lines = arrange_sweep(work);
  const dtype type = result_type(work.prologue);
  sweep shares(on, work.prologue, lines, 8);

  // An item holds 16 registers of values, or on a GPU 64 if that saves reading a line twice.
  index_t batch = 64 / (size_of(type) * shares.width());
  shares.form_teams(batch);
  const bool fits_more = shares.chunks_per_item() > batch && shares.chunks_per_item() <= 4 * batch;
  if (fits_more && shares.width() > 1 && choose_whether(on.dev.limits.is_gpu)) batch *= 4;
  const index_t batches = ceil_div(shares.chunks_per_item(), batch);

  kernel_call call(on, "normalize_lines");
  shares.prepare(call, batch)
      .define("IS_SOFTMAX", node.method == normalizer::softmax ? 1 : 0)
      .define("IS_HELD", batches == 1 && choose_whether(true, 2) ? 1 : 0)
      .size("batches", batches)
      .scalar("epsilon", type, node.epsilon)
      .epilogue("store", work.epilogue, shares.element_lanes(), type)
      .text(fold_text)
      .text(normalize_text);
  shares.launch(call);
}

}  // namespace weft::detail::opencl
