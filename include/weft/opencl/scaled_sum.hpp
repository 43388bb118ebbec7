// What kernels/scaled_sum.cl needs from the host.
#pragma once

#include <weft/graph/sum_scaling.hpp>
#include <weft/opencl/sweep.hpp>

namespace weft::detail::opencl {

inline constexpr const char* scaled_sum_text =
#include <weft/opencl/kernels/scaled_sum.cl>
    ;

// Adds it, and fold.cl, to a call that a sweep has prepared. Only squares have an epsilon.
inline kernel_call& with_scaled_sums(kernel_call& call, dtype type, reducer how, double epsilon) {
  const sum_scaling scaling(type);
  const size_class least =
      how == reducer::sum ? size_class::ordinary : scaling.least_class(epsilon);
  return call.define("IS_DOUBLE", type == dtype::f64 ? 1 : 0)
      .define("REDUCER", static_cast<index_t>(how))
      .size("least_class", static_cast<index_t>(least))
      .scalar("least_norm", type, scaling.least_norm(epsilon, least))
      .text(fold_text)
      .text(scaled_sum_text);
}

}  // namespace weft::detail::opencl
