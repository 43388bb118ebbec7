// Times the same code of each network as plain statements, in two layouts, and compiled.
#include "networks/networks.hpp"

#include <chrono>
#include <cmath>
#include <memory>
#include <stdexcept>

#include "library/tensors.hpp"

namespace bench {
namespace {

enum class way { plain_nchw, plain_nhwc, compiled };

template <class T>
weft::tensor<T> with_channels_last(const weft::tensor<T>& x) {
  if (x.rank() == 3) return x.transpose().contiguous().transpose();
  return x.permute({0, 2, 3, 1}).contiguous().permute({0, 3, 1, 2});
}

// PyTorch's answers are samples, so the ways are also held against each other everywhere.
template <class T>
void check_agreement(const problem& work, const weft::tensor<T>& got,
                     const weft::tensor<T>& plain) {
  if (got.shape() != plain.shape()) throw std::runtime_error("the result has the wrong shape");
  const std::vector<T> ours = got.to_vector(), theirs = plain.to_vector();
  float largest = 0;
  for (const float value : theirs) largest = std::max(largest, std::abs(value));
  const double allowed = allowed_error(work, largest);
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const float value = ours[i], right = theirs[i];
    if (std::abs(value - right) <= allowed) continue;
    throw std::runtime_error("element " + std::to_string(i) + " is " + std::to_string(value) +
                             ", but plain statements give " + std::to_string(right));
  }
}

template <class T>
job network_job(const problem& work, const workspace& memory, way how) {
  const weft::device dev = measured_device();
  const std::string name = work.name.substr(work.name.rfind('/') + 1);
  const auto net = std::make_shared<network<T>>(name, dev, work.option("gain_percent") / 100.0);
  weft::tensor<T> x = input<T>(work, memory, 0);
  const weft::tensor<T> plain = (*net)(x).to(weft::cpu());  // this run makes the weights
  dev.trim();  // so that the first call packs them, and builds its programs

  // The encoder's input has its channels last as it is.
  if (how == way::plain_nhwc && name != "encoder") x = with_channels_last(x);
  const auto statements = [net](const weft::tensor<T>& given) { return (*net)(given); };
  const auto compiled = weft::compile(statements);
  const auto result = std::make_shared<weft::tensor<T>>();
  const auto run = [=] { *result = how == way::compiled ? compiled(x) : statements(x); };

  const auto start = std::chrono::steady_clock::now();
  run();
  dev.sync();
  const std::chrono::duration<double, std::milli> first = std::chrono::steady_clock::now() - start;
  check_agreement(work, *result, plain);

  counters figures{{"first_call_ms", first.count()}, {"launches", launches_of(run)}};
  if (how == way::compiled) {
    const weft::explanation plan = compiled.explain(x);
    figures["passes"] = static_cast<double>(plan.passes);
    figures["temporary_bytes"] = static_cast<double>(plan.temporary_bytes);
  }
  return job_giving(work, memory, run, result, figures);
}

template <way How>
job prepare_network(const problem& work, const workspace& memory) {
  if (work.output.element == type::f16) return network_job<weft::half>(work, memory, How);
  return network_job<float>(work, memory, How);
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"plain_nchw", {"network"}, prepare_network<way::plain_nchw>, describe_device},
          {"plain_nhwc", {"network"}, prepare_network<way::plain_nhwc>, describe_device},
          {"compiled", {"network"}, prepare_network<way::compiled>, describe_device}};
}

}  // namespace bench
