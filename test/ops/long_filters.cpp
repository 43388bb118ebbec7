// Resize, pooling and pad with many taps, along long axes, and beside infinities.
#include <algorithm>

#include <support/arrays.hpp>
#include <support/scaling.hpp>

namespace weft_test {
namespace {

// The reference lets infinities of both signs meet, so any value that is not finite matches one.
verdict spreads_like(const tensor<float>& actual, reference::array expected) {
  std::vector<double> values = values_of(actual);
  const auto is_lost = [](double value) { return !std::isfinite(value); };
  std::replace_if(values.begin(), values.end(), is_lost, inf);
  std::replace_if(expected.values.begin(), expected.values.end(), is_lost, inf);
  return agrees(values, expected.values, 1e-5);
}

TEST_CASE("a tap of weight zero does not read its input", "[resize][field]") {
  ON_EACH_DEVICE(dev);
  const auto x = vector_of({1, 2, inf, 4}, dev);
  CHECK(agrees(resize(x, 7, {.sampling = sampling::align_corners}), {1, 1.5, 2, inf, inf, inf, 4}));
  CHECK(agrees(resize(vector_of({inf, 2, 4}, dev), 6), {inf, inf, inf, 2.5, 3.5, 4}));
  CHECK(
      agrees(avg_pool(make({1, 1, 4}, {inf, 2, 4, -inf}, dev), 2, {.padding = 1}), {inf, 3, -inf}));
}

TEST_CASE("an infinity reaches only the outputs that weigh it", "[resize]") {
  ON_EACH_DEVICE(dev);
  using reference::filter;
  using reference::grid;
  const std::vector<std::pair<reference::scaling, int>> cases{
      {{.sampling = grid::top_left}, 45},
      {{.mode = filter::cubic, .sampling = grid::align_corners}, 29},
      {{.antialias = true}, 9},
      {{.mode = filter::cubic, .border = reference::edge::reflect, .antialias = true}, 5},
      {{.mode = filter::area}, 6}};
  for (const auto& [how, size] : cases) {
    for (const int channels : {1, 3, 16}) {
      if (dev != cpu() && channels != 3) continue;
      for (int place = 0; place < 15; ++place) {
        CAPTURE(size, channels, place);
        const auto x = noise({15, 15, channels}, 1);
        x.ref(place, 14 - place, 0) = static_cast<float>(inf);
        const auto taller = reference::resize(array_of(x), 0, {15, size}, how);
        CHECK(spreads_like(resize(x.to(dev), {size, size}, options_for(how, {0, 1})),
                           reference::resize(taller, 1, {15, size}, how)));
      }
    }
  }
}

TEST_CASE("long filters do not drift", "[resize][pool][field][long]") {
  ON_EACH_DEVICE(dev);
  const std::vector<double> tenths(10, 0.1F);
  const auto level = full<float>({1, 1, 441'000}, 0.1F, dev);
  for (const resize_options& options : {resize_options{.mode = interpolation::area},
                                        {.mode = interpolation::cubic, .antialias = true}}) {
    CHECK(agrees(resize(full<int16_t>({441'000}, 30000, dev), 10, options),
                 std::vector(10, 30000.0)));
    CHECK(agrees(resize(level, 10, options), tenths, 2e-7));
  }
  CHECK(agrees(avg_pool(level, 44'100), tenths, 5e-8));
  CHECK(agrees(avg_pool(level.reshape({1, 1, 100, 4410}), {100, 441}), tenths, 2e-7));
}

TEST_CASE("long axes are scaled in pieces", "[resize][long]") {
  ON_EACH_DEVICE(dev);
  using reference::filter;
  struct long_case {
    reference::scaling how;
    int in, out;
  };
  const std::vector<long_case> cases{
      {{}, 420'003, 140'002},
      {{}, 441 * 500, 160 * 500},
      {{.mode = filter::nearest}, 50'000, 100'000},
      {{.mode = filter::area}, 300'000, 600},
      {{.mode = filter::cubic, .border = reference::edge::reflect, .antialias = true}, 90'001, 3},
      {{.border = reference::edge::constant, .border_value = 5, .antialias = true}, 147'000, 500}};
  for (const auto& [how, in, out] : cases) {
    CAPTURE(in, out);
    const auto x = noise({in, 2}, 1, dev);
    CHECK(matches(resize(x, out, options_for(how, 0)),
                  reference::resize(array_of(x), 0, {in, out}, how), 1e-6));
  }
}

TEST_CASE("windows may be as long as the limit", "[pool][field][long]") {
  ON_EACH_DEVICE(dev);
  constexpr int most = std::numeric_limits<int>::max();
  for (const auto& [length, kernel, stride, padding] :
       std::vector<std::array<int, 4>>{{20'000, 101, 1, 50},
                                       {3000, 1001, 1, 0},
                                       {3000, 700, 3, 350},
                                       {3000, 129, 400, 9},
                                       {1000, most, 1, most / 2},
                                       {50, most, 7, most / 2},
                                       {3000, 200, most, 0}}) {
    for (const int channels : {1, 3, 70}) {
      if (channels > 1 && (dev != cpu() || length * channels > 1'000'000)) continue;
      CAPTURE(length, kernel, stride, padding, channels);
      const auto x = random_uniform<float>({1, length, channels}, -2, 1, 1).permute({0, 2, 1});
      x.ref(0, 0, length / 2) = static_cast<float>(length > 1000 ? inf : 1);
      const pool_options options{.stride = stride, .padding = padding};
      CHECK(matches(max_pool(x.to(dev), kernel, options),
                    reference::max_pool(array_of(x), 2, kernel, stride, padding)));
      // As sums, since the means of huge windows are all near 0.
      CHECK(matches(avg_pool(x.to(dev), kernel, options) * static_cast<float>(kernel),
                    reference::avg_pool(array_of(x), 2, kernel, stride, padding) * kernel, 1e-6));
    }
  }
}

TEST_CASE("long axes and long borders are padded in pieces", "[pad][long]") {
  ON_EACH_DEVICE(dev);
  for (const reference::edge outside : {reference::edge::replicate, reference::edge::reflect}) {
    for (const int length : {700, 90'000}) {
      const auto x = ramp({length}, dev);
      CHECK(matches(pad(x, 70'001, 9000, border_for(outside)),
                    reference::pad(array_of(x), 0, 70'001, 9000, outside, 0)));
    }
  }
}

}  // namespace
}  // namespace weft_test
