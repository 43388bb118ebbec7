// Chooses the route of a conv or deconv.
#pragma once

#include <weft/cpu/convolution/by_taps.hpp>
#include <weft/cpu/convolution/depthwise.hpp>
#include <weft/cpu/convolution/depthwise_3x3.hpp>
#include <weft/cpu/convolution/depthwise_lines.hpp>
#include <weft/cpu/convolution/direct.hpp>
#include <weft/cpu/convolution/few_outputs.hpp>
#include <weft/cpu/convolution/pointwise.hpp>
#include <weft/cpu/convolution/winograd.hpp>
#include <weft/cpu/convolution/winograd_lines.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// Returns false, with nothing written, unless a kernel that needs no staging suits the layer.
template <class W>
bool convolve_in_place(const fusion& work, convolution_geometry& geometry) {
  if (geometry.transposed || !has_channels_last<W>(work.direct[0])) return false;
  using few_outputs = few_outputs_convolution<W>;
  if (few_outputs::suits(geometry) && choose(choice::few_outputs, few_outputs::pays(geometry))) {
    work.note_kernel("few_outputs");
    few_outputs(work, geometry).run();
    return true;
  }
  if (pointwise_convolution<W>::suits(work, geometry) && choose(choice::pointwise, true)) {
    work.note_kernel("pointwise");
    add_windows(geometry, lanes<W>);
    pointwise_convolution<W>(work, geometry).run();
    return true;
  }
  if (depthwise_3x3<W>::suits(geometry) && choose(choice::depthwise_3x3, true)) {
    work.note_kernel("depthwise_3x3");
    depthwise_3x3<W>(work, geometry).run();
    return true;
  }
  return false;
}

// Returns false, with nothing written, if the route does not suit the layer or its weights.
template <class Route, class W>
bool try_winograd(const fusion& work, const convolution_geometry& geometry,
                  const packed_kernels<W>& kernels) {
  if (!Route::suits(geometry) || !choose(choice::winograd, Route::pays(work, geometry)))
    return false;
  const winograd_guard<W> guard(work.direct[1], geometry, kernels, Route::chain(geometry, kernels));
  if (!guard.has_even_kernels()) return false;
  work.note_kernel("winograd");
  Route(work, geometry, kernels, guard).run();
  return true;
}

// Returns false, with nothing written, if no route over windows suits the layer or its weights.
template <class W>
bool convolve_by_windows(const fusion& work, convolution_geometry& geometry) {
  using depthwise = depthwise_convolution<W>;
  using by_lines = depthwise_lines<W>;
  constexpr double most_phases_per_tap = 8;
  if (geometry.phases_per_tap() > most_phases_per_tap) return false;
  if (convolve_in_place<W>(work, geometry)) return true;
  const bool may_stage = staging_pays(geometry);
  if (may_stage && by_lines::suits(work, geometry) &&
      choose(choice::depthwise_by_lines, by_lines::pays(work, geometry))) {
    if (by_lines kernel(work, geometry); kernel.suits_weights()) {
      work.note_kernel("depthwise_lines");
      kernel.run();
      return true;
    }
  }
  if (depthwise::suits(geometry) && choose(choice::depthwise, true)) {
    if (!may_stage && !depthwise::reads_in_place(work.direct[0], geometry)) return false;
    work.note_kernel("depthwise");
    depthwise(work, geometry).run();
    return true;
  }
  if (!may_stage) return false;

  add_windows(geometry, lanes<W>);
  const packed_kernels<W> kernels(work.direct[1], geometry, cached_chunks<W>(geometry));
  if (try_winograd<winograd_convolution<W>>(work, geometry, kernels) ||
      try_winograd<winograd_lines<W>>(work, geometry, kernels)) {
    return true;
  }
  direct_convolution<W> direct(work, geometry, kernels);
  if (!direct.suits_weights()) return false;
  work.note_kernel("direct_convolution");
  direct.run();
  return true;
}

template <class W>
void run_convolution(fusion& work) {
  convolution_geometry geometry = arrange_convolution(work);
  if (choose(choice::convolution_by_taps, false) || !convolve_by_windows<W>(work, geometry)) {
    work.note_kernel("convolution_by_taps");
    convolution_by_taps<W>(work, geometry).run();
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
