#include "library/tensors.hpp"

namespace bench {
namespace {

template <class T>
job product_of(const problem& work, const workspace& memory) {
  const auto a = input<T>(work, memory, 0), b = input<T>(work, memory, 1);
  return assignment<T>(work, memory, [=] { return weft::matmul(a, b); });
}

job gelu_layer(const problem& work, const workspace& memory) {
  using weft::half;
  const auto a = input<half>(work, memory, 0), b = input<half>(work, memory, 1);
  const auto bias = input<half>(work, memory, 2);
  return assignment<half>(work, memory, [=] { return weft::gelu(weft::matmul(a, b) + bias); });
}

job prepare_products(const problem& work, const workspace& memory) {
  if (work.operation == "gelu_layer") return gelu_layer(work, memory);
  if (work.output.element == type::f16) return product_of<weft::half>(work, memory);
  if (work.output.element == type::f64) return product_of<double>(work, memory);
  return product_of<float>(work, memory);
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"weft", {"matmul", "gelu_layer"}, prepare_products, describe_device}};
}

}  // namespace bench
