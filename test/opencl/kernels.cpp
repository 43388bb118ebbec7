// Every shape of every kernel but the products', once and small enough for Oclgrind.
#include <algorithm>

#include <reference/filters.hpp>
#include <reference/reductions.hpp>
#include <support/arrays.hpp>
#include <support/variants.hpp>

namespace weft_test {
namespace {

const device& gpu() {
  const device& last = test_devices().back();
  REQUIRE(last != cpu());
  return last;
}

template <class Expression>
verdict runs_as(const Expression& x, const std::string& kernels) {
  const forcing natural(test_devices().back(), natural_variant);
  return mentions(explain(x).text, {"\n" + kernels + "\n"});
}

TEST_CASE("elementwise kernels cover ragged, unaligned, broadcast and transposed operands") {
  const auto check_sum = [](const tensor<float>& a, const tensor<float>& b, const char* kernel) {
    CAPTURE(a.shape(), a.strides(), b.strides());
    CHECK(runs_as(a + b, kernel));
    CHECK(matches(a + b, array_of(a) + array_of(b)));
  };
  const auto x = noise({68, 68}, 1, gpu());
  const auto odd = noise({3, 33, 35}, 2, gpu());
  check_sum(odd, odd.flip(0), "elementwise");
  check_sum(odd, odd, "elementwise");
  check_sum(x, x.select(1, 5).unsqueeze(1), "elementwise");
  check_sum(x, x.transpose(), "elementwise_tiled");
  check_sum(odd, stored_in({1, 2, 0}, odd), "elementwise_tiled");

  const auto bytes = make<uint8_t>({1003}, reference::filled(1003, 200.0), gpu());
  CHECK(matches(cast<half>(bytes), reference::full({1003}, 200)));
}

TEST_CASE("reductions run along and across lines, in one part and in several") {
  const auto check_sum = [](const ints& shape, const reference::dims& axes, const char* kernels) {
    CAPTURE(shape, axes);
    const auto x = noise(shape, 3, gpu());
    CHECK(runs_as(sum_square(x, axes), kernels));
    CHECK(matches(sum_square(x, axes), reduce(array_of(x), axes, false, reference::sum_square)));
  };
  check_sum({300, 3}, {1}, "reduce");
  check_sum({5, 772}, {1}, "reduce");
  check_sum({2, 9001}, {1}, "reduce, reduce");
  check_sum({1100, 36}, {0}, "reduce, reduce");
  check_sum({7, 5, 6, 3}, {0, 2}, "reduce");

  const forcing wide_offsets_and_short_parts(test_devices().back(), 11);
  const auto x = noise<int8_t>({3, 1000}, 4, gpu());
  CHECK(matches(min(x, 1), reduce(array_of(x), {1}, false, reference::min)));
}

TEST_CASE("normalisations hold short lines and read long ones twice") {
  const auto check_both = [](const ints& shape, int axis) {
    CAPTURE(shape, axis);
    const auto x = noise(shape, 5, gpu());
    CHECK(matches(softmax(x, axis), reference::softmax(array_of(x), axis), 1e-6));
    CHECK(
        matches(l2_normalize(x, axis), reference::l2_normalize(array_of(x), {axis}, 1e-12), 1e-6));
  };
  check_both({5, 100}, 1);
  check_both({2, 4099}, 1);
  check_both({2, 21, 36}, 1);

  const forcing more_registers(test_devices().back(), 3);
  const auto x = noise({300, 32}, 6, gpu());
  CHECK(matches(l2_normalize(x, 0), reference::l2_normalize(array_of(x), {0}, 1e-12), 1e-6));
}

TEST_CASE("softmax takes long stretches of -inf") {
  std::vector<double> logits(9001, -inf);
  std::vector<double> expected(9001, 0);
  logits[5000] = logits[9000] = -1e30;
  expected[5000] = expected[9000] = 0.5;
  CHECK(agrees(softmax(make({1, 9001}, logits, gpu()), 1), expected, 1e-6));
}

TEST_CASE("rankings select a few and merge many, and the lower index wins a tie") {
  const auto [length, count] = GENERATE(std::pair{50, 3}, std::pair{8195, 5}, std::pair{301, 40});
  CAPTURE(length, count);
  const auto x = noise({length}, 7, gpu());
  const reference::line values = array_of(x).values;
  reference::dims order = reference::iota(length);
  std::stable_sort(order.begin(), order.end(),
                   [&](auto a, auto b) { return values[a] > values[b]; });
  const auto best = topk(x, count, 0);
  CHECK(agrees(best.indices, {order.begin(), order.begin() + count}));
  CHECK(matches(best.values, reference::largest(array_of(x), count, 0)));
}

TEST_CASE("an item that holds all the best values looks through its share again") {
  std::vector<double> values(8192, 0);
  for (std::size_t i = 0; i < 8; ++i) values[i * 256] = 10 - static_cast<double>(i);
  CHECK(agrees(topk(vector_of(values, gpu()), 9, 0).indices,
               {0, 256, 512, 768, 1024, 1280, 1536, 1792, 1}));
}

TEST_CASE("argmin runs across lines") {
  const auto x = noise({21, 70}, 8, gpu());
  CHECK(matches(argmin(x, 0), reduce(array_of(x), {0}, false, reference::argmin)));
}

// Scales the axes from 2 on.
template <class T>
void check_resize(const tensor<T>& x, const ints& sizes, const resize_options& options,
                  const reference::scaling& how, const char* kernels, double tolerance = 1e-5) {
  CAPTURE(x.shape(), x.strides(), sizes);
  reference::array expected = array_of(x);
  for (int axis = 2; axis < x.rank(); ++axis) {
    expected = reference::resize(expected, axis, {x.shape()[axis], sizes[axis - 2]}, how);
  }
  CHECK(runs_as(resize(x, sizes, options), kernels));
  CHECK(matches(resize(x, sizes, options), expected, tolerance));
}

TEST_CASE("resampling gathers or shares taps, and keeps rows or reads them again") {
  const auto planes = noise({1, 2, 9, 11}, 9, gpu());
  check_resize(planes, {23, 28}, {}, {}, "resample");
  check_resize(noise({1, 1, 2, 1}, 14, gpu()), {90, 3}, {.mode = interpolation::cubic},
               {.mode = reference::filter::cubic}, "resample");
  check_resize(planes, {4, 5}, {.border = border::constant, .border_value = 5},
               {.border = reference::edge::constant, .border_value = 5}, "resample");
  check_resize(planes, {20, 13}, {.mode = interpolation::cubic, .border = border::reflect},
               {.mode = reference::filter::cubic, .border = reference::edge::reflect}, "resample");
  check_resize(noise({2, 3, 40}, 10, gpu()), {7}, {.antialias = true}, {.antialias = true},
               "resample");
  check_resize(noise({1, 1, 3, 4, 5}, 11, gpu()), {5, 7, 3}, {}, {}, "resample");
  check_resize(noise({1, 1, 60, 50}, 12, gpu()), {5, 6}, {.antialias = true}, {.antialias = true},
               "resample, resample");
  check_resize(stored_in(channels_last, noise<half>({2, 16, 3, 5}, 13, gpu())), {6, 10}, {}, {},
               "resample");

  const auto picture = stored_in(channels_last, ramp<uint8_t>({1, 3, 7, 9}, gpu()));
  check_resize(picture, {15, 20}, {}, {}, "resample", 0.501 / 188);
  // The destination's channels are apart, so lanes cannot run on into the next pixel.
  const auto planar = empty<uint8_t>({1, 3, 15, 20}, gpu()).assign(resize(picture, {15, 20}));
  CHECK(matches(planar, array_of(resize(picture, {15, 20}))));

  const auto pooled = [](const reference::array& x, int axis) {
    return reference::max_pool(x, axis, 3, 2, 1);
  };
  CHECK(matches(max_pool(planes, {3, 3}, {.stride = 2, .padding = 1}),
                pooled(pooled(array_of(planes), 2), 3)));
}

}  // namespace
}  // namespace weft_test
