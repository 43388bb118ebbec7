// Which build of the product and convolution kernels a file uses.
//
// Normally that is the file's own. With WEFT_CPU_DISPATCH defined, as weft_cpu_dispatch() does in
// CMake, it is whatever `dispatched_kernels` returns. That function is defined by a source file
// that CMake adds. It picks among further files, one for each instruction set, each of which
// returns `kernels_of_this_set()` from a function of its own.
#pragma once

#include <weft/cpu/convolution.hpp>
#include <weft/cpu/product.hpp>

namespace weft::detail::cpu {

struct heavy_kernels {
  const char* instruction_set;
  // For float, then double.
  std::array<host_function, 2> product;
  std::array<host_function, 2> convolution;
};

const heavy_kernels& dispatched_kernels();

inline namespace WEFT_ISA {

// A template, so that only its callers compile the kernels.
template <class Float = float, class Double = double>
constexpr heavy_kernels kernels_of_this_set() {
  return {isa::name,
          {&run_product<Float>, &run_product<Double>},
          {&run_convolution<Float>, &run_convolution<Double>}};
}

#if defined(WEFT_CPU_DISPATCH)
// Apart from the other forms, so that files built with and without the macro link together.
inline namespace dispatched {

template <class W>
host_function best_product() {
  return dispatched_kernels().product[sizeof(W) / 8];
}

template <class W>
host_function best_convolution() {
  return dispatched_kernels().convolution[sizeof(W) / 8];
}

}  // namespace dispatched
#else
template <class W>
host_function best_product() {
  return &run_product<W>;
}

template <class W>
host_function best_convolution() {
  return &run_convolution<W>;
}
#endif

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
