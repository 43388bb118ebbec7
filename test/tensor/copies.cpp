// to, clone, contiguous, copy_from and freeze.
#include <algorithm>

#include <support/arrays.hpp>

namespace weft_test {
namespace {

TEST_CASE("to and clone keep the memory order", "[copies]") {
  ON_EACH_DEVICE(dev);
  const auto x = stored_in(channels_last, ramp({2, 3, 4, 5})).slice(3, 1, 4);
  auto moved = x.to(dev);
  auto copy = moved.clone();
  CHECK(moved.device() == dev);
  CHECK(lies_in(channels_last, copy));
  CHECK(lies_in(channels_last, copy.to(cpu())));
  CHECK(matches(copy, array_of(x)));

  moved.to(dev).assign(0);
  CHECK(matches(moved, reference::full({2, 3, 4, 3}, 0)));
  CHECK(copy.to_vector()[0] == 1.0F);
}

TEST_CASE("contiguous copies only if it must", "[copies]") {
  const auto x = ramp({2, 3});
  CHECK(x.contiguous().data() == x.data());
  CHECK(x.transpose().contiguous().strides() == ints{2, 1});
  CHECK(agrees(x.transpose().contiguous(), {0, 3, 1, 4, 2, 5}));
}

TEST_CASE("copy_from fills existing memory, between any devices and strides", "[copies]") {
  ON_EACH_DEVICE(dev);
  for (const device& other : test_devices()) {
    const auto canvas = full<float>({3, 4}, -1, dev);
    canvas.slice(1, 3, 0, -2).copy_from(ramp({2, 3}, other).transpose());
    CHECK(agrees(canvas, {-1, 3, -1, 0, -1, 4, -1, 1, -1, 5, -1, 2}));
    canvas.slice(0, 1, 3).copy_from(ramp({4}, other).broadcast_to({2, 4}));
    CHECK(agrees(canvas, {-1, 3, -1, 0, 0, 1, 2, 3, 0, 1, 2, 3}));
  }
  CHECK_FAILS(ramp({2, 3}, dev).copy_from(ramp({3})), "shape_error: copy_from", "[3]");
}

TEST_CASE("host memory is free to reuse when a copy returns", "[copies]") {
  ON_EACH_DEVICE(dev);
  std::vector<float> frame(1 << 20, 1);
  auto copy = empty<float>(frame.size(), dev);
  copy.copy_from(borrow(frame.data(), frame.size()));
  std::fill(frame.begin(), frame.end(), 2);
  CHECK(agrees(copy, std::vector<double>(frame.size(), 1)));
}

TEST_CASE("freeze makes a private, read-only copy", "[freeze][messages]") {
  ON_EACH_DEVICE(dev);
  auto source = ramp({2, 2}, dev);
  auto frozen = freeze(source);
  auto doubled = freeze(source + source);
  source.assign(0);
  CHECK(agrees(frozen, {0, 1, 2, 3}));
  CHECK(agrees(doubled, {0, 2, 4, 6}));
  CHECK_FAILS(frozen += 1, "error", "read-only", "frozen");
  CHECK_FAILS(doubled.transpose().assign(0), "error: assign", "read-only", "frozen");
  for (const device& other : test_devices()) {
    CHECK_FAILS(frozen.to(other).assign(0), "error: assign", "read-only", "frozen");
  }
  CHECK(outcome_of([&] { frozen.clone().assign(0); }) == "nothing thrown");
}

TEST_CASE("views and uses of one frozen tensor do not share a packed form", "[freeze]") {
  ON_EACH_DEVICE(dev);
  const auto plain = noise({8, 8, 3, 3}, 1, dev);
  const auto x = noise({1, 8, 5, 5}, 2, dev);
  const auto a = noise({7, 24}, 3, dev);
  const auto uses_of = [&](const tensor<float>& w) {
    const auto matrix = w.reshape({24, 24});
    return std::vector{values_of(conv(x, w)),
                       values_of(conv(x, w.flip(0))),
                       values_of(conv(x, w.slice(1, 0, 4), {.groups = 2})),
                       values_of(deconv(x, w)),
                       values_of(deconv(x, w, {.stride = 2})),
                       values_of(deconv(x, w, {.weight_order = weight_order::out_in})),
                       values_of(matmul(a, matrix)),
                       values_of(matmul(a, matrix.transpose())),
                       values_of(matmul(a, matrix.slice(1, 0, 12))),
                       values_of(matmul(a, matrix.slice(1, 12, 24)))};
  };
  const auto frozen = freeze(plain);
  const bool agree_at_first = uses_of(frozen) == uses_of(plain);
  const bool agree_once_packed = uses_of(frozen) == uses_of(plain);
  CHECK(agree_at_first);
  CHECK(agree_once_packed);
}

TEST_CASE("weights that are not frozen are read anew", "[freeze]") {
  ON_EACH_DEVICE(dev);
  auto w = ones<float>({1, 1, 1}, dev);
  const auto y = deconv(ramp({1, 1, 3}, dev), w);
  CHECK(agrees(y, {0, 1, 2}));
  w.assign(2);
  CHECK(agrees(y, {0, 2, 4}));
}

}  // namespace
}  // namespace weft_test
