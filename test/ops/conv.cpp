// conv, and the batch_norm that follows it.
#include <reference/products.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

TEST_CASE("conv slides its weights without flipping them", "[conv]") {
  ON_EACH_DEVICE(dev);
  const auto x = make({1, 1, 4}, {1, 2, 3, 4}, dev);
  const auto w = make({1, 1, 2}, {1, 10}, dev);
  CHECK(agrees(conv(x, w), {21, 32, 43}));
  CHECK(agrees(conv(x, w, {.stride = 2, .padding = 1}), {10, 32, 4}));
  CHECK(agrees(conv(x, w, {.padding = 0, .padding_end = 1, .dilation = 2}), {31, 42, 3}));
  CHECK(agrees(conv(x, w, vector_of({0.5}, dev)), {21.5, 32.5, 43.5}));
}

TEST_CASE("a network's 3x3 layer is accurate in either layout", "[conv]") {
  ON_EACH_DEVICE(dev);
  const auto x = random_uniform<float>({1, 64, 37, 41}, -1, 1, 1, dev);
  const auto w = freeze(random_uniform<float>({48, 64, 3, 3}, -1, 1, 2, dev));
  const reference::array expected =
      reference::conv(array_of(x), array_of(w), {{1, 1}, {1, 1}, {1, 1}, {}, {1, 1}});
  CHECK(matches(conv(x, w, {.padding = 1}), expected, 1e-5));
  CHECK(matches(conv(stored_in(channels_last, x), w, {.padding = 1}), expected, 1e-5));
}

TEST_CASE("padding does not meet an infinite weight, but the user's zeros do", "[conv][field]") {
  ON_EACH_DEVICE(dev);
  const auto w = make({1, 1, 3}, {inf, 1, 0}, dev);
  CHECK(agrees(conv(make({1, 1, 5}, {1, 0, 3, 4, inf}, dev), w, {.padding = 1}),
               {1, inf, nan, nan, inf}));

  const auto x = noise({1, 20, 14, 14}, 1, dev);
  reference::array filters = array_of(noise({20, 20, 3, 3}, 2));
  filters.values[0] = filters.values[filters.size() - 1] = inf;
  CHECK(matches(conv(x, freeze(make({20, 20, 3, 3}, filters.values, dev)), {.padding = 1}),
                reference::conv(array_of(x), filters, {{1, 1}, {1, 1}, {1, 1}, {}, {1, 1}})));
}

TEST_CASE("conv takes padding, dilation and strides up to their limit", "[conv][field]") {
  ON_EACH_DEVICE(dev);
  const auto x = noise({1, 1, 8, 8, 8}, 1, dev);
  const auto w = ramp({1, 1, 3, 3, 3}, dev);
  for (const int64_t far : {1'000'000, INT32_MAX}) {
    CAPTURE(far);
    CHECK(matches(conv(x, w, {.padding = far, .dilation = far}), array_of(x) * 13));
    const reference::dims each{far, far, far};
    CHECK(matches(conv(x, w, {.stride = far, .padding = far}),
                  reference::conv(array_of(x), array_of(w), {each, each, each, {}, {1, 1, 1}})));
  }
}

TEST_CASE("a long depthwise layer has no seams", "[conv][deconv][long]") {
  const auto x = noise({1, 2, 70'000}, 1);
  const auto w = noise({2, 1, 5}, 2);
  CHECK(matches(conv(x, w, {.padding = 3, .dilation = 2, .groups = 2}),
                reference::conv(array_of(x), array_of(w), {{1}, {3}, {3}, {}, {2}, 2})));
  CHECK(matches(deconv(x, w, {.stride = 3, .padding = 1, .groups = 2}),
                reference::deconv(array_of(x), array_of(w), {{3}, {1}, {1}, {0}, {1}, 2}, false)));
}

TEST_CASE("conv checks its shapes and options", "[conv][messages]") {
  const auto x = ramp({1, 6, 2, 2});
  CHECK_FAILS(conv(x, ramp({4, 3, 2, 2})), "shape_error: conv", "6 channels", "take 3");
  CHECK_FAILS(conv(x, ramp({3, 3, 2, 2}), {.groups = 2}), "shape_error: conv", "groups");
  CHECK_FAILS(conv(x, ramp({4, 6, 3, 3}), {.stride = 2}), "shape_error: conv");
  CHECK_FAILS(conv(x, ramp({4, 6, 1, 1}), {.padding = -1}), "shape_error: conv", "padding");
}

TEST_CASE("batch_norm works along axis 1", "[batch_norm][messages]") {
  ON_EACH_DEVICE(dev);
  const auto x = make({1, 2, 2}, {1, 3, 10, 20}, dev);
  const auto centre = vector_of({1, 10}, dev);
  const auto variance = vector_of({3, 0}, dev);
  const auto scale = vector_of({4, -1}, dev);
  const auto shift = vector_of({0.5, 0}, dev);
  CHECK(agrees(batch_norm(x, centre, variance, scale, shift, 1), {0.5, 4.5, 0, -10}, 1e-6));
  CHECK(agrees(batch_norm(x, centre, variance, scale, shift),
               {0.5, 0.5 + 8 / std::sqrt(3.00001), 0, -10 / std::sqrt(1e-5)}, 1e-6));
  CHECK_FAILS(batch_norm(x, centre, ramp({3}, dev), scale, shift), "shape_error: batch_norm",
              "[3]");
}

}  // namespace
}  // namespace weft_test
