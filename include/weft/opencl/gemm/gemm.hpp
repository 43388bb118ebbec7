// Matrix products, convolutions and deconvolutions on OpenCL.
#pragma once

#include <weft/opencl/gemm/trial_convolution.hpp>

namespace weft::detail::opencl {
namespace gemm {

inline means means_for(device& dev, const fusion& work, bool may_guess = false) {
  const bool multiplies_halves = work.direct[0].type == dtype::f16 &&
                                 work.direct[1].type == dtype::f16 &&
                                 working_type(work.type) == dtype::f32;
  if (!multiplies_halves && !dev.limits.has_fast_double) return portable_means(dev);
  const int capability = dev.limits.nvidia_capability;
  if (multiplies_halves && work.kind() == node_kind::convolution) {
    return proven_means<trial_convolution>(dev, capability, dtype::f16, may_guess);
  }
  return proven_means(dev, capability, multiplies_halves ? dtype::f16 : dtype::f32, may_guess);
}

}  // namespace gemm

inline void run_gemm(launcher& on, fusion& work) {
  const gemm::means with = gemm::means_for(on.dev, work, on.builds != nullptr).within(on);
  if (work.kind() == node_kind::product) {
    return gemm::run_product(on, with, work, arrange_product(work));
  }
  gemm::run_convolution(on, with, work);
}

}  // namespace weft::detail::opencl
