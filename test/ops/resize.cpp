// resize and rescale.
#include <algorithm>

#include <support/arrays.hpp>
#include <support/scaling.hpp>

namespace weft_test {
namespace {

TEST_CASE("nearest picks pixels by exact arithmetic", "[resize][field]") {
  ON_EACH_DEVICE(dev);
  const resize_options top_left{.mode = interpolation::nearest, .sampling = sampling::top_left};
  CHECK(resize(ramp({26}, dev), 22, top_left).to_vector()[11] == 13);
  CHECK(resize(ramp({2}, dev), 41, {.mode = interpolation::nearest}).to_vector()[20] == 1);
}

TEST_CASE("nearest picks the right pixel for every pair of sizes", "[resize][long]") {
  ON_EACH_DEVICE(dev);
  const int largest = dev == cpu() ? 64 : 20;
  for (const int grid : {0, 1, 2}) {
    for (const int tie : {0, 1, 2, 3, 4}) {
      const reference::scaling how{reference::filter::nearest, static_cast<reference::grid>(grid),
                                   static_cast<reference::tie>(tie)};
      int wrong = 0;
      for (int in = 1; in <= largest; ++in) {
        const auto x = ramp({in}, dev);
        for (int out = 1; out <= largest; ++out) {
          const auto expected = reference::resize(array_of(x), 0, {in, out}, how);
          if (!matches(resize(x, out, options_for(how, 0)), expected)) ++wrong;
        }
      }
      INFO("sampling " << grid << ", rounding " << tie);
      CHECK(wrong == 0);
    }
  }
}

TEST_CASE("an axis of length 1 is scaled to and from", "[resize][field]") {
  ON_EACH_DEVICE(dev);
  const resize_options corners{.sampling = sampling::align_corners};
  CHECK(agrees(resize(ramp({10}, dev), 1, corners), {0}));
  CHECK(agrees(resize(ramp({10}, dev), 1), {4.5}));
  CHECK(agrees(resize(vector_of({7}, dev), 3, corners), {7, 7, 7}));
  CHECK(agrees(resize(vector_of({7}, dev), 3, {.border = border::reflect}), {7, 7, 7}, 1e-6));
}

TEST_CASE("integers are rounded and saturated", "[resize][field]") {
  ON_EACH_DEVICE(dev);
  CHECK(agrees(resize(vector_of<uint8_t>({1, 2}, dev), 6, {.sampling = sampling::align_corners}),
               {1, 1, 1, 2, 2, 2}));
  const auto edge =
      resize(vector_of<uint8_t>({0, 0, 255, 255}, dev), 8, {.mode = interpolation::cubic});
  CHECK(within(values_of(edge), {0, 0, 0, 58, 197, 255, 255, 255}, {0, 0, 0, 1, 1, 0, 0, 0}));
}

TEST_CASE("the border is the same in every memory order", "[resize][field]") {
  ON_EACH_DEVICE(dev);
  ints order{0, 1, 2, 3};
  do {
    INFO(order);
    const auto x = stored_in(order, ones<float>({2, 3, 2, 2})).to(dev);
    CHECK(matches(resize(x, {4, 4}), reference::full({2, 3, 4, 4}, 1)));
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_CASE("each border decides the taps outside", "[resize]") {
  ON_EACH_DEVICE(dev);
  const auto x = vector_of({4, 8}, dev);
  CHECK(agrees(resize(x, 4), {4, 5, 7, 8}));
  CHECK(agrees(resize(x, 4, {.border = border::constant, .border_value = 20}), {8, 5, 7, 11}));
  CHECK(agrees(resize(x, 4, {.border = border::reflect}), {5, 5, 7, 7}));
  CHECK(agrees(resize(x, 4, {.border = border::exclude}), {4, 5, 7, 8}));
  CHECK(agrees(resize(x, 4, {.sampling = sampling::top_left}), {4, 6, 8, 8}));
  CHECK(agrees(
      resize(
          x, 4,
          {.mode = interpolation::nearest, .rounding = rounding::ceil, .border = border::constant}),
      {4, 8, 8, 8}));
}

TEST_CASE("a size and a factor are different mappings", "[resize][field]") {
  ON_EACH_DEVICE(dev);
  const auto x = ramp({7}, dev);
  CHECK(agrees(resize(x, 10).select(0, 1), {0.55}, 1e-6));
  CHECK(rescale(x, {1.5}).shape() == ints{10});
  CHECK(agrees(rescale(x, {1.5}).select(0, 1), {0.5}, 1e-6));
}

TEST_CASE("area and antialias average when shrinking", "[resize]") {
  ON_EACH_DEVICE(dev);
  CHECK(
      agrees(resize(vector_of({3, 6, 12}, dev), 2, {.mode = interpolation::area}), {4, 10}, 1e-6));
  CHECK(agrees(resize(vector_of({0, 0, 8, 0}, dev), 2, {.antialias = true}), {1, 3}, 1e-6));
}

TEST_CASE("axes picks what is scaled", "[resize]") {
  ON_EACH_DEVICE(dev);
  const auto picture = make({1, 2, 2}, {4, 40, 8, 80}, dev);
  CHECK(matches(resize(picture, {1, 4}, {.axes = {0, 1}}),
                {{1, 4, 2}, {4, 40, 5, 50, 7, 70, 8, 80}}));
  CHECK(resize(picture, {5, 3}, {.axes = {-1, 0}}).shape() == ints{3, 2, 5});
  CHECK(resize(picture.unsqueeze(0), 5, {.axes = 3}).shape() == ints{1, 1, 2, 5});
}

TEST_CASE("two sizes do not guess the axes of a picture", "[resize][field][messages]") {
  CHECK_FAILS(resize(zeros<float>({480, 640, 3}), {224, 224}), "shape_error: resize",
              ".axes = {0, 1}", ".axes = {1, 2}");
  CHECK_FAILS(rescale(zeros<uint8_t>({2, 16, 16, 4}), {2, 2}, like::pytorch_bicubic),
              "shape_error: rescale", ".axes = {1, 2}", ".axes = {2, 3}");
  CHECK(resize(zeros<float>({16, 16, 4}), {8, 8}, {.axes = {1, 2}}).shape() == ints{16, 8, 8});
  CHECK(resize(zeros<float>({16, 16, 4}), {8, 8, 8}).shape() == ints{8, 8, 8});
  CHECK(resize(zeros<float>({16, 16, 4}), 8).shape() == ints{16, 16, 8});
  for (const ints& shape : {ints{15, 16, 4}, {16, 15, 4}, {16, 16, 5}, {1, 16, 16, 4}}) {
    CHECK(resize(zeros<float>(shape), {8, 9}).shape()[-1] == 9);
  }
}

TEST_CASE("resize and rescale check their sizes and options", "[resize][messages]") {
  const auto x = ramp({1, 1, 2, 2});
  CHECK_FAILS(resize(x, 4), "shape_error: resize", "ambiguous");
  CHECK_FAILS(rescale(x, {2}), "shape_error: rescale", "ambiguous");
  CHECK_FAILS(resize(x, {4, 4, 4, 4}), "shape_error: resize");
  CHECK_FAILS(resize(ramp({2}), {4, 4}), "shape_error: resize");
  CHECK_FAILS(resize(x, {4, -1}), "shape_error: resize", "-1");
  CHECK_FAILS(resize(x, {INT64_MAX, 2}), "shape_error: resize");
  CHECK_FAILS(resize(x, {4, 4}, {.axes = {1, 2, 3}}), "shape_error: resize");
  CHECK_FAILS(resize(x, {4, 4}, {.axes = {3, -1}}), "shape_error: resize", "repeat");
  CHECK_FAILS(resize(x, {4, 4}, {.cubic_a = nan}), "error: resize: got cubic_a");
  CHECK_FAILS(resize(ramp({0}), 4), "shape_error: resize");
  CHECK_FAILS(rescale(x, {1, -2}), "shape_error: rescale", "-2");
  CHECK_FAILS(rescale(x, {1, nan}), "shape_error: rescale");
  CHECK_FAILS(rescale(x, {1, 1e300}), "shape_error: rescale");
}

}  // namespace
}  // namespace weft_test
