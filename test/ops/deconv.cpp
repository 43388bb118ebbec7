// deconv.
#include <reference/products.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

static_assert(holds<decltype(deconv(tensor<half>(), tensor<float>(), tensor<double>())), half>);

TEST_CASE("deconv places each tap as the design says", "[deconv][field]") {
  ON_EACH_DEVICE(dev);
  const auto x = make({1, 1, 2}, {1, 2}, dev);
  const auto w = make({1, 1, 3}, {1, 10, 100}, dev);
  CHECK(agrees(conv_transpose(x, w), {1, 12, 120, 200}));
  CHECK(agrees(deconv(x, w, tensor<float>()), {1, 12, 120, 200}));
  CHECK(agrees(deconv(x, w, {.stride = 2, .dilation = 3}), {1, 0, 2, 10, 0, 20, 100, 0, 200}));
  CHECK(agrees(deconv(x, w, {.stride = 2, .padding = 1, .output_padding = 1}), {10, 102, 20, 200}));
  CHECK(agrees(deconv(x, w, {.stride = 2, .padding = 0, .padding_end = 1}), {1, 10, 102, 20}));
}

TEST_CASE("groups are blocks of channels", "[deconv][field]") {
  ON_EACH_DEVICE(dev);
  const auto x = make({1, 2, 1}, {1, 2}, dev);
  const auto w = make({2, 2, 1}, {1, 10, 100, 1000}, dev);
  CHECK(matches(deconv(x, w, {.groups = 2}), {{1, 4, 1}, {1, 10, 200, 2000}}));
  CHECK(agrees(deconv(x, w.reshape({4, 1, 1}), {.groups = 2, .weight_order = weight_order::out_in}),
               {1, 10, 200, 2000}));
}

TEST_CASE("outputs that no tap reaches get the bias and the epilogue", "[deconv][field]") {
  ON_EACH_DEVICE(dev);
  const auto y = deconv(make({1, 1, 2}, {1, 2}, dev), make({1, 1, 1}, {3}, dev),
                        vector_of({-1}, dev), {.stride = 2, .output_padding = 1});
  auto result = full<float>({1, 1, 4}, NAN, dev);
  result.assign(y);
  CHECK(agrees(result, {2, -1, 5, -1}));
  result.assign(NAN);
  result.assign(relu(y));
  CHECK(agrees(result, {2, 0, 5, 0}));
}

TEST_CASE("deconv takes an option for each of three axes", "[deconv]") {
  ON_EACH_DEVICE(dev);
  const auto x = noise({2, 6, 3, 4, 5}, 1, dev);
  const auto w = noise({6, 5, 2, 3, 4}, 2, dev);
  const reference::window how{{1, 2, 3}, {0, 1, 2}, {1, 0, 3}, {0, 1, 2}, {2, 1, 2}, 2};
  CHECK(matches(deconv(x, w,
                       {.stride = {1, 2, 3},
                        .padding = {0, 1, 2},
                        .padding_end = {1, 0, 3},
                        .output_padding = {0, 1, 2},
                        .dilation = {2, 1, 2},
                        .groups = 2}),
                reference::deconv(array_of(x), array_of(w), how, false)));
}

TEST_CASE("infinity meets no zero that deconv inserts", "[deconv][field]") {
  ON_EACH_DEVICE(dev);
  const auto x = make({1, 1, 2}, {1, inf}, dev);
  const auto w = make({1, 1, 3}, {1, 10, 100}, dev);
  CHECK(agrees(deconv(x, w, {.stride = 2}), {1, 10, inf, inf, inf}));
  CHECK(agrees(deconv(w, x, {.stride = 1}), {1, inf, inf, inf}));
  CHECK(agrees(deconv(w, x, {.stride = 3, .output_padding = 2}),
               {1, inf, 0, 10, inf, 0, 100, inf, 0, 0}));
}

TEST_CASE("deconv takes its options up to their limit", "[deconv][field]") {
  ON_EACH_DEVICE(dev);
  constexpr int64_t far = INT32_MAX;
  const auto x = make({1, 1, 2}, {1, 2}, dev);
  const auto w = make({1, 1, 2}, {10, 100}, dev);
  CHECK(agrees(deconv(x, w, {.stride = far, .padding = far - 1, .dilation = far}), {0, 120, 0}));
  CHECK(agrees(deconv(x, w, {.stride = far, .padding = far, .padding_end = 0}), {20, 200}));
  CHECK(agrees(deconv(x, w, {.padding = 0, .padding_end = far, .dilation = far}), {10, 20}));
  CHECK(agrees(deconv(x, w, {.padding = far, .padding_end = 0, .output_padding = far}), {0, 0, 0}));
  CHECK(agrees(deconv(x.slice(2, 0, 1), w, {.padding = far, .padding_end = 0, .dilation = far}),
               {100}));
}

TEST_CASE("weights and bias may have other floating types", "[deconv]") {
  ON_EACH_DEVICE(dev);
  const auto x = make<half>({1, 1, 1}, {1024}, dev);
  const auto w = make({1, 1, 1}, {1 + 0x1p-12}, dev);
  CHECK(agrees(deconv(x, w, vector_of<double>({-1024}, dev)), {0.25}));
  CHECK(agrees(deconv(w, make<double>({1, 1, 1}, {4096}, dev)), {4097}));
  CHECK(agrees(deconv(make<double>({1, 1, 1}, {0.1}, dev), x), {102.4}));
}

TEST_CASE("deconv checks its shapes and options", "[deconv][messages]") {
  const auto x = ramp({1, 6, 8, 8});
  const auto w = ramp({6, 3, 2, 2});
  CHECK_FAILS(deconv(x, ramp({4, 3, 2, 2})),
              "shape_error: deconv: input [1, 6, 8, 8] has 6 channels, but weights [4, 3, 2, 2] "
              "(in_out order) take 4");
  CHECK_FAILS(deconv(x, w, {.weight_order = weight_order::out_in}), "(out_in order) take 3");
  CHECK_FAILS(deconv(ramp({1, 6}), ramp({6, 3})), "shape_error: deconv", "[1, 6]");
  CHECK_FAILS(deconv(x, ramp({6, 3, 2})), "shape_error: deconv", "[6, 3, 2]");
  CHECK_FAILS(deconv(x, ramp({6, 3, 0, 2})), "shape_error: deconv", "[6, 3, 0, 2]");
  CHECK_FAILS(deconv(x, w, ramp({6})), "shape_error: deconv", "bias", "[6]");
  CHECK_FAILS(deconv(x, w, {.stride = 0}), "shape_error: deconv", "stride");
  CHECK_FAILS(deconv(x, w, {.stride = {1, 1, 1}}), "shape_error: deconv", "stride");
  CHECK_FAILS(deconv(x, w, {.stride = INT64_MAX}), "shape_error: deconv");
  CHECK_FAILS(deconv(x, w, {.padding = -1}), "shape_error: deconv", "padding");
  CHECK_FAILS(deconv(x, w, {.padding_end = -1}), "shape_error: deconv", "padding_end");
  CHECK_FAILS(deconv(x, w, {.padding = 4, .padding_end = 5}), "shape_error: deconv");
  CHECK_FAILS(deconv(x, w, {.output_padding = -1}), "shape_error: deconv", "output_padding");
  CHECK_FAILS(deconv(x, w, {.dilation = 0}), "shape_error: deconv", "dilation");
  CHECK_FAILS(deconv(x, w, {.groups = 0}), "shape_error: deconv", "groups");
  CHECK_FAILS(deconv(ramp({0, 0, 1}), ramp({0, 4, 1}), {.groups = INT64_MAX}),
              "groups are too many");
  CHECK_FAILS(
      deconv(ramp({1}).broadcast_to({1, 1, 1LL << 40}), ramp({1, 1, 1}), {.stride = 1 << 30}),
      "shape_error: deconv: the output's size overflows");
  CHECK_FAILS(deconv(x, w, {.groups = 4}), "shape_error: deconv", "groups");
}

}  // namespace
}  // namespace weft_test
