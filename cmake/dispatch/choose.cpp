// Picks the kernels for the processor that the program finds itself on.
#include <weft/cpu/dispatch.hpp>

namespace weft::detail::cpu {

heavy_kernels kernels_for_avx2();
heavy_kernels kernels_for_avx512();

const heavy_kernels& dispatched_kernels() {
  static const heavy_kernels best = [] {
    __builtin_cpu_init();  // for work in a global's constructor
#ifdef WEFT_DISPATCH_AVX512
    if (__builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
      return kernels_for_avx512();
    }
#endif
#ifdef WEFT_DISPATCH_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return kernels_for_avx2();
#endif
    return kernels_of_this_set();
  }();
  return best;
}

[[maybe_unused]] static const bool is_named =
    (dispatched_set = [] { return dispatched_kernels().instruction_set; }) != nullptr;

}  // namespace weft::detail::cpu
