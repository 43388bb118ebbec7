// Matrix products, convolutions and deconvolutions on OpenCL.
#pragma once

#include <weft/opencl/gemm/convolution.hpp>
#include <weft/opencl/gemm/levels.hpp>

namespace weft::detail::opencl {

inline void run_gemm(launcher& on, pass& work) {
  const bool multiplies_halves = work.factors[0].type == dtype::f16 &&
                                 work.factors[1].type == dtype::f16 &&
                                 working_type(work.heavy->type) == dtype::f32;
  const gemm::means with = multiplies_halves
                               ? gemm::means_for_halves(on.dev, on.dev.limits.nvidia_capability)
                               : gemm::portable_means(on.dev);
  if (work.heavy->kind == node_kind::product) return gemm::run_product(on, with, work);
  gemm::run_convolution(on, with, work);
}

}  // namespace weft::detail::opencl
