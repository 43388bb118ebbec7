// 3x3, 3-D and 1-D layers that are large enough for Winograd's routes on the CPU. Each output must
// keep the bound of a direct sum, whatever the weights and inputs.
#include <functional>
#include <random>

#include <reference/products.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

// Over (image or output channel, input channel, y, x).
using pattern = std::function<double(int64_t, int64_t, int64_t, int64_t)>;

struct layer_shape {
  ints input;
  ints weights;
  ints dilation{1, 1};
  int64_t groups = 1;

  static layer_shape square(int64_t channels) {
    return {{1, channels, 17, 18}, {20, channels, 3, 3}};
  }
  static layer_shape line(int64_t channels, int64_t taps, int64_t dilation) {
    return {{1, channels, 1, 143}, {68, channels, 1, taps}, {1, dilation}};
  }

  ints padding() const { return {weights[2] / 2 * dilation[0], weights[3] / 2 * dilation[1]}; }
};

class layer_maker {
 public:
  explicit layer_maker(const layer_shape& shape) : shape_(shape) {}
  explicit layer_maker(int64_t channels) : shape_(layer_shape::square(channels)) {}

  double any() { return static_cast<double>(bits_()) * 0x1p-31 - 1; }
  pattern random() {
    return [this](auto...) { return any(); };
  }

  tensor<float> input(const pattern& value) const { return filled(shape_.input, value); }
  tensor<float> weights(const pattern& value) const { return filled(shape_.weights, value); }

  tensor<float> apply(const tensor<float>& x, const tensor<float>& w) const {
    return conv(
        x, w, {.padding = shape_.padding(), .dilation = shape_.dilation, .groups = shape_.groups});
  }

  verdict keeps_bound(const pattern& input_value, const pattern& weight_value) const {
    const tensor<float> x = input(input_value);
    const tensor<float> w = weights(weight_value);
    const ints padding = shape_.padding();
    reference::window how{{1, 1},
                          {padding[0], padding[1]},
                          {padding[0], padding[1]},
                          {},
                          {shape_.dilation[0], shape_.dilation[1]}};
    how.groups = shape_.groups;
    const reference::array expected = reference::conv(array_of(x), array_of(w), how);
    const int64_t terms = w.size() / w.shape()[0];
    const reference::array bounds = reference::conv(abs(array_of(x)), abs(array_of(w)), how) *
                                    (static_cast<double>(terms + 2) * 0x1p-23);
    verdict planar = within(values_of(apply(x, w)), expected.values, bounds.values);
    if (!planar) return planar;
    const auto last = apply(stored_in(channels_last, x), freeze(stored_in(channels_last, w)));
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

  layer_shape shape_;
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

// For each remainder of the taps, with one chunk of channels and with several.
layer_shape any_line() {
  return GENERATE(layer_shape::line(64, 3, 1), layer_shape::line(43, 5, 2),
                  layer_shape::line(32, 7, 5), layer_shape::line(40, 11, 3));
}

TEST_CASE("1-D layers keep the bound of a direct sum", "[conv][winograd][field]") {
  layer_maker layer(any_line());
  const std::vector<pattern> kernels{
      layer.random(), [&](auto, auto, auto, auto x) { return x < 2 ? layer.any() : 0; },
      [&](auto o, auto c, auto, auto x) { return c == 5 && x == o % 3 ? 0 : layer.any(); },
      [](auto, auto, auto, auto x) { return x == 1 ? 0.7 : 1e-3; },
      [](auto, auto, auto, auto x) { return x == 2 ? 0.31 : 0.7; }};
  const std::vector<pattern> inputs{
      [&](auto, auto, auto, auto x) { return x % 101 < 30 ? layer.any() : 0; },
      [](auto, auto, auto, auto x) { return x % 37 == 0 ? 35278.8 : 0.001; },
      [&](auto, auto c, auto, auto x) { return c == 5 && x % 41 == 0 ? 1e6 : layer.any(); },
      [&](auto...) { return std::pow(10, 12 * layer.any()); }};
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      CAPTURE(k, i);
      CHECK(layer.keeps_bound(inputs[i], kernels[k]));
    }
  }
}

TEST_CASE("1-D layers keep infinity in its place, and make none", "[conv][winograd][field]") {
  layer_maker layer(any_line());
  const auto all = [](double value) { return with_one_pixel(value, value); };
  for (const double odd : {inf, nan}) {
    CHECK(layer.keeps_bound(
        [=](auto, auto c, auto, auto x) { return c == 9 && x % 75 == 0 ? odd : 1; },
        [](auto o, auto c, auto, auto) { return c == 9 && o == 0 ? 0 : 1; }));
  }
  CHECK(layer.keeps_bound(all(3e38), all(1e-10)));
  CHECK(layer.keeps_bound(all(1e-10), all(3e38)));
}

// Equal terms round the same way, so their errors add up in full.
TEST_CASE("equal weights keep the bound where spikes meet their few small ones",
          "[conv][winograd]") {
  layer_maker layer(GENERATE(layer_shape::square(120), layer_shape::line(84, 4, 1)));
  const int64_t period = GENERATE(3, 5);
  for (const double spike : {3e4, 2e5, 9e5}) {
    CHECK(layer.keeps_bound(
        [=](auto, auto c, auto y, auto x) { return c % period + y % 8 + x % 9 == 0 ? spike : 1.3; },
        [=](auto, auto c, auto, auto x) { return c % period == 0 && x == 1 ? 2e-3 : 0.7; }));
  }
}

TEST_CASE("ordinary patches take Winograd's route, for any number of threads", "[conv][winograd]") {
  const layer_shape shape = GENERATE(
      layer_shape::square(32), layer_shape{{2, 72, 23, 29}, {20, 72, 3, 3}, {2, 3}},
      layer_shape{{1, 16, 47, 70}, {70, 16, 3, 3}, {12, 12}}, layer_shape::line(144, 3, 1),
      layer_shape::line(40, 11, 3), layer_shape{{2, 72, 2, 900}, {66, 36, 1, 7}, {1, 12}, 2});
  CAPTURE(shape.input, shape.weights);
  layer_maker layer(shape);
  const pattern with_a_spike = [&](auto, auto c, auto y, auto x) {
    return c == 0 && y % 8 == 0 && x == 7 ? 1e4 : std::max(layer.any(), 0.0);
  };
  CHECK(layer.keeps_bound(with_a_spike, layer.random()));

  const auto x = layer.input(with_a_spike);
  const auto w = layer.weights(layer.random());
  const auto result_with = [&](int threads, const tensor<float>& input) {
    const int before = num_threads();
    set_num_threads(threads);
    tensor<float> y = layer.apply(input, w);
    set_num_threads(before);
    return y;
  };
  const tensor<float> alone = result_with(1, x);
  CHECK(result_with(7, x).to_vector() == alone.to_vector());

  // Moving the input by a tap changes the roundings of a patch, but not those of a direct sum.
  const int64_t step = shape.dilation[1];
  const int64_t border = shape.padding()[1];
  const int64_t end = shape.input[3];
  const std::vector<double> moved =
      values_of(result_with(1, x.slice(3, step, end)).slice(3, border, end - step));
  const std::vector<double> unmoved = values_of(alone.slice(3, border + step, end));
  std::size_t same = 0;
  for (std::size_t i = 0; i < moved.size(); ++i) same += moved[i] == unmoved[i] ? 1U : 0U;
  CHECK(same < moved.size() / 3);
}

TEST_CASE("3-D layers take Winograd's route, and keep the bound", "[conv][winograd]") {
  struct along_z {
    int64_t channels, taps, stride, padding, dilation;
  };
  const along_z z = GENERATE(along_z{16, 3, 1, 1, 1}, along_z{21, 2, 2, 3, 3},
                             along_z{72, 3, 1, 0, 2}, along_z{32, 1, 1, 0, 1});
  CAPTURE(z.channels);
  const auto x = random_uniform<float>({2, z.channels, 5, 11, 14}, -1, 1, 1);
  x.ref(1, 3, 2, 4, 5) = GENERATE(1e6F, static_cast<float>(inf));
  const auto w = random_uniform<float>({70, z.channels, z.taps, 3, 3}, -1, 1, 2);
  const reference::window how{
      {z.stride, 1, 1}, {z.padding, 1, 1}, {z.padding, 1, 1}, {}, {z.dilation, 1, 1}};
  const auto apply = [&](const tensor<float>& input) -> tensor<float> {
    return conv(
        input, w,
        {.stride = {z.stride, 1, 1}, .padding = {z.padding, 1, 1}, .dilation = {z.dilation, 1, 1}});
  };
  const reference::array expected = reference::conv(array_of(x), array_of(w), how);
  const reference::array bounds = reference::conv(abs(array_of(x)), abs(array_of(w)), how) *
                                  (static_cast<double>(9 * z.taps * z.channels + 2) * 0x1p-23);
  CHECK(within(values_of(apply(x)), expected.values, bounds.values));
  CHECK(within(values_of(apply(stored_in({0, 2, 3, 4, 1}, x))), expected.values, bounds.values));
  CHECK(profile([&] { apply(x); }).back().kernels == "winograd");
}

TEST_CASE("a layer's frozen weights are held once, for any length", "[conv][deconv][memory]") {
  const bool is_transposed = GENERATE(false, true);
  const auto given = random_uniform<float>({80, 80, GENERATE(4, 7, 16)}, -1, 1, 1);
  const auto apply = [&](const tensor<float>& x, const tensor<float>& w) {
    return (is_transposed ? deconv(x, w, {.stride = 2}) : conv(x, w)).to_vector();
  };
  const std::array inputs{random_uniform<float>({1, 80, 300}, -1, 1, 1),
                          random_uniform<float>({1, 80, 20}, -1, 1, 1)};
  const std::array expected{apply(inputs[0], given), apply(inputs[1], given)};
  cpu().trim();
  const int64_t before = cpu().stats().bytes_in_use;
  const auto w = freeze(given);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    CHECK(apply(inputs[i], w) == expected[i]);
    CHECK(cpu().stats().bytes_in_use - before < given.size() * 4 + 1024);
  }
  CHECK(w.to_vector() == given.to_vector());
  CHECK(apply(inputs[0], w) == expected[0]);
}

TEST_CASE("a 1x1 layer's frozen weights are held once", "[conv][memory]") {
  const auto given = random_uniform<float>({80, 300, 1, 1}, -1, 1, 1);
  const auto x = stored_in(channels_last, random_uniform<float>({1, 300, 5, 6}, -1, 1, 2));
  const tensor<float> y = stored_in(channels_last, zeros<float>({1, 80, 5, 6}));
  const auto apply = [&](const tensor<float>& w) {
    y.assign(conv(x, w));
    return y.to_vector();
  };
  const std::vector<float> expected = apply(given);
  const int64_t before = cpu().stats().bytes_in_use;
  const auto w = freeze(given);
  CHECK(apply(w) == expected);
  CHECK(cpu().stats().bytes_in_use - before < given.size() * 4 + 1024);
  CHECK(w.to_vector() == given.to_vector());
}

TEST_CASE("frozen weights outlast a layer that uses only some of them", "[deconv][memory]") {
  const auto given = random_uniform<float>({80, 80, 8}, -1, 1, 1);
  const auto x = random_uniform<float>({1, 80, 1}, -1, 1, 1);
  const auto w = freeze(given);
  const auto cropped = [&](const tensor<float>& weights) {
    return deconv(x, weights, {.stride = 8, .padding = 2}).to_vector();
  };
  CHECK(cropped(w) == cropped(given));
  CHECK(w.to_vector() == given.to_vector());
}

}  // namespace
}  // namespace weft_test
