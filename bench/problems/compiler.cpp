// A chain of layers too small to matter: y += relu(matmul(y, w)) / layers. A layer is two nodes,
// the product and the elementwise work, and one launch.
#include <algorithm>
#include <array>

#include "problems/catalogue.hpp"

namespace bench {
namespace {

constexpr std::int64_t chain_width = 16;

double chained_at(const problem& work, const extents& index) {
  std::array<double, chain_width> row{};
  std::int64_t offset = index[0] * chain_width;
  for (double& value : row) value = work.inputs[0].value(offset++);
  for (int left = work.option("layers"); left > 0; --left) {
    std::array<double, chain_width> sums{};
    offset = 0;
    for (const double value : row) {
      for (double& sum : sums) sum += value * work.inputs[1].value(offset++);
    }
    const double layers = work.option("layers");
    for (std::size_t i = 0; i < row.size(); ++i) row[i] += std::max(sums[i], 0.0) / layers;
  }
  return row[static_cast<std::size_t>(index[1])];
}

problem make_chain(const std::string& operation, const std::string& size, std::int64_t layers) {
  const extents shape = {chain_width, chain_width};
  return {.name = "compiler/" + operation + "/" + size,
          .operation = operation,
          .inputs = {dense(type::f32, shape, 1), dense(type::f32, shape, 2)},
          .output = dense(type::f32, shape, 0),
          .options = {{"layers", layers}},
          .method = timing::host_of_one_call,
          .expected = chained_at,
          .sample_count = 16};
}

}  // namespace

void add_compiler(catalogue& list) {
  list.push_back(make_chain("replay", "100_launches", 100));
  list.push_back(make_chain("planning", "1000_nodes", 500));
  list.push_back(make_chain("planning", "10000_nodes", 5000));
}

}  // namespace bench
