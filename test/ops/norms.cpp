// layer_norm, rms_norm, group_norm and log_softmax.
#include <reference/norms.hpp>
#include <support/arrays.hpp>
#include <support/variants.hpp>

namespace weft_test {
namespace {

static_assert(holds<decltype(layer_norm(tensor<half>(), tensor<float>(), {})), half>);
static_assert(holds<decltype(rms_norm(tensor<uint8_t>(), tensor<half>())), float>);
static_assert(holds<decltype(group_norm(tensor<float>(), 1, tensor<double>(), {})), float>);

constexpr int composite_variant = 4;

// Between them: both ways along lines, and lines in parts. A composite has no kernels of its own,
// and would only cost OpenCL many programs.
std::vector<int> variants_for(const device& dev) {
  if (dev != cpu()) return {natural_variant, 7};
  return {natural_variant, composite_variant, 7, 8};
}

tensor<float> scattered(const ints& shape, double centre, const device& dev) {
  return random_uniform<float>(shape, centre - 1, centre + 1, 5).to(dev);
}

reference::array per_channel(const tensor<float>& values) {
  return array_of(values.reshape({-1, 1, 1}));
}

TEST_CASE("the norms give PyTorch's figures", "[norms]") {
  ON_EACH_DEVICE(dev);
  const auto x = make({1, 4, 2}, {1, 2, 3, 5, 8, 13, 21, 34}, dev);
  const auto two = vector_of({2, -1}, dev);
  const auto four = vector_of({1, 2, 3, 4}, dev);
  CHECK(agrees(layer_norm(x, two, two.clone(), 0.75),
               {1, -1.5, 0.4881421, -1.755929, 0.1101776, -1.944911, 0.01751859, -1.991241}, 1e-6));
  CHECK(agrees(rms_norm(x, two),
               {1.264911, -1.264911, 1.455214, -1.212678, 1.482371, -1.204427, 1.486318, -1.20321},
               1e-6));
  CHECK(agrees(
      group_norm(x, 2, four, four),
      {-0.1832133, 0.4929086, 2.338061, 5.042548, -0.3593114, 1.167648, 4.814379, 10.10784}, 1e-6));
  CHECK(agrees(
      log_softmax(x, -1),
      {-1.313262, -0.3132617, -2.126928, -0.126928, -5.006715, -0.006715348, -13, -2.260327e-06},
      1e-6));
}

TEST_CASE("a layer norm is accurate far from zero, fused or not", "[norms][field]") {
  ON_EACH_DEVICE(dev);
  for (const ints& shape : {ints{70, 80}, ints{2, 40004}, ints{1, 60004}}) {
    const auto x = scattered(shape, 1e4, dev);
    const auto scale = noise(shape[1], 1, dev), shift = noise(shape[1], 2, dev);
    const reference::array expected =
        reference::layer_norm(array_of(x), 1, 1e-5) * array_of(scale) + array_of(shift);
    for (const int variant : variants_for(dev)) {
      CAPTURE(shape, variant);
      const forcing forced(dev, variant);
      CHECK(matches(layer_norm(x, scale, shift), expected, 1e-6));
    }
  }
}

TEST_CASE("a group norm is accurate far from zero, in either layout", "[norms][field]") {
  ON_EACH_DEVICE(dev);
  const auto x = scattered({1, 80, 60, 60}, -1e4, dev);
  const auto scale = noise(80, 1, dev), shift = noise(80, 2, dev);
  for (const int64_t groups : dev == cpu() ? ints{1, 8, 80} : ints(8)) {
    const reference::array expected =
        reference::group_norm(array_of(x), groups, 1e-5) * per_channel(scale) + per_channel(shift);
    for (const int variant : variants_for(dev)) {
      CAPTURE(groups, variant);
      const forcing forced(dev, variant);
      CHECK(matches(group_norm(x, groups, scale, shift), expected, 1e-6));
      const tensor y = group_norm(stored_in(channels_last, x), groups, scale, shift);
      CHECK(matches(y, expected, 1e-6));
      CHECK(lies_in(channels_last, y));
    }
  }
}

TEST_CASE("a large group norm may change the layout", "[norms][long]") {
  ON_EACH_DEVICE(dev);
  const auto x = scattered({1, 80, 120, 120}, 1, dev);
  const auto scale = noise(80, 1, dev), shift = noise(80, 2, dev);
  const auto y = stored_in(channels_last, x);
  y.assign(group_norm(x, 8, scale, shift));
  CHECK(matches(y, array_of(group_norm(x, 8, scale, shift)), 1e-6));
  if (dev != cpu()) return;
  for (const int64_t side : {16, 50}) {
    const tensor<half> narrow = x.slice(2, 0, side).slice(3, 0, side).contiguous();
    const auto turned = stored_in(channels_last, narrow);
    turned.assign(group_norm(narrow, 8, scale, shift));
    CHECK(matches(turned, array_of(group_norm(narrow, 8, scale, shift)), 1e-3));
  }
}

TEST_CASE("equal values give the shift exactly", "[norms][field]") {
  ON_EACH_DEVICE(dev);
  const auto scale = noise(80, 1, dev), shift = noise(80, 2, dev);
  for (const double value : {0.1, -12345.678, 3e38}) {
    CAPTURE(value);
    const auto rows = full<float>({70, 80}, value, dev);
    CHECK(matches(layer_norm(rows, scale, shift), array_of(rows) * 0 + array_of(shift)));
    const auto x = full<float>({1, 80, 60, 60}, value, dev);
    const reference::array zeros = array_of(x) * 0;
    CHECK(matches(group_norm(x, 8, scale, shift), zeros + per_channel(shift)));
    CHECK(matches(group_norm(stored_in(channels_last, x), 8, scale, shift),
                  zeros + per_channel(shift)));
  }
}

TEST_CASE("an outlier in first place costs the other values no accuracy", "[norms]") {
  ON_EACH_DEVICE(dev);
  const auto on_host = scattered({1, 80, 60, 60}, 0, cpu());
  on_host.ref(0, 0, 0, 0) = 1e6;
  const auto x = on_host.to(dev);
  const reference::array expected = reference::group_norm(array_of(x), 8, 1e-5);
  // The variance is a long sum, and the mean must be far better than the outlier's last bit.
  const reference::array bounds = abs(expected) * 0x1p-17 + reference::full({}, 0x1p-21);
  const auto scale = ones<float>(80, dev), shift = zeros<float>(80, dev);
  for (const tensor<float>& each : {x, stored_in(channels_last, x)}) {
    CHECK(within(values_of(group_norm(each, 8, scale, shift)), expected.values, bounds.values));
  }
}

TEST_CASE("a NaN or an infinity stays in its own line", "[norms]") {
  ON_EACH_DEVICE(dev);
  const auto x = make({1, 3, 2}, {1, nan, 1, 3, inf, 0}, dev);
  const auto scale = vector_of({1, 1}, dev);
  CHECK(agrees(layer_norm(x, scale, scale.clone(), 0), {nan, nan, 0, 2, nan, nan}, 1e-6));
  CHECK(agrees(rms_norm(x, scale, 4), {nan, nan, 1.0 / 3, 1, nan, 0}, 1e-6));
}

TEST_CASE("half is normalised in float, under a scale of any floating type", "[norms]") {
  ON_EACH_DEVICE(dev);
  const auto x = vector_of<half>({60000, -60000}, dev);
  CHECK(agrees(layer_norm(x, vector_of({2, 3}, dev), {}), {2, -3}));
  CHECK(agrees(rms_norm(x, vector_of<half>({2, 3}, dev)), {2, -3}));
}

TEST_CASE("a norm has the same bits with and without work after it", "[norms]") {
  const tensor<half> x = scattered({3, 40, 9, 50}, 2, cpu());
  const tensor<half> across = scattered(40, 0, cpu()), along = scattered(50, 0, cpu());
  for (const tensor<half>& each : {x, stored_in(channels_last, x)}) {
    for (const lazy<half>& norm : {group_norm(each, 4, across, across.flip(0).clone()),
                                   layer_norm(each, along, along), rms_norm(each, along)}) {
      CHECK(agrees(eval(-norm), values_of(-eval(norm))));
    }
  }
}

TEST_CASE("norms take several axes, none, and empty tensors", "[norms]") {
  ON_EACH_DEVICE(dev);
  const auto x = scattered({3, 6, 10}, 2, dev).flip(1).slice(2, 0, 9);
  const auto scale = noise({6, 9}, 1, dev);
  CHECK(matches(rms_norm(x, scale), reference::rms_norm(array_of(x), 2, 1e-6) * array_of(scale),
                1e-6));
  const auto lone = make({}, {-3}, dev);
  CHECK(agrees(rms_norm(lone, lone, 0), {3}, 1e-6));
  const auto rank_8 = scattered({2, 4, 1, 2, 1, 2, 1, 3}, 0, dev);
  CHECK(matches(group_norm(rank_8, 2, {}, {}), reference::group_norm(array_of(rank_8), 2, 1e-5),
                1e-6));
  CHECK(eval(group_norm(zeros<float>({2, 4, 0}, dev), 2, {}, {})).shape() == ints{2, 4, 0});
  CHECK(eval(log_softmax(zeros<float>({2, 0}, dev), 1)).shape() == ints{2, 0});
}

TEST_CASE("a norm is one pass with the work before and after it", "[norms]") {
  ON_EACH_DEVICE(dev);
  const forcing natural(dev, natural_variant);
  const auto x = scattered({4, 16, 6, 16}, 0, dev), y = noise(x.shape(), 3, dev);
  const auto scale = noise(16, 1, dev);
  CHECK(explain(relu(layer_norm(x + y, scale, scale))).passes == 1);
  CHECK(explain(relu(group_norm(x + y, 4, scale, scale))).passes == 1);
  const reference::array standard = reference::layer_norm(array_of(x) + array_of(y), 1, 1e-5);
  x.assign(layer_norm(x + y, scale, {}) + x * 0);
  CHECK(matches(x, standard * array_of(scale), 1e-6));
}

TEST_CASE("a group norm lets the convolutions around it put the channels last", "[norms]") {
  ON_EACH_DEVICE(dev);
  const forcing natural(dev, natural_variant);
  const auto w = noise({16, 16, 3, 3}, 1, dev), scale = noise(16, 2, dev);
  const auto body = [&](const tensor<float>& x) {
    const tensor y = conv(x, w);
    return conv(relu(group_norm(y, 2, scale, scale)), w);
  };
  const auto x = noise({1, 16, 10, 10}, 3, dev);
  const auto plan = compile(body).explain(x);
  CHECK(plan.passes == 3);
  if (dev == cpu()) {
    CHECK(matches(compile(body)(x), array_of(body(x)), 1e-5));
  } else {
    CHECK(mentions(plan.text, {"standardize_lines", "#define IS_ACROSS 1"}));
  }
}

TEST_CASE("a norm has the same bits for any number of threads", "[norms]") {
  const int threads = num_threads();
  const auto x = scattered({1, 40, 90, 90}, 3, cpu());
  for (const tensor<float>& each : {x, stored_in(channels_last, x)}) {
    set_num_threads(1);
    const std::vector<double> alone = values_of(group_norm(each, 4, {}, {}));
    set_num_threads(3);
    CHECK(agrees(group_norm(each, 4, {}, {}), alone));
  }
  set_num_threads(threads);
}

TEST_CASE("log_softmax survives large and masked values, fused or not", "[log_softmax]") {
  ON_EACH_DEVICE(dev);
  const int variant = GENERATE(natural_variant, composite_variant);
  const forcing forced(dev, dev == cpu() ? variant : natural_variant);
  const auto x = make({4, 3}, {1e4, 1e4, 0, -1e4, -inf, -1e4, -inf, -inf, 5, 0, nan, 0}, dev);
  const double low = -std::log(2.0);
  const std::vector<double> expected{low,  low,  low - 1e4, low, -inf, low,
                                     -inf, -inf, 0,         nan, nan,  nan};
  const std::vector<double> bounds{2e-7, 2e-7, 1e-3, 2e-7, 0, 2e-7, 0, 0, 0, 0, 0, 0};
  CHECK(within(values_of(log_softmax(x, 1)), expected, bounds));
  CHECK(
      within(values_of(log_softmax(x.transpose().contiguous(), 0).transpose()), expected, bounds));
}

TEST_CASE("the norms say what is wrong with their arguments", "[norms][messages]") {
  const auto x = zeros<float>({2, 6, 5});
  const auto five = ones<float>(5), six = ones<float>(6);
  CHECK_FAILS(layer_norm(x, six, {}), "shape_error: layer_norm: got scale of shape [6]", "6, 5]");
  CHECK_FAILS(layer_norm(x, five, six), "shape_error: layer_norm: got shift of shape [6]");
  CHECK_FAILS(layer_norm(x, tensor<float>(), five), "error: layer_norm", "not defined()");
  CHECK_FAILS(rms_norm(five, x), "shape_error: rms_norm: got scale of shape [2, 6, 5]");
  CHECK_FAILS(rms_norm(x, five, -1), "error: rms_norm: got epsilon -1");
  CHECK_FAILS(group_norm(x, 4, six, six), "shape_error: group_norm: got 4 groups", "6 channels");
  CHECK_FAILS(group_norm(x, 0, six, six), "shape_error: group_norm: got 0 groups");
  CHECK_FAILS(group_norm(x, 2, five, six), "shape_error: group_norm: got scale of shape [5]");
  CHECK_FAILS(group_norm(six, 2, six, six), "shape_error: group_norm", "channel axis");
  CHECK_FAILS(log_softmax(x, 3), "shape_error: log_softmax: axis 3");
}

}  // namespace
}  // namespace weft_test
