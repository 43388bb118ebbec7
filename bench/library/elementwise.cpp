#include "library/tensors.hpp"

namespace bench {
namespace {

job prepare_elementwise(const problem& work, const workspace& memory) {
  const auto assign = [&](const auto& make) { return assignment<float>(work, memory, make); };
  const auto a = input<float>(work, memory, 0);
  auto b = input<float>(work, memory, 1);
  if (work.operation == "strided") b = b.slice(1, 0, b.shape()[1], 2);
  if (work.operation == "activation") return assign([=] { return a * weft::sigmoid(b); });
  if (work.inputs.size() == 2) return assign([=] { return a + b; });

  const auto c = input<float>(work, memory, 2);
  if (work.operation == "broadcast") return assign([=] { return weft::relu(a * b + c); });
  return assign([=] { return a * b + c; });
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"weft",
           {"contiguous", "activation", "broadcast", "transposed", "strided"},
           prepare_elementwise,
           describe_device}};
}

}  // namespace bench
