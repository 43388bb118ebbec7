// Matrix products, convolution and deconvolution.
#pragma once

#include <reference/array.hpp>

namespace reference {

array matmul(array a, array b);

// One entry for each spatial axis.
struct window {
  dims stride, padding, padding_end, output_padding, dilation;
  index groups = 1;
};

// Weights are [C_out, C_in / groups, k...].
array conv(const array& x, const array& w, const window& how);
// Weights are [C_in, C_out / groups, k...], or as for conv if `out_in`.
array deconv(const array& x, const array& w, const window& how, bool out_in);

// [C] as [C, 1, ...], which broadcasts along axis 1 of a tensor of that rank.
array per_channel(array values, index rank);

}  // namespace reference
