// Channels-last layers that have kernels of their own on the CPU, and the epilogues that
// convolutions apply in registers. Small integers keep every sum exact.
#include <reference/products.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

tensor<float> pixels_of(const ints& shape, std::uint32_t seed) {
  return stored_in(channels_last, noise(shape, seed));
}

reference::window square_window(int64_t stride, int64_t before, int64_t after, int64_t groups) {
  return {{stride, stride}, {before, before}, {after, after}, {}, {1, 1}, groups};
}

TEST_CASE("a 1x1 layer takes any depth, width and stride", "[conv][mobile]") {
  struct layer {
    int64_t inputs, outputs, side, stride;
  };
  for (const layer& each : {layer{1, 16, 1, 1}, layer{16, 96, 29, 1}, layer{40, 24, 7, 1},
                            layer{9, 3, 10, 3}, layer{700, 80, 9, 1}, layer{33, 150, 11, 2}}) {
    CAPTURE(each.inputs, each.outputs);
    const tensor<float> x = pixels_of({2, each.inputs, each.side, each.side + 1}, 1);
    const auto w = noise({each.outputs, each.inputs, 1, 1}, 2);
    const reference::array expected =
        reference::conv(array_of(x), array_of(w), square_window(each.stride, 0, 0, 1));
    CHECK(matches(conv(x, w, {.stride = each.stride}), expected));
    const tensor<float> planar = noise(ints(expected.shape), 3);
    planar.copy_from(conv(x, freeze(w), {.stride = each.stride}));
    CHECK(matches(planar, expected));
  }
}

TEST_CASE("a depthwise 3x3 layer takes any width, stride and padding", "[conv][mobile]") {
  for (const int64_t channels : {32, 43}) {
    const auto w = noise({channels, 1, 3, 3}, 2);
    for (const int64_t width : {6, 7, 8, 9, 15}) {
      const tensor<float> x = pixels_of({2, channels, 3 + width % 2, width}, 1);
      for (int64_t options = 0; options < 8; ++options) {
        const int64_t stride = 1 + options % 2, before = options / 2 % 2, after = options / 4;
        CAPTURE(channels, width, stride, before, after);
        CHECK(matches(
            conv(x, w,
                 {.stride = stride, .padding = before, .padding_end = after, .groups = channels}),
            reference::conv(array_of(x), array_of(w),
                            square_window(stride, before, after, channels))));
      }
    }
  }
}

TEST_CASE("narrow groups take any kernel and layout, and keep to themselves", "[conv][mobile]") {
  for (const int64_t width : {1, 2, 4, 8}) {
    for (const int64_t groups : {3, 37}) {
      for (const int64_t kernel : {1, 3, 4, 7}) {
        CAPTURE(width, groups, kernel);
        const int64_t stride = kernel == 4 ? 2 : 1, padding = kernel / 2;
        const ints shape{2, width * groups, 3, 13};
        reference::array x = array_of(noise(shape, 1));
        x.values[50] = inf;
        const auto w = noise({width * groups, width, kernel, kernel}, 2);
        const reference::array expected =
            reference::conv(x, array_of(w), square_window(stride, padding, padding, groups));
        const conv_options options{.stride = stride, .padding = padding, .groups = groups};
        const tensor<float> planar = make(shape, x.values);
        CHECK(matches(conv(planar, w, options), expected));
        CHECK(matches(conv(stored_in(channels_last, planar), freeze(w), options), expected));
      }
    }
  }
}

TEST_CASE("a depthwise layer's padding does not meet an infinite weight", "[conv][mobile]") {
  const tensor<float> x = pixels_of({1, 32, 1, 9}, 1);
  reference::array filters = array_of(noise({32, 1, 3, 3}, 2));
  for (int64_t tap = 0; tap < 9; ++tap) filters.values[10 * tap] = inf;
  CHECK(matches(conv(x, make({32, 1, 3, 3}, filters.values), {.padding = 1, .groups = 32}),
                reference::conv(array_of(x), filters, square_window(1, 1, 1, 32))));
}

TEST_CASE("a layer of few outputs takes any window", "[conv][mobile]") {
  const tensor<float> x = pixels_of({2, 32, 3, 270}, 1);
  for (const int64_t outputs : {1, 2, 3}) {
    CAPTURE(outputs);
    reference::array filters = array_of(noise({outputs, 32, 2, 3}, 2));
    filters.values[0] = outputs == 2 ? inf : 1;
    const reference::window how{{1, 4 - outputs}, {3, 5}, {1, 2}, {}, {outputs, outputs}};
    CHECK(matches(conv(x, make(ints(filters.shape), filters.values),
                       {.stride = {1, 4 - outputs},
                        .padding = {3, 5},
                        .padding_end = {1, 2},
                        .dilation = outputs}),
                  reference::conv(array_of(x), filters, how)));
  }
}

TEST_CASE("frozen weights serve a 1x1 layer and a product in turn", "[conv][mobile]") {
  const tensor<float> x = pixels_of({1, 1100, 4, 5}, 1);
  const reference::array filters = array_of(noise({40, 1100, 1, 1}, 2));
  const auto w = freeze(noise({40, 1100, 1, 1}, 2));
  const reference::array expected =
      reference::conv(array_of(x), filters, square_window(1, 0, 0, 1));
  CHECK(matches(conv(x, w), expected));
  const tensor<float> rows =
      matmul(x.permute(channels_last).reshape({20, 1100}), w.reshape({40, 1100}).transpose());
  CHECK(matches(rows.reshape({1, 4, 5, 40}).permute({0, 3, 1, 2}), expected));
  CHECK(matches(w, filters));
}

TEST_CASE("workers share the outputs of a 3x3 layer on a small plane", "[conv][mobile]") {
  const tensor<float> x = pixels_of({1, 64, 7, 10}, 1);
  const auto w = freeze(random_uniform<float>({270, 64, 3, 3}, -1, 1, 2));
  CHECK(matches(conv(x, w, {.padding = 1}),
                reference::conv(array_of(x), array_of(w), square_window(1, 1, 1, 1)), 1e-5));
}

TEST_CASE("a fused epilogue gives what it would by itself", "[conv][mobile]") {
  const tensor<float> x = pixels_of({1, 48, 5, 7}, 1);
  x.mutable_data()[100] = std::numeric_limits<float>::quiet_NaN();
  const tensor<float> skip = pixels_of(x.shape(), 2);
  const tensor<float> each = noise({48, 1, 1}, 3) / 7;
  const tensor<float> one = make({}, {2.5});
  const float not_a_number = std::numeric_limits<float>::quiet_NaN();
  using value = lazy<float>;
  const auto epilogues = [&](const value& y) {
    const value biased = y + each;
    return std::vector<value>{
        clamp(y + each, 0.0F, 6.0F),
        clamp(biased, 4.0F, -4.0F),
        clamp(biased, not_a_number, 6.0F),
        minimum(value(maximum(biased, 0.0F)), one),
        relu(value(skip + biased)),
        leaky_relu(y * each + each, 0.1F) * 0.3F + skip,
        value(biased / 3.0F) + skip,
        value(3.0F / biased),
        minimum(biased, skip),
        biased * value(relu(biased)),
        leaky_relu(value(leaky_relu(biased * each + each, 0.1F) * 0.3F + skip) + each, 0.1F) *
                0.3F +
            skip};
  };
  for (const ints& filters : {ints{48, 48, 1, 1}, ints{48, 1, 3, 3}, ints{48, 48, 1, 3}}) {
    const auto w = noise(filters, 4);
    const auto layer = [&] {
      return conv(x, w, {.padding = {filters[2] / 2, filters[3] / 2}, .groups = 48 / filters[1]});
    };
    const tensor<float> sums = layer();
    const std::vector<value> apart = epilogues(sums);
    for (std::size_t i = 0; i < apart.size(); ++i) {
      CAPTURE(filters[1], filters[3], i);
      const value fused = epilogues(layer())[i];
      CHECK(matches(fused, array_of(apart[i])));
    }
    const auto with_steps_kept = compile([&](const tensor<float>& residual) {
      const value biased = layer() + each;
      const value joined = biased + residual;
      return std::tuple{biased, joined, value(leaky_relu(joined, 0.1F))};
    });
    const auto [biased, joined, activated] = with_steps_kept(skip);
    CHECK(matches(biased, array_of(sums + each)));
    CHECK(matches(joined, array_of(biased + skip)));
    CHECK(matches(activated, array_of(leaky_relu(joined, 0.1F))));
    const tensor<float> total = pixels_of(x.shape(), 2);
    total.copy_from(total + layer());
    CHECK(matches(total, array_of(skip) + array_of(sums)));
  }
}

}  // namespace
}  // namespace weft_test
