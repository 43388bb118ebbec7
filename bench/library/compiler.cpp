// The fixed costs of a compiled function, on a chain of tiny layers.
#include <memory>
#include <stdexcept>

#include "library/tensors.hpp"

namespace bench {
namespace {

job prepare_chain(const problem& work, const workspace& memory) {
  const auto x = input<float>(work, memory, 0);
  const auto chain = [w = weft::freeze(input<float>(work, memory, 1)),
                      layers = work.option("layers")](weft::tensor<float> y) {
    const float step = 1 / static_cast<float>(layers);
    for (int i = 0; i < layers; ++i) y = weft::relu(weft::matmul(y, w)) * step + y;
    return y;
  };
  const bool replays = work.operation == "replay";
  const auto result = std::make_shared<weft::tensor<float>>();
  const auto run = [=, kept = weft::compile(chain)] {
    *result = replays ? kept(x) : weft::compile(chain)(x);
  };

  run();  // builds the programs and packs the weights
  const std::int64_t plans = x.device().stats().plans_made;
  const counters figures{{"launches", launches_of(run)}};
  if (replays != (x.device().stats().plans_made == plans)) {
    throw std::runtime_error(replays ? "a replay made a plan" : "no plan was made");
  }
  return job_giving(work, memory, run, result, figures);
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"weft", {"replay", "planning"}, prepare_chain, describe_device}};
}

}  // namespace bench
