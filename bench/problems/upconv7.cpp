// The upconv7 upscaler on a padded picture, with random weights. The inputs are the picture, then
// each layer's weights, [C_out, C_in, k, k], and bias.
#include <algorithm>
#include <array>

#include "problems/catalogue.hpp"

namespace bench {
namespace {

constexpr std::size_t convolutions = 6;

struct patch {
  std::int64_t side;
  std::vector<double> values;  // [channel, row, column]

  double at(std::int64_t channel, std::int64_t y, std::int64_t x) const {
    return values[static_cast<std::size_t>((channel * side + y) * side + x)];
  }
};

patch convolved(const patch& input, const operand& weights, const operand& bias) {
  patch output{input.side - 2, {}};
  std::vector<double> filter(static_cast<std::size_t>(weights.strides[0]));
  for (std::int64_t channel = 0; channel < weights.shape[0]; ++channel) {
    std::int64_t offset = channel * weights.strides[0];
    for (double& weight : filter) weight = weights.value(offset++);
    for (std::int64_t pixel = 0; pixel < output.side * output.side; ++pixel) {
      const std::int64_t y = pixel / output.side, x = pixel % output.side;
      double sum = bias.value(channel);
      for (std::int64_t i = 0; i < weights.strides[0]; ++i) {
        sum += filter[static_cast<std::size_t>(i)] * input.at(i / 9, y + i / 3 % 3, x + i % 3);
      }
      output.values.push_back(std::max(sum, 0.1 * sum));
    }
  }
  return output;
}

// An output pixel draws on 2x2 of the last features, and so on 14x14 of the picture.
double upscaled_at(const problem& work, const extents& index) {
  const std::int64_t top = (index[2] + 1) / 2, left = (index[3] + 1) / 2;
  patch features{14, {}};
  extents at(3, 0);
  do {
    features.values.push_back(work.inputs[0].at({0, at[0], top + at[1], left + at[2]}));
  } while (advance(at, {3, 14, 14}));
  for (std::size_t layer = 0; layer < convolutions; ++layer) {
    features = convolved(features, work.inputs[1 + 2 * layer], work.inputs[2 + 2 * layer]);
  }

  const operand& weights = work.inputs[1 + 2 * convolutions];
  double sum = work.inputs.back().value(index[1]);
  do {
    const std::int64_t tap_y = index[2] + 3 - 2 * (top + at[1]);
    const std::int64_t tap_x = index[3] + 3 - 2 * (left + at[2]);
    sum += features.at(at[0], at[1], at[2]) * weights.at({index[1], at[0], tap_y, tap_x});
  } while (advance(at, {weights.shape[1], 2, 2}));
  return sum;
}

problem make_upconv7(const std::string& name, type element, std::int64_t height,
                     std::int64_t width) {
  constexpr std::array<std::int64_t, 8> channels = {3, 16, 32, 64, 128, 128, 256, 3};
  // These keep each layer's values near 1.
  constexpr std::array<float, 7> scales = {0.5F, 0.25F, 0.125F, 0.125F, 0.0625F, 0.0625F, 0.0625F};

  problem work{.name = "upconv7/" + name_of(element) + "/" + name, .operation = "upconv7"};
  work.inputs = {dense(element, {1, 3, height + 14, width + 14}, 1, layout::nhwc)};
  work.output = dense(element, {1, 3, 2 * height, 2 * width}, 0, layout::nhwc);
  for (std::uint32_t layer = 0; layer <= convolutions; ++layer) {
    const std::int64_t kernel = layer < convolutions ? 3 : 4;
    const std::int64_t margin = std::max(2, 12 - 2 * static_cast<int>(layer));
    operand weights =
        dense(element, {channels[layer + 1], channels[layer], kernel, kernel}, 2 + layer);
    operand bias = dense(element, {channels[layer + 1]}, 9 + layer);
    weights.scale = bias.scale = scales[layer];
    work.flops += 2 * static_cast<double>(weights.size() * (height + margin) * (width + margin));
    work.inputs.push_back(weights);
    work.inputs.push_back(bias);
  }
  work.expected = upscaled_at;
  work.sample_count = 8;
  return work;
}

}  // namespace

void add_upconv7(catalogue& list) {
  list.push_back(make_upconv7("300x200", type::f32, 200, 300));
  list.push_back(make_upconv7("720p", type::f32, 720, 1280));
  list.push_back(make_upconv7("720p", type::f16, 720, 1280));
}

}  // namespace bench
