// max_pool and avg_pool, with PyTorch's meaning.
#pragma once

#include <weft/cpu/kernels.hpp>
#include <weft/ops/per_axis.hpp>
#include <weft/ops/resampling.hpp>

namespace weft {

// One number serves every axis.
struct pool_options {
  ints stride = {};  // the kernel, if left empty
  ints padding = 0;  // at most half the kernel
};

namespace detail {

[[gnu::noinline]] inline node_ref make_pooling(const char* operation, const node_ref& input,
                                               dtype type, const ints& window,
                                               const pool_options& options, resampler method,
                                               host_function cpu_code) {
  const ints& from = input->shape();
  const int count = window.size() > 1 ? rank_of(window) : rank_of(from) - 2;
  const int leading = rank_of(from) - count;
  if (count < 1 || count > max_resampled_axes || leading < 1 || leading > 2) {
    fail<shape_error>(
        {operation, ": input ", from, " and kernel ", window,
         " need to be [N, C, space...] and one size for each of 1 to 3 spatial axes"});
  }
  const per_axis_option kernel(operation, "kernel", window, count, 1);
  const per_axis_option stride =
      options.stride.empty() ? kernel
                             : per_axis_option(operation, "stride", options.stride, count, 1);
  const per_axis_option padding(operation, "padding", options.padding, count, 0);
  resampling_attributes how{method};
  for (int i = 0; i < count; ++i) {
    if (2 * padding[i] > kernel[i]) {
      fail<shape_error>({operation, ": got padding ", options.padding,
                         ", but needs at most half of the kernel ", window});
    }
    const int axis = leading + i;
    const axis_filter filter{filter_kind::pooling,
                             axis,
                             from[axis],
                             floor_div(from[axis] + 2 * padding[i] - kernel[i], stride[i]) + 1,
                             {kernel[i], stride[i], padding[i]}};
    if (filter.outputs < 1 || filter.inputs == 0) {
      fail<shape_error>({operation, ": input ", from, " and kernel ", window,
                         " give an empty output along axis ", axis});
    }
    if (!filter.is_identity()) how.add(filter);
  }
  check_shape(operation, resampled_shape(from, how));
  return resample_in_steps(input, type, how, cpu_code);
}

inline namespace WEFT_ISA {

template <class T, resampler Method, class X>
lazy<T> pool(const char* operation, const X& x, const ints& kernel, const pool_options& options) {
  return make_lazy<T>(make_pooling(operation, to_node_as<T>(x, operation), dtype_of<T>, kernel,
                                   options, Method,
                                   cpu::kernel<cpu::for_pooling<resampled_as<T>, Method>>));
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

template <detail::tensor_like X>
auto max_pool(const X& x, const ints& kernel, const pool_options& options = {}) {
  return detail::pool<detail::value_of<X>, detail::resampler::max>("max_pool", x, kernel, options);
}

// Integers give float. Padding counts as zeros.
template <detail::tensor_like X>
auto avg_pool(const X& x, const ints& kernel, const pool_options& options = {}) {
  return detail::pool<detail::made_floating<detail::value_of<X>>, detail::resampler::blend>(
      "avg_pool", x, kernel, options);
}

}  // namespace WEFT_ISA
}  // namespace weft
