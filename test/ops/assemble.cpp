// concat, pad and pixel_shuffle.
#include <reference/filters.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

TEST_CASE("concat joins tensors and expressions", "[concat]") {
  ON_EACH_DEVICE(dev);
  const auto a = ramp({2, 2}, dev);
  const auto b = make({2, 1}, {8, 9}, dev);
  CHECK(matches(concat({a, b * 2.0F, ramp({2, 0}, dev)}, -1), {{2, 3}, {0, 1, 16, 2, 3, 18}}));
  CHECK(matches(concat(std::vector{a, b.transpose()}, 0), {{3, 2}, {0, 1, 2, 3, 8, 9}}));
  CHECK(
      agrees(concat({concat({b, b}, 1), matmul(a, a)}, 0) * 2.0F, {16, 16, 18, 18, 4, 6, 12, 22}));
}

TEST_CASE("concat checks its parts", "[concat][messages]") {
  const auto a = ramp({2, 2});
  CHECK_FAILS(concat({a, ramp({3, 1})}, 1), "shape_error: concat", "[3, 1]");
  CHECK_FAILS(concat({a, ramp({2})}, 0), "shape_error: concat", "[2]");
  CHECK_FAILS(concat({a, a}, 2), "shape_error: concat: axis 2");
  CHECK_FAILS(concat(std::vector<tensor<float>>(), 0), "error: concat");
}

TEST_CASE("pad extends the trailing axes", "[pad]") {
  ON_EACH_DEVICE(dev);
  const auto x = make({1, 3}, {1, 2, 3}, dev);
  CHECK(matches(pad(x, 2, 1), {{1, 6}, {0, 0, 1, 2, 3, 0}}));
  CHECK(agrees(pad(x, {0, 1}, {1, 0}, border::constant, 7), {7, 1, 2, 3, 7, 7, 7, 7}));
  CHECK(agrees(pad(x, 2, 1, border::replicate), {1, 1, 1, 2, 3, 3}));
  CHECK(agrees(pad(x, 2, 1, border::reflect), {3, 2, 1, 2, 3, 2}));
  CHECK(agrees(pad(vector_of({inf, nan}, dev), 1, 1), {0, inf, nan, 0}));
}

TEST_CASE("pad checks its amounts", "[pad][messages]") {
  const auto x = ramp({2, 3});
  CHECK_FAILS(pad(x, -1, 0), "shape_error: pad", "-1");
  CHECK_FAILS(pad(x, {1, 1, 1}, {1, 1, 1}), "shape_error: pad");
  CHECK_FAILS(pad(x, INT64_MAX, INT64_MAX), "shape_error: pad");
  CHECK_FAILS(pad(x, 1, 1, border::exclude), "error: pad", "exclude");
  CHECK_FAILS(pad(ramp({0}), 1, 1, border::replicate), "shape_error: pad");
}

TEST_CASE("pixel_shuffle moves channels into space", "[pixel_shuffle][messages]") {
  ON_EACH_DEVICE(dev);
  CHECK(
      matches(pixel_shuffle(ramp({1, 4, 1, 2}, dev), 2), {{1, 1, 2, 4}, {0, 2, 1, 3, 4, 6, 5, 7}}));
  const auto x = stored_in(channels_last, ramp({2, 18, 3, 5}, dev));
  CHECK(matches(pixel_shuffle(x, 3), reference::pixel_shuffle(array_of(x), 3)));
  CHECK_FAILS(pixel_shuffle(x, 2), "shape_error: pixel_shuffle", "[2, 18, 3, 5]");
  CHECK_FAILS(pixel_shuffle(x, 0), "shape_error: pixel_shuffle");
  CHECK_FAILS(pixel_shuffle(ramp({4, 4}), 2), "shape_error: pixel_shuffle", "[4, 4]");
}

}  // namespace
}  // namespace weft_test
