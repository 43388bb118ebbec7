// Each of the compiler's passes, on a function that needs it, and held against its absence.
#include <support/arrays.hpp>
#include <support/variants.hpp>

namespace weft_test {
namespace {

using network = std::function<lazy<float>(const tensor<float>&)>;

struct effect {
  explanation with;
  explanation without;
};

// Also checks that the values are the function's own, either way.
effect effect_of(const char* pass, const network& body, const tensor<float>& x) {
  const compiled_function with(body);
  const compiled_function without(body, pass);
  const reference::array expected = array_of(body(x));
  effect found{with.explain(x), without.explain(x)};
  INFO(found.with.text.substr(0, 2000));
  CHECK(matches(with(x), expected, 1e-6));
  CHECK(matches(without(x), expected, 1e-6));
  CHECK(with(x).strides() == eval(body(x)).strides());
  CHECK(mentions(found.with.text, {pass}));
  return found;
}

tensor<float> weights(const ints& shape, std::uint32_t seed, const device& dev) {
  return freeze(noise(shape, seed, dev));
}

const conv_options same_size{.padding = 1};

TEST_CASE("equal work is shared, and unused work dropped", "[passes]") {
  const auto body = [](const tensor<float>& x) {
    const tensor unused = matmul(x, x.transpose());
    return matmul(x * 2.0F, x) + matmul(x * 2.0F, x).flip(0);
  };
  const effect found = effect_of("share equal work", body, noise({4, 4}, 1));
  CHECK(found.with.passes == 3);
  CHECK(found.without.passes == 4);
}

TEST_CASE("work on frozen tensors is done once, for all signatures", "[passes]") {
  ON_EACH_DEVICE(dev);
  const auto w = weights({4, 4}, 1, dev);
  const auto body = [&](const tensor<float>& x) { return matmul(x, w * 2.0F); };
  const effect found = effect_of("fold constants", body, noise({3, 4}, 2, dev));
  CHECK(found.with.passes == 1);
  CHECK(found.without.passes == 2);
  const auto taller = noise({5, 4}, 2, dev);
  const int64_t before = dev.stats().kernels_launched;
  compile(body).explain(taller);
  CHECK(dev.stats().kernels_launched == before);
}

TEST_CASE("a frozen batch norm goes into the weights, unless its scale is extreme", "[passes]") {
  ON_EACH_DEVICE(dev);
  const auto w = weights({3, 2, 3, 3}, 1, dev);
  const auto bias = weights({3}, 2, dev);
  const auto variance = freeze(vector_of({1, 4, 16}, dev));
  auto scale = weights({3}, 3, dev);
  const auto body = [&](const tensor<float>& x) {
    return batch_norm(conv(x, w, bias), bias.flip(0), variance, scale, bias);
  };
  const auto x = noise({1, 2, 5, 5}, 4, dev);
  const effect found = effect_of("fold scale", body, x);
  CHECK(mentions(found.with.text, {"1 fused formula\n"}));
  CHECK(mentions(found.without.text, {"2 fused formulas"}));

  scale = freeze(vector_of({1, 3e38, 1}, dev));
  const auto silence = zeros<float>({1, 2, 5, 5}, dev);
  CHECK(matches(compile(body)(silence), array_of(body(silence)), 1e-6));
}

TEST_CASE("a pad with zeros goes into the convolution after it", "[passes]") {
  ON_EACH_DEVICE(dev);
  const auto w = weights({3, 2, 3, 3}, 1, dev);
  const auto body = [&](const tensor<float>& x) {
    const tensor padded = pad(x, {2, 0}, {1, 3});
    return conv(padded, w, {.stride = 2, .padding = 1});
  };
  CHECK(effect_of("fold padding", body, noise({1, 2, 5, 6}, 2, dev)).with.passes == 1);
}

TEST_CASE("a nearest enlargement and its convolution are one deconvolution", "[passes]") {
  ON_EACH_DEVICE(dev);
  const auto w = weights({3, 2, 3, 3}, 1, dev);
  const auto body = [&](const tensor<float>& x) {
    return conv(rescale(x, {2, 3}, like::pytorch_nearest), w, same_size);
  };
  const effect found = effect_of("fold enlargement", body, noise({1, 2, 5, 6}, 2, dev));
  CHECK(found.with.passes == 1);
  CHECK(found.without.passes == 2);
}

TEST_CASE("a pixel_shuffle goes into its convolution's store", "[passes]") {
  ON_EACH_DEVICE(dev);
  const auto w = weights({12, 2, 3, 3}, 1, dev);
  const auto bias = weights({12}, 2, dev);
  const auto body = [&](const tensor<float>& x) {
    const tensor y = conv(x, w, bias, same_size);
    return relu(pixel_shuffle(y, 2));
  };
  const auto x = noise({2, 2, 5, 6}, 3, dev);
  for (const tensor<float>& input : {x, stored_in(channels_last, x)}) {
    const effect found = effect_of("fold shuffle", body, input);
    CHECK(found.with.passes == 1);
    CHECK(found.without.passes == 2);
  }
}

TEST_CASE("a permutation goes into the store", "[passes]") {
  ON_EACH_DEVICE(dev);
  const auto body = [](const tensor<float>& x) {
    const tensor heads = matmul(x, x.transpose());
    return relu(heads.permute({1, 0, 2}).reshape({4, 8}) * 2.0F);
  };
  const effect found = effect_of("hoist maps", body, noise({2, 4, 3}, 1, dev));
  CHECK(found.with.passes == 1);
  CHECK(found.without.passes == 3);
}

TEST_CASE("products that share an input are one, where launches cost", "[passes]") {
  const device& dev = test_devices().back();
  const std::array w{weights({8, 8}, 1, dev), weights({8, 8}, 2, dev), weights({8, 8}, 3, dev)};
  const auto body = [&](const tensor<float>& x) {
    const auto project = [&](const tensor<float>& by) {
      return eval(matmul(x, by.transpose()) + by.select(0, 0));
    };
    return matmul(matmul(project(w[0]), project(w[1]).transpose()), project(w[2]));
  };
  const auto x = noise({5, 8}, 4, dev);
  CHECK(compile(body).explain(x.to(dev)).passes == (dev == cpu() ? 5 : 3));
  if (dev != cpu()) CHECK(effect_of("merge products", body, x).without.passes == 5);
}

TEST_CASE("a group's channels are reduced apart, where scattered reads cost", "[passes]") {
  const device& dev = test_devices().back();
  const auto x = stored_in(channels_last, noise({2, 32, 128, 128}, 1, dev));
  const auto groups = [](const tensor<float>& all) { return all.reshape({2, 8, 4, 128, 128}); };
  const ints axes{2, 3, 4};
  const std::array<network, 4> bodies{
      [&](const tensor<float>& all) { return mean(groups(all) + 1.0F, axes, keep_dims); },
      [&](const tensor<float>& all) { return sum_square(groups(all), axes) * 0.5F; },
      [&](const tensor<float>& all) { return l2_norm(groups(all), axes); },
      [&](const tensor<float>& all) { return max(groups(all), axes); }};
  for (const network& body : bodies) {
    CHECK(compile(body).explain(x).passes == (dev == cpu() ? 1 : 2));
    if (dev != cpu()) CHECK(effect_of("split reductions", body, x).without.passes == 1);
  }
}

TEST_CASE("layouts change within the first and the last kernel", "[passes]") {
  ON_EACH_DEVICE(dev);
  const auto w = weights({8, 8, 3, 3}, 1, dev);
  const auto body = [&](const tensor<float>& x) {
    const tensor y = max_pool(relu(conv(x, w)), 2);
    return conv(y.contiguous(), w);
  };
  CHECK(effect_of("choose layouts", body, noise({1, 8, 10, 10}, 2, dev)).with.passes == 3);
}

TEST_CASE("an activation is a second result of the layer before it", "[passes]") {
  ON_EACH_DEVICE(dev);
  const auto w = weights({4, 4, 3}, 1, dev);
  const auto body = [&](const tensor<float>& x) {
    tensor y = conv(x, w, same_size);
    for (int i = 0; i < 3; ++i) y = conv(relu(y), w, same_size) + y;
    return y;
  };
  const effect found = effect_of("store together", body, noise({1, 4, 20}, 2, dev));
  CHECK(found.with.passes == 4);
  CHECK(found.without.passes == 7);
}

template <class T>
lazy<T> dense_block(const tensor<T>& x, const std::vector<tensor<T>>& layers) {
  std::vector<tensor<T>> parts{x};
  for (const tensor<T>& w : layers) parts.emplace_back(relu(conv(concat(parts, 1), w)));
  return parts.back();
}

TEST_CASE("the pieces of a dense block are written once", "[passes]") {
  ON_EACH_DEVICE(dev);
  std::vector<tensor<float>> layers;
  std::vector<tensor<half>> half_layers;
  for (std::uint32_t i = 1; i <= 4; ++i) {
    layers.push_back(weights({2, 2 * i, 1, 1}, i, dev));
    half_layers.push_back(freeze(cast<half>(layers.back())));
  }
  const auto body = [&](const tensor<float>& x) { return dense_block(x, layers); };
  const effect found = effect_of("place", body, noise({1, 2, 4, 4}, 5, dev));
  CHECK(found.with.passes == 5);  // the argument has to be copied
  CHECK(found.with.temporary_bytes == 8 * 16 * 4);

  const auto in_half = compile([&](const tensor<half>& x) { return dense_block(x, half_layers); });
  const explanation plan = in_half.explain(noise<half>({1, 2, 4, 4}, 5, dev));
  CHECK(plan.passes == 5);
  CHECK(plan.temporary_bytes == 8 * 16 * 2);
}

TEST_CASE("no rounding to half is added", "[passes]") {
  ON_EACH_DEVICE(dev);
  // Neither 2049 nor the sum of the two weights is a half.
  const auto w = freeze(make<half>({1, 1, 1, 2}, {2048, 1}, dev));
  const auto body = compile([&](const tensor<half>& x) {
    const lazy<half> sums = conv(rescale(x, {1, 2}, like::pytorch_nearest), w);
    return sums - sums.flip(3) * 0.0F - 2048.0F;
  });
  CHECK(agrees(body(ones<half>({1, 1, 1, 16}, dev)), std::vector<double>(31, 1)));
}

TEST_CASE("steps are ordered, and memory is shared, so that little is live", "[passes]") {
  const auto body = [](const tensor<float>& x) {
    lazy<float> total = x;
    for (int i = 0; i < 8; ++i) total = matmul(x * static_cast<float>(i), total * 0.125F);
    return total;
  };
  const auto x = noise({16, 16}, 1);
  const effect order = effect_of("schedule", body, x);
  CHECK(order.with.temporary_bytes == 3 * 1024);
  CHECK(order.without.temporary_bytes >= 8 * 1024);
  CHECK(effect_of("plan memory", body, x).without.temporary_bytes == 16 * 1024);
}

// As in a decoder: its norm's input is also the shortcut's, and both halve the channels.
network residual_block(int64_t channels, const conv_options& first) {
  const auto w = [](int64_t outputs, int64_t inputs, int64_t taps) {
    return freeze(noise({outputs, inputs, taps, taps}, 2) / static_cast<float>(4 * taps * inputs));
  };
  const auto scale = weights({2 * channels}, 3, cpu()), shift = weights({2 * channels}, 4, cpu());
  return [=, widen = w(2 * channels, 8, 1), narrow = w(channels, 2 * channels, 3),
          shortcut = w(channels, 2 * channels, 1), keep = w(channels, channels, 3),
          finish = w(8, channels, 1)](const tensor<float>& x) {
    const tensor<float> wide = conv(x, widen);
    const tensor<float> skip = conv(wide, shortcut, {.stride = first.stride});
    const tensor<float> y = conv(group_norm(wide, 2, scale, shift), narrow, first);
    return conv(conv(y, keep, same_size) + skip, finish);
  };
}

TEST_CASE("steps write over their inputs, where that lowers the peak", "[passes]") {
  const forcing small_functions_too(cpu(), 2);
  const int64_t channels = GENERATE(18, 32);
  for (const conv_options& first : {same_size, conv_options{.stride = 2, .padding = 1},
                                    conv_options{.padding = 3, .dilation = 3}}) {
    const effect found =
        effect_of("overwrite inputs", residual_block(channels, first), noise({1, 8, 67, 12}, 1));
    CHECK(found.with.temporary_bytes < found.without.temporary_bytes * 3 / 4);
  }
}

TEST_CASE("a large decoder's block needs little more than its input and its result", "[passes]") {
  const forcing natural(cpu(), natural_variant);
  const int64_t result_bytes = int64_t{64} * 1024 * 1024 * 4;
  const explanation plan =
      compiled_function(residual_block(64, same_size)).explain(empty<float>({1, 8, 1024, 1024}));
  CHECK(plan.temporary_bytes < result_bytes * 13 / 4);
}

}  // namespace
}  // namespace weft_test
