#include "library/tensors.hpp"

namespace bench {
namespace {

template <class T>
job deconvolution_of(const problem& work, const workspace& memory) {
  const auto x = input<T>(work, memory, 0);
  const weft::tensor<T> weights = weft::freeze(input<T>(work, memory, 1));
  weft::tensor<T> bias;
  if (work.inputs.size() > 2) bias = weft::freeze(input<T>(work, memory, 2));
  const weft::deconv_options options{.stride = work.option("stride"),
                                     .padding = work.option("padding"),
                                     .output_padding = work.option("output_padding"),
                                     .groups = work.option("groups")};
  return assignment<T>(work, memory, [=] { return weft::deconv(x, weights, bias, options); });
}

job prepare_deconvolutions(const problem& work, const workspace& memory) {
  if (work.output.element == type::f16) return deconvolution_of<weft::half>(work, memory);
  return deconvolution_of<float>(work, memory);
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"weft", {"deconv"}, prepare_deconvolutions, describe_device}};
}

}  // namespace bench
