// l2_normalize and softmax.
#include <reference/reductions.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

static_assert(holds<decltype(l2_normalize(tensor<half>(), 0)), half>);
static_assert(holds<decltype(l2_normalize(tensor<uint8_t>(), 0)), float>);

TEST_CASE("epsilon is a floor under the sum of squares", "[l2_normalize][field]") {
  ON_EACH_DEVICE(dev);
  CHECK(agrees(l2_normalize(vector_of({3e-7, 4e-7}, dev), 0), {0.3, 0.4}, 1e-6));
  CHECK(agrees(l2_normalize(vector_of({3, 4}, dev), 0, 100), {0.3, 0.4}, 1e-6));
  CHECK(agrees(l2_normalize(vector_of({3, 4}, dev), 0, 24), {0.6, 0.8}, 1e-6));
  CHECK(agrees(l2_normalize(vector_of({3, nan}, dev), 0), {nan, nan}));
}

TEST_CASE("half is normalised without overflow or 0 / 0", "[l2_normalize][field]") {
  ON_EACH_DEVICE(dev);
  CHECK(agrees(l2_normalize(vector_of<half>({300, 400}, dev), 0), {0.6, 0.8}, 0x1p-12));
  CHECK(agrees(l2_normalize(vector_of<half>({0, 0}, dev), 0), {0, 0}));
}

TEST_CASE("l2_normalize takes any axes and layout", "[l2_normalize]") {
  ON_EACH_DEVICE(dev);
  const auto x = noise({2, 19, 3, 7}, 1, dev);
  const reference::array by_channel = reference::l2_normalize(array_of(x), {1}, 1e-12);
  CHECK(matches(l2_normalize(x, 1), by_channel, 1e-6));
  CHECK(matches(l2_normalize(stored_in(channels_last, x), 1), by_channel, 1e-6));
  CHECK(
      matches(l2_normalize(x, {0, -1}), reference::l2_normalize(array_of(x), {0, 3}, 1e-12), 1e-6));
  CHECK_FAILS(l2_normalize(x, 1, -1), "error: l2_normalize: got epsilon -1");
  CHECK_FAILS(l2_normalize(x, 4), "shape_error: l2_normalize: axis 4");
}

TEST_CASE("softmax survives large and masked values", "[softmax]") {
  ON_EACH_DEVICE(dev);
  const auto x = make({4, 3}, {1e4, 1e4, 0, -1e4, -inf, -1e4, -inf, -inf, 5, 0, nan, 0}, dev);
  const std::vector<double> expected{0.5, 0.5, 0, 0.5, 0, 0.5, 0, 0, 1, nan, nan, nan};
  CHECK(agrees(softmax(x, 1), expected, 1e-6));
  CHECK(agrees(softmax(x.transpose().contiguous(), 0).transpose(), expected, 1e-6));
  CHECK_FAILS(softmax(x, 2), "shape_error: softmax: axis 2");
}

TEST_CASE("softmax keeps subnormal results", "[softmax]") {
  ON_EACH_DEVICE(dev);
  CHECK(within(values_of(softmax(vector_of({0, -95}, dev), 0)), {1, std::exp(-95)}, {0, 1e-44}));
}

TEST_CASE("a NaN, a peak or a mask anywhere in a long line reaches its softmax", "[softmax]") {
  ON_EACH_DEVICE(dev);
  constexpr int length = 131;
  for (const double odd_one : {nan, 1e4, -inf}) {
    CAPTURE(odd_one);
    const double others = std::isnan(odd_one) ? nan : odd_one > 0 ? 0 : 1.0 / (length - 1);
    std::vector<double> values(std::size_t{length} * length, 0);
    std::vector<double> expected(values.size(), others);
    for (std::size_t at = 0; at < values.size(); at += length + 1) {
      values[at] = odd_one;
      expected[at] = std::isnan(odd_one) ? nan : odd_one > 0 ? 1 : 0;
    }
    const auto x = make({length, length}, values, dev);
    CHECK(agrees(softmax(x, 0), expected, 1e-6));
    CHECK(agrees(softmax(x, 1), expected, 1e-6));
  }
}

}  // namespace
}  // namespace weft_test
