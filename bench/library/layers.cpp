#include "library/tensors.hpp"

namespace bench {
namespace {

job prepare_layers(const problem& work, const workspace& memory) {
  const auto assign = [&](const auto& make) { return assignment<float>(work, memory, make); };
  const auto x = input<float>(work, memory, 0);
  if (work.operation == "softmax") {
    return assign([x, axis = work.option("axis")] { return weft::softmax(x, axis); });
  }
  const int kernel = work.option("kernel");
  const weft::pool_options options{.stride = work.option("stride"),
                                   .padding = work.option("padding")};
  if (work.operation == "max_pool")
    return assign([=] { return weft::max_pool(x, kernel, options); });
  return assign([=] { return weft::avg_pool(x, kernel, options); });
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"weft", {"max_pool", "avg_pool", "softmax"}, prepare_layers, describe_device}};
}

}  // namespace bench
