// Deconvolution layers of published networks. Weights are [C_in, C_out/groups, k...].
#include "problems/catalogue.hpp"

namespace bench {
namespace {

double deconvolution_at(const problem& work, const extents& index) {
  const operand& x = work.inputs[0];
  const operand& w = work.inputs[1];
  const std::int64_t stride = work.option("stride");
  const std::int64_t padding = work.option("padding");
  const std::int64_t group_inputs = x.shape[1] / work.option("groups");
  const std::int64_t first_input = index[1] / w.shape[1] * group_inputs;
  const extents kernel(w.shape.begin() + 2, w.shape.end());

  double sum = work.inputs.size() > 2 ? work.inputs[2].value(index[1]) : 0;
  extents tap(kernel.size(), 0);
  extents source = index;
  do {
    bool reaches = true;
    for (std::size_t axis = 2; axis < index.size(); ++axis) {
      const std::int64_t position = index[axis] + padding - tap[axis - 2];
      source[axis] = position / stride;
      reaches = reaches && position >= 0 && position % stride == 0 && source[axis] < x.shape[axis];
    }
    if (!reaches) continue;
    extents weight = concatenated({0, index[1] % w.shape[1]}, tap);
    for (std::int64_t channel = first_input; channel < first_input + group_inputs; ++channel) {
      source[1] = weight[0] = channel;
      sum += x.at(source) * w.at(weight);
    }
  } while (advance(tap, kernel));
  return sum;
}

// `times` lengthens the input's first spatial axis.
problem make_deconvolution(const std::string& prefix, const table_row& row, type element,
                           layout order, std::int64_t times = 1) {
  const std::int64_t n = row.number("n"), c_in = row.number("c_in"), c_out = row.number("c_out");
  extents input = row.shape("input");
  extents output = row.shape("output");
  output[0] += (times - 1) * input[0] * row.number("stride");
  input[0] *= times;
  const extents kernel(input.size(), row.number("kernel"));

  problem work{.name = prefix + row.text("name"), .operation = "deconv"};
  work.inputs = {dense(element, concatenated({n, c_in}, input), 1, order),
                 dense(element, concatenated({c_in, c_out / row.number("groups")}, kernel), 2)};
  if (row.number("bias") != 0) work.inputs.push_back(dense(element, {c_out}, 3));
  work.output = dense(element, concatenated({n, c_out}, output), 0, order);
  for (const char* key : {"stride", "padding", "output_padding", "groups"}) {
    work.options[key] = row.number(key);
  }
  work.options["channels_last"] = order == layout::nhwc ? 1 : 0;
  work.flops = 2 * static_cast<double>(n * product(input) * work.inputs[1].size());
  work.expected = deconvolution_at;
  return work;
}

}  // namespace

void add_deconvolutions(catalogue& list) {
  const std::vector<table_row> rows = workload("deconv");
  for (const type element : {type::f32, type::f16}) {
    for (const layout order : {layout::nchw, layout::nhwc}) {
      const std::string prefix = "deconvolutions/" + name_of(element) + "_" + name_of(order) + "/";
      for (const table_row& row : rows) {
        list.push_back(make_deconvolution(prefix, row, element, order));
      }
    }
  }
  const table_row tiny{{{"name", "deconv16"},
                        {"n", "1"},
                        {"c_in", "8"},
                        {"c_out", "8"},
                        {"input", "8x8"},
                        {"output", "16x16"},
                        {"kernel", "4"},
                        {"stride", "2"},
                        {"padding", "1"},
                        {"output_padding", "0"},
                        {"groups", "1"},
                        {"bias", "1"}}};
  list.push_back(as_overhead(make_deconvolution("", tiny, type::f32, layout::nchw)));
  for (const table_row& row : rows) {
    const std::string& name = row.text("name");
    if (name != "cyclegan_up1" && name != "fcn8s_upscore8" && name != "waifu2x_upconv7") continue;
    list.push_back(make_deconvolution("scaling/x1/deconv_", row, type::f32, layout::nchw));
    list.push_back(make_deconvolution("scaling/x10/deconv_", row, type::f32, layout::nchw, 10));
  }
}

}  // namespace bench
