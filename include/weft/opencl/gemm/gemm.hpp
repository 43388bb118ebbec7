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

inline void run_or_repeat_product(device& dev, pass& work) {
  check_not_forked("matmul");
  const product_signature signature(dev, work);
  const ref<replays> known = replays::of(dev);
  if (known->repeat(dev, signature)) return;
  list<logged_launch> launches;
  launcher logging(dev, launcher::purpose::run);
  logging.log = &launches;
  run_product(logging, means_for(dev, work), work);
  known->remember(signature, launches);
}

}  // namespace gemm

inline void run_gemm(launcher& on, pass& work) {
  if (work.heavy->kind == node_kind::convolution) {
    gemm::run_convolution(on, gemm::means_for(on.dev, work), work);
  } else if (on.is_describing()) {
    gemm::run_product(on, gemm::means_for(on.dev, work), work);
  } else {
    gemm::run_or_repeat_product(on.dev, work);
  }
}

}  // namespace weft::detail::opencl
