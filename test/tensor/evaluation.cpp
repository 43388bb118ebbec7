// When expressions are computed, and where their values go.
#include <support/arrays.hpp>

namespace weft_test {
namespace {

TEST_CASE("an expression computes nothing until asked, and reads its operands then", "[evaluate]") {
  ON_EACH_DEVICE(dev);
  auto x = ramp({2, 2}, dev);
  const int64_t launched = dev.stats().kernels_launched;
  const auto twice = x + x;
  const auto total = sum(twice.transpose().reshape({4}));
  CHECK(twice.shape() == ints{2, 2});
  CHECK(twice.rank() == 2);
  CHECK(twice.size() == 4);
  CHECK(dev.stats().kernels_launched == launched);

  CHECK(total.item() == 12);
  x.assign(1);
  CHECK(agrees(twice, {2, 2, 2, 2}));
  CHECK(total.item() == 8);
}

auto expression_of_locals(const device& dev) {
  const auto a = ramp({3}, dev);
  const float factor = 2;
  const auto scaled = a * factor;
  return scaled + a;
}

TEST_CASE("an expression outlives the locals that it was made from", "[evaluate][field]") {
  ON_EACH_DEVICE(dev);
  const auto kept = expression_of_locals(dev);
  const auto reuses_freed_memory = full<float>({3}, 9, dev);
  CHECK(agrees(kept, {0, 3, 6}));
}

TEST_CASE("a shape that no operand has outlives the expression that made it", "[evaluate]") {
  const auto outer = [] {
    const auto first = ramp({2, 1}) * ramp({3});
    return ramp({1}) + first + first;
  }();
  CHECK(outer.shape() == ints{2, 3});
  CHECK(agrees(outer, {0, 0, 0, 0, 2, 4}));
}

TEST_CASE("expressions of one type may share their operands differently", "[evaluate][field]") {
  ON_EACH_DEVICE(dev);
  const auto a = vector_of({2}, dev);
  const auto b = vector_of({3}, dev);
  const auto c = vector_of({5}, dev);
  CHECK((a * a + a).item() == 6);
  CHECK((a * a + b).item() == 7);
  CHECK((a * b + a).item() == 8);
  CHECK((a * b + c).item() == 11);
}

TEST_CASE("initialising evaluates into new memory, but shares a tensor", "[evaluate]") {
  const auto x = ramp({3});
  const tensor deduced = x > 0;
  static_assert(std::is_same_v<decltype(deduced), const tensor<bool>>);
  static_assert(std::is_same_v<decltype(eval(x + x)), tensor<float>>);
  CHECK(agrees(deduced, {0, 1, 1}));
  CHECK(eval(x).data() == x.data());
  CHECK(eval(x * 1.0F).data() != x.data());
  CHECK(agrees(tensor<double>(x), {0, 1, 2}));
}

TEST_CASE("= names the result and leaves the old memory alone", "[evaluate]") {
  ON_EACH_DEVICE(dev);
  auto y = ramp({3}, dev);
  const auto old = y;
  y = y + y;
  CHECK(agrees(y, {0, 2, 4}));
  CHECK(agrees(old, {0, 1, 2}));

  CHECK_FAILS(y = y.broadcast_to({int64_t{1} << 50, 3}) * 2.0F, "out_of_memory");
  CHECK(agrees(y, {0, 2, 4}));
}

TEST_CASE("assign and the compound operators write in place, with broadcasting", "[evaluate]") {
  ON_EACH_DEVICE(dev);
  const auto memory = zeros<float>({2, 2}, dev);
  auto y = memory.transpose();
  y.assign(vector_of({1, 2}, dev));
  CHECK(agrees(memory, {1, 1, 2, 2}));
  y += ramp({2, 1}, dev) * 2.0F;
  y *= 3;
  y -= 1;
  y /= vector_of({2}, dev);
  CHECK(agrees(memory, {1, 4, 2.5, 5.5}));
  y.assign(sum(ramp({3}, dev)));
  CHECK(agrees(memory, {3, 3, 3, 3}));
}

TEST_CASE("shapes are checked at once, before anything is written", "[evaluate][messages]") {
  ON_EACH_DEVICE(dev);
  auto y = ramp({3}, dev);
  CHECK_FAILS(y + ramp({2}, dev), "shape_error", "shapes [3] and [2] do not broadcast");
  CHECK_FAILS(y.assign(ramp({2, 3}, dev)), "shape_error: assign", "[2, 3]", "broadcast to [3]");
  CHECK_FAILS(y += ramp({2, 1}, dev), "shape_error", "broadcast to [3]");
  CHECK_FAILS(y.broadcast_to({1LL << 40, 1, 3}) + y.broadcast_to({1LL << 40, 3}), "overflows");
  CHECK(agrees(y, {0, 1, 2}));
}

TEST_CASE("a result takes the memory order of its main input", "[evaluate]") {
  ON_EACH_DEVICE(dev);
  const auto planar = ramp({2, 3, 4, 5}, dev);
  const auto x = stored_in(channels_last, planar);
  const auto w = ramp({3, 3, 2, 2}, dev);
  CHECK(lies_in(channels_last, eval(ramp({3, 1, 1}, dev) + x)));
  CHECK(lies_in(channels_last, eval(x + planar)));
  CHECK(eval(planar + x).is_contiguous());
  if (dev != cpu()) return;  // the order is chosen before a back end is reached
  for (const lazy<float>& result : std::initializer_list<lazy<float>>{
           conv(x, w), deconv(x, w) * 2.0F, resize(x, {3, 9}), l2_normalize(x, 1), softmax(x, 1),
           max_pool(x, 2), concat({x, x}, 1), pad(x, {1, 1}, {1, 1}), sum(x, 2, keep_dims),
           pixel_shuffle(concat({x, x, x, x}, 1), 2)}) {
    INFO(explain(result).text);
    CHECK(lies_in(channels_last, eval(result)));
  }
}

TEST_CASE("a lazy is reassigned, to any depth", "[evaluate]") {
  const auto x = ramp({3});
  lazy<float> total = x;
  for (int i = 0; i < 50'000; ++i) total = total + x;
  CHECK(agrees(total, {0, 50'001, 100'002}));

  // Walked as a tree, this would have 2^60 nodes.
  lazy<float> doubled = x;
  for (int i = 0; i < 60; ++i) doubled = doubled + doubled;
  CHECK(agrees(doubled, {0, 0x1p60, 0x1p61}));
}

}  // namespace
}  // namespace weft_test
