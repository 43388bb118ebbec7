// Pooling and softmax.
#include <algorithm>
#include <cmath>
#include <limits>

#include "problems/catalogue.hpp"

namespace bench {
namespace {

double pooled_at(const problem& work, const extents& index) {
  const operand& x = work.inputs[0];
  const extents window(2, work.option("kernel"));
  double sum = 0, largest = -std::numeric_limits<double>::infinity();
  extents tap = {0, 0};
  do {
    const std::int64_t row = index[2] * work.option("stride") + tap[0] - work.option("padding");
    const std::int64_t column = index[3] * work.option("stride") + tap[1] - work.option("padding");
    if (row < 0 || row >= x.shape[2] || column < 0 || column >= x.shape[3]) continue;
    const double value = x.at({index[0], index[1], row, column});
    sum += value;
    largest = std::max(largest, value);
  } while (advance(tap, window));
  return work.operation == "max_pool" ? largest : sum / static_cast<double>(product(window));
}

double softmax_at(const problem& work, const extents& index) {
  const operand& x = work.inputs[0];
  const auto axis = static_cast<std::size_t>(work.option("axis"));
  double total = 0;
  extents other = index;
  for (other[axis] = 0; other[axis] < x.shape[axis]; ++other[axis]) total += std::exp(x.at(other));
  return std::exp(x.at(index)) / total;
}

problem make_halving_pool(const std::string& operation, const extents& shape, std::int64_t kernel,
                          layout order) {
  const extents halved = {shape[0], shape[1], shape[2] / 2, shape[3] / 2};
  return {.name = "layers/" + operation + "/kernel" + std::to_string(kernel) + "_" + name_of(order),
          .operation = operation,
          .inputs = {dense(type::f32, shape, 1, order)},
          .output = dense(type::f32, halved, 0, order),
          .options = {{"kernel", kernel}, {"stride", 2}, {"padding", (kernel - 1) / 2}},
          .expected = pooled_at};
}

problem make_softmax(const std::string& name, const extents& shape, std::int64_t axis) {
  return {.name = "layers/softmax/" + name,
          .operation = "softmax",
          .inputs = {dense(type::f32, shape, 1)},
          .output = dense(type::f32, shape, 0),
          .options = {{"axis", axis}},
          .expected = softmax_at,
          .sample_count = 50};
}

}  // namespace

void add_layers(catalogue& list) {
  for (const char* operation : {"max_pool", "avg_pool"}) {
    for (const layout order : {layout::nchw, layout::nhwc}) {
      list.push_back(make_halving_pool(operation, {8, 64, 256, 256}, 2, order));
      list.push_back(make_halving_pool(operation, {32, 64, 112, 112}, 3, order));
    }
  }
  list.push_back(make_softmax("classes", {32768, 1000}, 1));
  list.push_back(make_softmax("attention", {96, 512, 512}, 2));
  list.push_back(make_softmax("vocabulary", {512, 50257}, 1));
  list.push_back(make_softmax("channels", {4, 21, 512, 512}, 1));
}

}  // namespace bench
