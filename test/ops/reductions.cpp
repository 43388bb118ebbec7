// The reductions.
#include <reference/reductions.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

static_assert(holds<decltype(sum(tensor<half>())), float>);
static_assert(holds<decltype(l2_norm(tensor<half>())), float>);
static_assert(holds<decltype(max(tensor<half>())), half>);
static_assert(holds<decltype(mean(tensor<double>())), double>);
static_assert(holds<decltype(sum(tensor<bool>())), int64_t>);
static_assert(holds<decltype(prod(tensor<uint8_t>())), int64_t>);
static_assert(holds<decltype(mean(tensor<int64_t>())), float>);
static_assert(holds<decltype(min(tensor<int8_t>())), int8_t>);
static_assert(holds<decltype(argmax(tensor<half>(), 0)), int64_t>);

TEST_CASE("each reduction combines as its name says", "[reduce]") {
  ON_EACH_DEVICE(dev);
  const auto x = make({2, 2}, {3, -4, 12, 5}, dev);
  CHECK(agrees(sum(x, 1), {-1, 17}));
  CHECK(agrees(sum_square(x, 1), {25, 169}));
  CHECK(agrees(mean(x, 1), {-0.5, 8.5}));
  CHECK(agrees(prod(x, 1), {-12, 60}));
  CHECK(agrees(min(x, 1), {-4, 5}));
  CHECK(agrees(max(x, 1), {3, 12}));
  CHECK(agrees(l2_norm(x, 1), {5, 13}, 1e-6));
}

TEST_CASE("reductions take any set of axes", "[reduce]") {
  ON_EACH_DEVICE(dev);
  const auto x = noise({3, 4, 5}, 1, dev);
  for (const reference::dims& axes :
       std::vector<reference::dims>{{}, {0}, {1}, {2, 0}, {0, 1, 2}}) {
    INFO(ints(axes));
    CHECK(matches(sum_square(x, axes), reduce(array_of(x), axes, false, reference::sum_square)));
    CHECK(matches(sum(x, axes, keep_dims), reduce(array_of(x), axes, true, reference::sum)));
  }
  CHECK(sum(x).rank() == 0);
  CHECK(sum(x, {}).shape() == x.shape());
  CHECK(sum(x, {-1, 0}).shape() == ints{4});
  CHECK(sum(make({}, {7}, dev)).item() == 7);
}

TEST_CASE("many short lines are each reduced", "[reduce]") {
  ON_EACH_DEVICE(dev);
  for (const int length : {2, 3, 4, 5}) {
    for (const int lines : {8, 35, 2051}) {
      const auto x = noise({lines, length}, 1, dev);
      INFO(x.shape());
      CHECK(matches(sum_square(x, 1), reduce(array_of(x), {1}, false, reference::sum_square)));
      const auto last = x.select(1, length - 1);
      last.assign(-7);
      CHECK(values_of(min(x, 1)) == values_of(last));
    }
  }
}

TEST_CASE("integers are widened before they are summed or squared", "[reduce]") {
  ON_EACH_DEVICE(dev);
  CHECK(sum(ramp({1000}, dev) > 0).item() == 999);
  CHECK(sum_square(full<int32_t>({3}, 1'000'000'001, dev)).item() == 3'000'000'006'000'000'003);
  CHECK(mean(vector_of<uint8_t>({255, 254}, dev)).item() == 254.5);
  CHECK(max(vector_of<int8_t>({-7, -128}, dev)).item() == -7);
}

TEST_CASE("half does not overflow inside a norm", "[reduce][field]") {
  ON_EACH_DEVICE(dev);
  CHECK(agrees(l2_norm(vector_of<half>({300, 400}, dev)), {500}, 1e-6));
}

TEST_CASE("a long sum does not stall", "[reduce][field][long]") {
  ON_EACH_DEVICE(dev);
  const auto x = ones<float>({1'000'001}, dev);
  x.select(0, 0).assign(4096);
  // A running sum loses the whole million; a blocked one, at most the ones in the first block.
  CHECK(within(values_of(sum_square(x)), {17'777'216}, {128}));

  const auto tenths = full<float>({1'000'000, 3}, 0.1F, dev);
  CHECK(agrees(sum(tenths, 0), {1e5, 1e5, 1e5}, 4e-6));
}

TEST_CASE("partial results combine, around every threshold", "[reduce][field]") {
  ON_EACH_DEVICE(dev);
  const auto x = ones<float>({(1 << 19) + 1}, dev);
  CHECK(agrees(l2_norm(x.slice(0, 0, 40'000)), {200}, 1e-6));
  for (int edge = 2; edge < x.size(); edge *= 2) {
    for (const int length : {edge - 1, edge, edge + 1}) {
      CHECK(sum_square(x.slice(0, 0, length)).item() == static_cast<float>(length));
    }
  }
}

TEST_CASE("extremes pass NaN on, and their indices are the first", "[reduce]") {
  ON_EACH_DEVICE(dev);
  const auto x = make({3, 4}, {1, 7, 7, 1, 2, nan, inf, nan, -inf, -inf, -inf, -inf}, dev);
  CHECK(agrees(max(x, 1), {7, nan, -inf}));
  CHECK(agrees(min(x, 1), {1, nan, -inf}));
  CHECK(agrees(argmax(x, 1), {1, 1, 0}));
  CHECK(agrees(argmin(x, -1), {0, 1, 0}));
}

TEST_CASE("reductions over no elements give their identity, or are refused", "[reduce][messages]") {
  ON_EACH_DEVICE(dev);
  const auto x = ramp({2, 0}, dev);
  CHECK(agrees(sum(x, 1), {0, 0}));
  CHECK(agrees(l2_norm(x, 1), {0, 0}));
  CHECK(agrees(prod(x, 1), {1, 1}));
  CHECK(agrees(mean(x, 1), {nan, nan}));
  CHECK(matches(max(x, 0), {{0}, {}}));
  CHECK_FAILS(max(x), "shape_error: max", "[2, 0]");
  CHECK_FAILS(min(x, 1), "shape_error: min", "[2, 0]");
  CHECK_FAILS(argmax(x, 1), "shape_error: argmax", "[2, 0]");
}

TEST_CASE("reductions check their axes", "[reduce][messages]") {
  const auto x = ramp({2, 3});
  CHECK_FAILS(sum(x, {1, -1}), "shape_error: sum: axes [1, -1] repeat an axis");
  CHECK_FAILS(mean(x, 2), "shape_error: mean: axis 2 is out of range for shape [2, 3]");
  CHECK_FAILS(argmin(x, -3), "shape_error: argmin: axis -3");
}

}  // namespace
}  // namespace weft_test
