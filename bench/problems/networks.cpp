// Eight whole networks, each at a size for a CPU and at one for a GPU. They are too large for
// plain loops, so the table holds PyTorch's answers: peers/python/networks.py writes them.
#include <sstream>

#include "problems/catalogue.hpp"

namespace bench {
namespace {

// The samples are pairs of a row-major offset and a value.
answer recorded_in(const table_row& row, const operand& output) {
  answer recorded;
  std::istringstream samples(row.text("samples"));
  std::int64_t offset = 0;
  for (double value = 0; samples >> offset >> value;) {
    extents index = output.shape;
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      index[axis] = offset / output.strides[axis] % output.shape[axis];
    }
    recorded.indices.push_back(index);
    recorded.values.push_back(value);
  }
  return recorded;
}

problem make_network(const table_row& row, type element) {
  problem work{
      .name = "networks/" + name_of(element) + "/" + row.text("size") + "/" + row.text("name"),
      .operation = "network",
      .inputs = {dense(element, row.shape("input"), 1)},
      .output = dense(element, row.shape("output"), 0),
      .options = {{"gain_percent", row.number("gain_percent")}},
      .flops = static_cast<double>(row.number("flops"))};
  work.recorded = recorded_in(row, work.output);
  // The input in half lacks the float one's low bits, and every layer rounds again.
  if (element == type::f16) work.tolerance = 5e-3;
  return work;
}

}  // namespace

void add_networks(catalogue& list) {
  for (const type element : {type::f32, type::f16}) {
    for (const table_row& row : workload("networks")) list.push_back(make_network(row, element));
  }
}

}  // namespace bench
