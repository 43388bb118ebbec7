// The view calls, on tensors and on expressions.
#include <support/arrays.hpp>

namespace weft_test {
namespace {

// `x` is the ramp 0..5 as [2, 3].
template <class Viewable>
void check_views(const Viewable& x) {
  CHECK(matches(x.reshape({-1, 2}), {{3, 2}, {0, 1, 2, 3, 4, 5}}));
  CHECK(matches(x.transpose(), {{3, 2}, {0, 3, 1, 4, 2, 5}}));
  CHECK(matches(x.transpose().reshape({6}), {{6}, {0, 3, 1, 4, 2, 5}}));
  CHECK(matches(x.unsqueeze(0).permute({-1, 0, 1}), {{3, 1, 2}, {0, 3, 1, 4, 2, 5}}));
  CHECK(matches(x.slice(-1, 0, 3, 2), {{2, 2}, {0, 2, 3, 5}}));
  CHECK(matches(x.select(1, -1), {{2}, {2, 5}}));
  CHECK(matches(x.unsqueeze(-1).flip(0).squeeze(2), {{2, 3}, {3, 4, 5, 0, 1, 2}}));
  CHECK(matches(x.slice(1, 1, 2).broadcast_to({1, 2, 2}), {{1, 2, 2}, {1, 1, 4, 4}}));
  CHECK(matches(x.select(0, 1).broadcast_to({2, 3}).reshape({6}), {{6}, {3, 4, 5, 3, 4, 5}}));
  CHECK(x.select(0, 1).select(0, 1).item() == 4);
}

TEST_CASE("tensors and expressions have the same views", "[views]") {
  ON_EACH_DEVICE(dev);
  check_views(ramp({2, 3}, dev));
  check_views(ramp({2, 3}, dev) * 1.0F);
  check_views(lazy<float>(stored_in({1, 0}, ramp({2, 3}, dev)) * 1.0F));
}

TEST_CASE("slice follows Python's rules", "[views]") {
  const auto x = ramp({5});
  CHECK(agrees(x.slice(0, -2, 99), {3, 4}));
  CHECK(agrees(x.slice(0, -99, -3), {0, 1}));
  CHECK(agrees(x.slice(0, 3, 1), {}));
  CHECK(agrees(x.slice(0, 5, 9), {}));
  CHECK(agrees(x.slice(0, 3, 0, -1), {3, 2, 1}));
  CHECK(agrees(x.slice(0, 99, -99, -2), {4, 2, 0}));
  CHECK(agrees(x.slice(0, 4, -1, -1), {}));
  CHECK(agrees(x.slice(0, INT64_MIN, INT64_MAX, INT64_MAX), {0}));
  CHECK(agrees(x.slice(0, INT64_MAX, INT64_MIN, INT64_MIN), {4}));
}

TEST_CASE("views share memory", "[views]") {
  ON_EACH_DEVICE(dev);
  const auto x = zeros<float>({2, 4}, dev);
  x.transpose().flip(0).slice(0, 0, 4, 2).assign(ramp({2, 2}, dev));
  CHECK(agrees(x, {0, 2, 0, 0, 0, 3, 0, 1}));
  x.slice(1, 0, 4, 2).reshape({4}).assign(vector_of({6, 7, 8, 9}, dev));
  CHECK(agrees(x, {6, 2, 7, 0, 8, 3, 9, 1}));
}

TEST_CASE("a broadcast and a reshape that had to copy are read-only", "[views][messages]") {
  ON_EACH_DEVICE(dev);
  const auto x = ramp({2, 3}, dev);
  CHECK_FAILS(x.broadcast_to({2, 2, 3}).assign(0), "error: assign", "read-only");
  CHECK_FAILS(x.transpose().reshape({6}).assign(0), "error: assign", "read-only", "reshape");
  CHECK(agrees(x, {0, 1, 2, 3, 4, 5}));
}

TEST_CASE("the view calls check their arguments", "[views][messages]") {
  const auto x = ramp({2, 3});
  CHECK_FAILS(x.reshape({4}), "shape_error: reshape: [2, 3] has 6 elements", "[4]");
  CHECK_FAILS(x.reshape({-1, 4}), "shape_error: reshape: [2, 3] has 6 elements", "[-1, 4]");
  CHECK_FAILS(x.reshape({-1, -1}), "shape_error: reshape", "more than one -1");
  CHECK_FAILS(x.reshape({-2, -3}), "shape_error: reshape", "negative extent");
  CHECK_FAILS(ramp({0}).reshape({0, -1}), "shape_error: reshape", "ambiguous");
  CHECK_FAILS(x.permute({0}), "shape_error: permute: shape [2, 3] needs 2 axes, but got [0]");
  CHECK_FAILS(x.permute({1, -1}), "shape_error: permute: axes [1, -1] repeat an axis");
  CHECK_FAILS(ramp({2}).transpose(), "shape_error: transpose: got shape [2]", "at least 2 axes");
  CHECK_FAILS(x.slice(0, 0, 1, 0), "shape_error: slice: the step is 0");
  CHECK_FAILS(x.flip(2), "shape_error: flip: axis 2 is out of range for shape [2, 3]");
  CHECK_FAILS(x.select(1, -4), "shape_error: select: index -4 is outside axis 1 of [2, 3]");
  CHECK_FAILS(x.squeeze(0), "shape_error: squeeze: axis 0 of [2, 3] needs extent 1");
  CHECK_FAILS(x.unsqueeze(3), "shape_error: unsqueeze: axis 3 is out of range");
  CHECK_FAILS(ramp({1, 1, 1, 1, 1, 1, 1, 1}).unsqueeze(0), "shape_error: unsqueeze", "rank, 8");
  CHECK_FAILS(x.broadcast_to({3}), "shape_error: broadcast_to: shape [2, 3] does not broadcast");
}

}  // namespace
}  // namespace weft_test
