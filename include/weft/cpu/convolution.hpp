// Chooses the route of a conv or deconv.
#pragma once

#include <weft/cpu/convolution/depthwise.hpp>
#include <weft/cpu/convolution/direct.hpp>
#include <weft/cpu/convolution/winograd.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
void run_convolution(pass& work) {
  const convolution_geometry geometry = arrange_convolution(work, lanes<W>);
  using depthwise = depthwise_convolution<W>;
  using winograd = winograd_convolution<W>;
  if (depthwise::suits(geometry) && choose_whether(true)) return depthwise(work, geometry).run();
  if (winograd::suits(geometry) && choose_whether(winograd::pays(geometry))) {
    return winograd(work, geometry).run();
  }
  direct_convolution<W>(work, geometry).run();
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
