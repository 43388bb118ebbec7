// topk.
#include <support/arrays.hpp>

namespace weft_test {
namespace {

TEST_CASE("topk lists the largest first, NaN above all, and ties in order", "[topk]") {
  ON_EACH_DEVICE(dev);
  const auto x = make({2, 4}, {1, 5, 3, 5, -inf, nan, inf, -inf}, dev);
  const auto top = topk(x, 3, -1);
  static_assert(std::is_same_v<decltype(top.values), tensor<float>>);
  static_assert(std::is_same_v<decltype(top.indices), tensor<int64_t>>);
  CHECK(matches(top.values, {{2, 3}, {5, 5, 3, nan, inf, -inf}}));
  CHECK(matches(top.indices, {{2, 3}, {1, 3, 2, 1, 2, 0}}));
  CHECK(matches(topk(x * -1.0F, 1, 0).indices, {{1, 4}, {1, 1, 0, 1}}));
}

TEST_CASE("topk checks k and its axis", "[topk][messages]") {
  const auto x = ramp({2, 4});
  CHECK_FAILS(topk(x, 5, 1), "shape_error: topk", "5");
  CHECK_FAILS(topk(x, -1, 1), "shape_error: topk", "-1");
  CHECK_FAILS(topk(x, 1, 2), "shape_error: topk: axis 2");
}

}  // namespace
}  // namespace weft_test
