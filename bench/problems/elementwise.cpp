// Fused elementwise expressions over square float matrices:
//   contiguous  a * b + c
//   activation  a / (1 + exp(-b))
//   broadcast   max(a * row + column, 0)
//   transposed  a + b, where b is stored by columns
//   strided     a + every second column of b
#include <algorithm>
#include <cmath>

#include "problems/catalogue.hpp"

namespace bench {
namespace {

double elementwise_at(const problem& work, const extents& index) {
  const std::vector<operand>& in = work.inputs;
  const double a = in[0].at(index);
  if (work.operation.ends_with("contiguous")) return a * in[1].at(index) + in[2].at(index);
  if (work.operation == "activation") return a / (1 + std::exp(-in[1].at(index)));
  if (work.operation == "broadcast") {
    return std::max(a * in[1].value(index[1]) + in[2].value(index[0]), 0.0);
  }
  if (work.operation == "strided") return a + in[1].at({index[0], 2 * index[1]});
  return a + in[1].at(index);
}

}  // namespace

problem make_elementwise(const std::string& name, const std::string& operation, std::int64_t side) {
  const auto matrix = [&](std::uint32_t seed) { return dense(type::f32, {side, side}, seed); };
  std::vector<operand> inputs = {matrix(1), matrix(2)};
  if (operation == "contiguous") inputs.push_back(matrix(3));
  if (operation == "transposed") inputs[1].strides = {1, side};
  if (operation == "strided") inputs[1] = dense(type::f32, {side, 2 * side}, 2);
  if (operation == "broadcast") {
    inputs = {matrix(1), dense(type::f32, {1, side}, 2), dense(type::f32, {side, 1}, 3)};
  }
  return {.name = name,
          .operation = operation,
          .inputs = inputs,
          .output = matrix(0),
          .expected = elementwise_at};
}

void add_elementwise(catalogue& list) {
  for (const std::string kind :
       {"contiguous", "activation", "broadcast", "transposed", "strided"}) {
    for (const std::int64_t side : {32, 250, 1000, 8000}) {
      list.push_back(
          make_elementwise("elementwise/" + kind + "/" + std::to_string(side * side), kind, side));
    }
  }
}

}  // namespace bench
