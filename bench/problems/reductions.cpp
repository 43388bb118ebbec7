// Sums of squares, and L2 normalisation, along one axis.
#include <cmath>

#include "problems/catalogue.hpp"

namespace bench {
namespace {

double sum_square_at(const problem& work, const extents& index) {
  const operand& x = work.inputs[0];
  const auto axis = static_cast<std::size_t>(work.option("axis"));
  const std::int64_t first = x.offset(index) - index[axis] * x.strides[axis];
  double sum = 0;
  for (std::int64_t i = 0; i < x.shape[axis]; ++i) {
    const std::int64_t offset = first + i * x.strides[axis];
    const double term =
        x.value(offset) - (work.inputs.size() > 1 ? work.inputs[1].value(offset) : 0);
    sum += term * term;
  }
  return sum;
}

double normalized_at(const problem& work, const extents& index) {
  return work.inputs[0].at(index) / std::sqrt(sum_square_at(work, index));
}

problem make_reduction(const std::string& name, const std::string& expression, const operand& x,
                       std::int64_t axis) {
  problem work{.name = name, .operation = "l2_normalize", .inputs = {x}, .output = x};
  work.options["axis"] = axis;
  work.expected = normalized_at;
  if (expression == "l2_normalize(x)") return work;

  extents shape = x.shape;
  shape[static_cast<std::size_t>(axis)] = 1;
  work.operation = "sum_square";
  work.output = dense(type::f32, shape, 0);
  work.expected = sum_square_at;
  if (expression == "sum_square(x-y)") {
    work.operation = "squared_error";
    work.inputs.push_back(dense(x.element, x.shape, 2));
  }
  return work;
}

}  // namespace

void add_reductions(catalogue& list) {
  for (const table_row& row : workload("reduce")) {
    const std::string& expression = row.text("expression");
    const std::string variant = expression.substr(0, expression.find('('));
    list.push_back(make_reduction("reductions/" + variant + "/" + row.text("name"), expression,
                                  dense(row.element(), row.shape("shape"), 1), row.number("axes")));
  }
  const operand patch = dense(type::f32, {16, 16}, 1);
  list.push_back(as_overhead(make_reduction("sum_square16", "sum_square(x)", patch, 1)));
  list.push_back(as_overhead(make_reduction("l2_normalize16", "l2_normalize(x)", patch, 1)));
  for (const std::int64_t times : {1, 10}) {
    const std::string name = "scaling/x" + std::to_string(times) + "/";
    const operand x = dense(type::f32, {32768 * times, 768}, 1);
    list.push_back(make_reduction(name + "sum_square_columns", "sum_square(x)", x, 0));
    list.push_back(make_reduction(name + "l2_normalize_rows", "l2_normalize(x)", x, 1));
  }
}

}  // namespace bench
