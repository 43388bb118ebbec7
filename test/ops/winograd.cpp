// 3x3 layers that are large enough for Winograd's route on the CPU. Each output must keep the bound
// of a direct sum, whatever the weights and inputs.
#include <functional>
#include <random>

#include <reference/products.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

// Over (image or output channel, input channel, y, x).
using pattern = std::function<double(int64_t, int64_t, int64_t, int64_t)>;

class layer_maker {
 public:
  explicit layer_maker(int64_t channels) : channels_(channels) {}

  double any() { return static_cast<double>(bits_()) * 0x1p-31 - 1; }
  pattern random() {
    return [this](auto...) { return any(); };
  }

  tensor<float> input(const pattern& value) const { return filled({1, channels_, 17, 18}, value); }
  tensor<float> weights(const pattern& value) const { return filled({20, channels_, 3, 3}, value); }

  verdict keeps_bound(const pattern& input_value, const pattern& weight_value) const {
    const tensor<float> x = input(input_value);
    const tensor<float> w = weights(weight_value);
    const reference::window how{{1, 1}, {1, 1}, {1, 1}, {}, {1, 1}};
    const reference::array expected = reference::conv(array_of(x), array_of(w), how);
    const reference::array bounds = reference::conv(abs(array_of(x)), abs(array_of(w)), how) *
                                    (static_cast<double>(9 * channels_ + 2) * 0x1p-23);
    verdict planar = within(values_of(conv(x, w, {.padding = 1})), expected.values, bounds.values);
    if (!planar) return planar;
    const auto last =
        conv(stored_in(channels_last, x), freeze(stored_in(channels_last, w)), {.padding = 1});
    return within(values_of(last), expected.values, bounds.values);
  }

 private:
  static tensor<float> filled(const ints& shape, const pattern& value) {
    std::vector<double> values;
    const int64_t pixels = shape[2] * shape[3];
    for (int64_t i = 0; i < shape[0] * shape[1] * pixels; ++i) {
      values.push_back(
          value(i / pixels / shape[1], i / pixels % shape[1], i % pixels / shape[3], i % shape[3]));
    }
    return make(shape, values);
  }

  int64_t channels_;
  std::mt19937 bits_;
};

pattern with_one_pixel(double pixel, double rest) {
  return [=](auto, auto, auto y, auto x) { return y == 8 && x == 7 ? pixel : rest; };
}

TEST_CASE("uneven kernels keep the bound of a direct sum", "[conv][winograd][field]") {
  layer_maker layer(GENERATE(16, 21));
  const std::vector<pattern> kernels{
      [](auto o, auto c, auto y, auto x) { return o == c && y == 1 && x == 1 ? 1 : 0; },
      [&](auto, auto, auto y, auto x) { return 3 * y + x < 4 ? layer.any() : 0; },
      [&](auto o, auto, auto y, auto x) { return o == 19 && y + x == 4 ? 0 : layer.any(); },
      [&](auto...) { return layer.any() > 0.6 ? layer.any() : 0; },
      [](auto, auto, auto y, auto x) { return y == 1 && x == 1 ? 0.7 : 1e-3; },
      [](auto o, auto c, auto y, auto x) { return 3 * y + x == (o + c) % 9 ? 0.9 : 0.008; },
      [&](auto, auto c, auto y, auto x) { return c == 3 && y + x == 0 ? 1e6 : layer.any(); }};
  const pattern island = [&](auto, auto, auto y, auto x) {
    return y > 6 && x < 9 ? layer.any() : 0;
  };
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    CAPTURE(i);
    CHECK(layer.keeps_bound(with_one_pixel(1e5, 0.001), kernels[i]));
    CHECK(layer.keeps_bound(island, kernels[i]));
    CHECK(layer.keeps_bound([](auto, auto c, auto, auto) { return c < 2 ? 35278.8 : 0.1; },
                            kernels[i]));
  }
}

TEST_CASE("uneven inputs keep the bound of a direct sum", "[conv][winograd][field]") {
  layer_maker layer(GENERATE(16, 21));
  const pattern with_a_few_zeros = [&](auto o, auto c, auto y, auto x) {
    return c == 5 && 3 * y + x == o % 9 ? 0 : layer.any();
  };
  const std::vector<pattern> inputs{
      [&](auto, auto c, auto y, auto x) {
        return c == 5 && y % 5 + x % 5 == 0 ? 1e6 : layer.any();
      },
      [&](auto...) { return layer.any() > 0.98 ? 1 + layer.any() : 0; },
      [&](auto...) { return std::pow(10, 12 * layer.any()); },
      [&](auto, auto c, auto y, auto x) {
        return x > y || c == 5 ? static_cast<double>((x - y) % 4) * layer.any() : 0;
      }};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    CAPTURE(i);
    CHECK(layer.keeps_bound(inputs[i], with_a_few_zeros));
  }
  // The spike is in the terms, though not in the inputs.
  CHECK(layer.keeps_bound(layer.random(), [&](auto o, auto c, auto y, auto x) {
    return with_a_few_zeros(o, c, y, x) * (c == 5 ? 1e6 : 1);
  }));
}

TEST_CASE("3x3 layers keep infinity in its place, and make none", "[conv][winograd][field]") {
  layer_maker layer(GENERATE(16, 21));
  const auto all = [](double value) { return with_one_pixel(value, value); };
  CHECK(layer.keeps_bound(with_one_pixel(inf, 1), all(1)));
  CHECK(layer.keeps_bound(with_one_pixel(nan, 1), layer.random()));
  CHECK(layer.keeps_bound(all(3e38), all(1e-10)));
  CHECK(layer.keeps_bound(all(1e-10), all(3e38)));
  CHECK(layer.keeps_bound(all(1e30), [&](auto...) { return 1e-43 * layer.any(); }));
  // A channel whose weights are all zero.
  CHECK(layer.keeps_bound([](auto, auto c, auto y, auto x) { return c + y + x == 0 ? inf : 1; },
                          [](auto, auto c, auto, auto) { return c == 0 ? 0 : 1; }));
}

TEST_CASE("ordinary patches take Winograd's route, for any number of threads", "[conv][winograd]") {
  layer_maker layer(32);
  const auto x = layer.input([&](auto, auto c, auto y, auto column) {
    return c == 0 && y == 8 && column == 7 ? 1e4 : std::max(layer.any(), 0.0);
  });
  const auto w = layer.weights(layer.random());
  const auto result_with = [&](int threads, const tensor<float>& input) {
    const int before = num_threads();
    set_num_threads(threads);
    tensor<float> y = conv(input, w, {.padding = 1});
    set_num_threads(before);
    return y;
  };
  const tensor<float> alone = result_with(1, x);
  CHECK(result_with(7, x).to_vector() == alone.to_vector());

  // Moving the input by a pixel changes the roundings of a patch, but not those of a direct sum.
  const std::vector<double> moved = values_of(result_with(1, x.slice(3, 1, 18)).slice(3, 1, 17));
  const std::vector<double> unmoved = values_of(alone.slice(3, 2, 18));
  std::size_t same = 0;
  for (std::size_t i = 0; i < moved.size(); ++i) same += moved[i] == unmoved[i] ? 1U : 0U;
  CHECK(same < moved.size() / 3);
}

}  // namespace
}  // namespace weft_test
