// A pass that comes again repeats its launch. These come again with one thing changed.
#include <reference/filters.hpp>
#include <reference/reductions.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

// The third call is a repeat, even where another pass had to make room first.
template <class Check>
void three_times(const Check& check) {
  const device& dev = test_devices().back();
  REQUIRE(dev != cpu());
  for (std::uint32_t seed = 1; seed <= 3; ++seed) check(noise({2, 8, 8}, seed, dev), seed);
}

TEST_CASE("a repeated formula follows new scalars, offsets, strides and overlap") {
  three_times([](const tensor<float>& stack, std::uint32_t seed) {
    const auto check = [&](const tensor<float>& y, const tensor<float>& a, const tensor<float>& b) {
      const reference::array expected = array_of(a) * seed + array_of(b) * (seed + 5);
      CHECK(matches(y.assign(a * seed + b * (seed + 5)), expected));
    };
    const tensor<float> first = stack.select(0, 0), second = stack.select(0, 1);
    const tensor<float> y = first.clone();
    check(y, first, second);
    check(y, second, first);
    check(y, first, first);
    check(y, first.flip(0), second);
    check(y, y, second);
    check(first, y, second);
  });
}

TEST_CASE("a repeated sweep follows its axis, its method and the scalars on both sides") {
  three_times([](const tensor<float>& x, std::uint32_t seed) {
    const reference::array scaled = array_of(x) * seed;
    for (const int axis : {1, 2}) {
      const auto reduced = [&](auto combine) { return reduce(scaled, {axis}, false, combine); };
      CHECK(matches(sum(x * seed, axis) * (seed + 1), reduced(reference::sum) * (seed + 1)));
      CHECK(matches(max(x * seed, axis) * (seed + 1), reduced(reference::max) * (seed + 1)));
      CHECK(matches(argmin(x, axis), reduced(reference::argmin)));
      CHECK(matches(argmax(x, axis), reduced(reference::argmax)));
      CHECK(matches(topk(x, 1, axis).values, reference::largest(array_of(x), 1, axis)));
      CHECK(matches(softmax(x, axis), reference::softmax(array_of(x), axis), 1e-6));
      for (const double epsilon : {1e-12, 100.0}) {
        CHECK(matches(l2_normalize(x, axis, epsilon),
                      reference::l2_normalize(array_of(x), {axis}, epsilon), 1e-6));
      }
    }
  });
}

TEST_CASE("a repeated resize follows its tables, also once they were dropped and made anew") {
  three_times([](const tensor<float>& x, std::uint32_t seed) {
    const reference::array taller = reference::resize(array_of(x), 1, {8, 12}, {});
    for (const double value : {0, 5, 7}) {
      const auto wider = [&](const reference::array& rows) {
        return reference::resize(rows, 2, {8, 12},
                                 {.border = reference::edge::constant, .border_value = value});
      };
      const resize_options options{.border = border::constant, .border_value = value};
      CHECK(matches(resize(x, 12, options), wider(array_of(x)), 1e-5));
    }
    CHECK(matches(resize(x, {12, 12}), reference::resize(taller, 2, {8, 12}, {}), 1e-5));
    CHECK(matches(resize(x, 12, {.axes = 1}), taller, 1e-5));

    if (seed != 2) return;
    for (int size = 20; size < 300; ++size) static_cast<void>(resize(x, size));
  });
}

TEST_CASE("a repeated pooling follows a table that is not its first") {
  three_times([](const tensor<float>& x, std::uint32_t /*seed*/) {
    const reference::array rows = reference::max_pool(array_of(x), 1, 2, 2, 0);
    // Each gives two columns.
    for (const int stride : {4, 5, 6}) {
      CHECK(matches(max_pool(x, {2, 2}, {.stride = {2, stride}}),
                    reference::max_pool(rows, 2, 2, stride, 0)));
    }
  });
}

}  // namespace
}  // namespace weft_test
