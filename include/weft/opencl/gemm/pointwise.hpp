// A convolution with one tap is a product, which needs neither packed weights nor coordinates.
#pragma once

#include <optional>

#include <weft/graph/convolution.hpp>
#include <weft/opencl/gemm/product.hpp>

namespace weft::detail::opencl::gemm {

// Turns an arranged convolution into an arranged product, if an image's positions become its rows.
inline std::optional<product_geometry> as_product(fusion& work, const convolution_geometry& layer) {
  const auto is_pointwise = [](const convolution_axis& axis) {
    return axis == convolution_axis{axis.input, axis.input, 1, 1, 0, axis.dilation};
  };
  if (layer.groups > 1 || work.epilogue.cell > 1 ||
      !std::ranges::all_of(layer.axes, is_pointwise)) {
    return std::nullopt;
  }
  fusion made = work;
  direct_operand& input = made.direct[0];
  direct_operand& weights = made.direct[1];
  joint_axes axes(made.epilogue);
  axes.add(input.strides).permute({0, 2, 3, 4, 1});
  if (axes.merge_to_some(1, 4) > 2) return std::nullopt;
  input.shape = {layer.images, made.epilogue.shape[1], layer.inputs_per_group};
  weights.shape = {layer.inputs_per_group, layer.outputs_per_group};
  weights.strides = {weights.strides[2], weights.strides[1]};
  work = std::move(made);
  return arrange_product(work);
}

}  // namespace weft::detail::opencl::gemm
