// A destination may overlap its operands: the result is as if they had been read first.
#include <numeric>

#include <reference/products.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

// Writes `operation` of a view of some memory over another view of it, and expects what it gives
// into new memory.
template <class Operation>
verdict is_safe(tensor<float> destination, const tensor<float>& source,
                const Operation& operation) {
  const reference::array expected = array_of(operation(source));
  destination.assign(operation(source));
  return matches(destination, expected);
}

TEST_CASE("a tensor is added to its own transpose", "[overlap][field]") {
  ON_EACH_DEVICE(dev);
  auto a = ramp({2, 2}, dev);
  a += a.transpose();
  CHECK(agrees(a, {0, 3, 3, 6}));

  a = ramp({301, 301}, dev);
  const reference::array before = array_of(a);
  a += a.transpose();
  CHECK(matches(a, before + permute(before, {1, 0})));
}

TEST_CASE("shifted, reversed and broadcast views are read before they are written", "[overlap]") {
  ON_EACH_DEVICE(dev);
  const auto twice = [](const tensor<float>& x) { return x * 2.0F; };
  for (const int length : {5, 70'001}) {
    const auto x = ramp({length}, dev);
    CHECK(is_safe(x.slice(0, 1, length), x.slice(0, 0, -1), twice));
    CHECK(is_safe(x.slice(0, 0, -1), x.slice(0, 1, length), twice));
    CHECK(is_safe(x, x.flip(0), twice));
    CHECK(is_safe(x.slice(0, 0, length, 2), x.slice(0, 0, length / 2 + 1), twice));
    CHECK(is_safe(x, x.slice(0, 1, 2).broadcast_to({length}), twice));
    const reference::array reversed = array_of(x.flip(0));
    x.flip(0).copy_from(x);
    CHECK(matches(x, reversed));
  }
}

TEST_CASE("heavy operations may write over their inputs", "[overlap]") {
  ON_EACH_DEVICE(dev);
  auto c = noise({70, 70}, 1, dev);
  const reference::array before = array_of(c);
  c += matmul(c, c);
  CHECK(matches(c, before + reference::matmul(before, before)));

  const auto x = noise({1, 8, 20, 20}, 2, dev);
  const auto w = noise({8, 8, 3, 3}, 3, dev);
  CHECK(is_safe(x, x, [&](const auto& in) { return conv(in, w, {.padding = 1}); }));
  CHECK(is_safe(x, x.slice(2, 0, 10), [](const auto& in) { return resize(in, {20, 20}); }));
  CHECK(is_safe(x.select(1, 7), x, [](const auto& in) { return sum(in, 1); }));
  CHECK(is_safe(x, x, [](const auto& in) { return l2_normalize(in, 1); }));
  CHECK(is_safe(x, x, [](const auto& in) {
    return concat({in.slice(1, 4, 8), in.slice(1, 0, 4)}, 1);
  }));
}

TEST_CASE("partial sums stay out of a destination that the epilogue reads", "[overlap]") {
  ON_EACH_DEVICE(dev);
  const auto a = noise({9, 5000}, 1, dev);
  const auto b = noise({5000, 32}, 2, dev);
  auto c = noise({9, 32}, 3, dev);
  const reference::array expected = array_of(c) + reference::matmul(array_of(a), array_of(b));
  c += matmul(a, b);
  CHECK(matches(c, expected));
}

TEST_CASE("overlap is seen between separately borrowed pointers, of any type", "[overlap]") {
  std::vector<float> memory(1001);
  std::iota(memory.begin(), memory.end(), 0.0F);
  CHECK(is_safe(borrow(&memory[1], {1000}), borrow(memory.data(), {1000}),
                [](const tensor<float>& x) { return x * 2.0F; }));

  const auto bytes = borrow(reinterpret_cast<uint8_t*>(memory.data()), {1000});
  const reference::array expected = array_of(bytes);
  borrow(memory.data(), {1000}).assign(bytes);
  CHECK(matches(borrow(memory.data(), {1000}), expected));

  auto owned = ramp({1000});
  CHECK(is_safe(owned, borrow(owned.data(), {1000}).flip(0), [](const auto& x) { return x; }));
}

TEST_CASE("memory that overlaps itself is read-only", "[overlap][messages]") {
  std::vector<float> signal{0, 1, 2, 3};
  auto windows = borrow(signal.data(), {3, 2}, {1, 1});
  CHECK(agrees(windows, {0, 1, 1, 2, 2, 3}));
  CHECK_FAILS(windows.assign(0), "error: assign", "read-only");
  CHECK_FAILS(windows.ref(0, 0), "error: ref", "read-only");
}

}  // namespace
}  // namespace weft_test
