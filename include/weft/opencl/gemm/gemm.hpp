// Matrix products, convolutions and deconvolutions on OpenCL.
#pragma once

#include <weft/opencl/gemm/convolution.hpp>
#include <weft/opencl/gemm/levels.hpp>
#include <weft/opencl/gemm/replay.hpp>

namespace weft::detail::opencl {
namespace gemm {

inline means means_for(device& dev, const pass& work) {
  const bool multiplies_halves = work.factors[0].type == dtype::f16 &&
                                 work.factors[1].type == dtype::f16 &&
                                 working_type(work.heavy->type) == dtype::f32;
  return proven_means(dev, dev.limits.nvidia_capability,
                      multiplies_halves ? dtype::f16 : dtype::f32);
}

inline void run_afresh(launcher& on, pass& work) {
  const means with = means_for(on.dev, work);
  if (work.heavy->kind == node_kind::product) return run_product(on, with, work);
  run_convolution(on, with, work);
}

}  // namespace gemm

inline void run_gemm(launcher& on, pass& work) {
  if (on.is_describing()) return gemm::run_afresh(on, work);
  check_not_forked(work.heavy->kind == node_kind::product ? "matmul" : "conv");
  const gemm::signature signature(on.dev, work);
  const ref<gemm::replays> known = gemm::replays::for_pass(on.dev, work);
  if (known->repeat(on.dev, signature)) return;
  launch_log log;
  launcher logging(on.dev, launcher::purpose::run);
  logging.log = &log;
  gemm::run_afresh(logging, work);
  known->remember(signature, std::move(log));
}

}  // namespace weft::detail::opencl
