// Compiled once for each instruction set that weft_cpu_dispatch() is given.
#include <weft/cpu/dispatch.hpp>

namespace weft::detail::cpu {

heavy_kernels WEFT_KERNELS_FOR_SET() {
  return kernels_of_this_set();
}

}  // namespace weft::detail::cpu
