// Chooses the route of a conv or deconv.
#pragma once

#include <weft/cpu/convolution/direct.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
void run_convolution(pass& work) {
  const convolution_geometry geometry = arrange_convolution(work, lanes<W>);
  direct_convolution<W>(work, geometry).run();
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
