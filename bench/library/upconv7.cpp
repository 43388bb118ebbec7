#include "library/tensors.hpp"

namespace bench {
namespace {

template <class T>
job upconv7(const problem& work, const workspace& memory) {
  const auto picture = input<T>(work, memory, 0);
  std::vector<weft::tensor<T>> weights, biases;
  for (std::size_t i = 1; i < work.inputs.size(); i += 2) {
    weights.push_back(weft::freeze(input<T>(work, memory, i)));
    biases.push_back(weft::freeze(input<T>(work, memory, i + 1)));
  }
  return assignment<T>(work, memory, [=] {
    weft::tensor<T> x = picture;
    for (std::size_t layer = 0; layer + 1 < weights.size(); ++layer) {
      x = weft::leaky_relu(weft::conv(x, weights[layer], biases[layer]), 0.1F);
    }
    return weft::deconv(x, weights.back(), biases.back(),
                        {.stride = 2, .padding = 3, .weight_order = weft::weight_order::out_in});
  });
}

job prepare_upconv7(const problem& work, const workspace& memory) {
  if (work.output.element == type::f16) return upconv7<weft::half>(work, memory);
  return upconv7<float>(work, memory);
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"weft", {"upconv7"}, prepare_upconv7, describe_device}};
}

}  // namespace bench
