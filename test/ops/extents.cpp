// Extents at both extremes: none, more than a grid axis holds, and past 2^31.
#include <support/arrays.hpp>

namespace weft_test {
namespace {

TEST_CASE("every operation takes an empty tensor", "[empty][field]") {
  ON_EACH_DEVICE(dev);
  auto x = ramp({0, 4, 6, 6}, dev);
  const auto w = ramp({4, 4, 3, 3}, dev);
  const auto c = ramp({4}, dev);
  const std::vector<std::pair<lazy<float>, ints>> results{
      {x + x, {0, 4, 6, 6}},
      {x.flip(0).transpose().reshape({0, 144}).clone(), {0, 144}},
      {freeze(x).to(cpu()).to(dev), {0, 4, 6, 6}},
      {matmul(x, x), {0, 4, 6, 6}},
      {conv(x, w), {0, 4, 4, 4}},
      {deconv(x, w), {0, 4, 8, 8}},
      {conv(w, w.slice(0, 0, 0)), {4, 0, 1, 1}},
      {resize(x, {2, 3}), {0, 4, 2, 3}},
      {rescale(x, {2, 2}), {0, 4, 12, 12}},
      {max_pool(x, 2), {0, 4, 3, 3}},
      {avg_pool(x, 2), {0, 4, 3, 3}},
      {sum(x, 1), {0, 6, 6}},
      {cast<float>(argmax(x, 1)), {0, 6, 6}},
      {l2_normalize(x, 0), {0, 4, 6, 6}},
      {softmax(x, 0), {0, 4, 6, 6}},
      {topk(x, 2, 1).values, {0, 2, 6, 6}},
      {topk(c, 0, 0).values, {0}},
      {batch_norm(x, c, c, c, c), {0, 4, 6, 6}},
      {pixel_shuffle(x, 2), {0, 1, 12, 12}},
      {concat({x, x}, 1), {0, 8, 6, 6}},
      {pad(x, 1, 1, border::reflect), {0, 4, 6, 8}}};
  for (const auto& [result, shape] : results) {
    CHECK(matches(result, {{shape.begin(), shape.end()}, {}}));
  }
  x += 1;
  x.copy_from(ramp(x.shape()));
}

TEST_CASE("a sum of no terms still gets its bias", "[empty][field]") {
  ON_EACH_DEVICE(dev);
  const auto x = ramp({1, 0, 2}, dev);
  const auto bias = vector_of({5}, dev);
  CHECK(agrees(conv(x, ramp({1, 0, 1}, dev), bias), {5, 5}));
  CHECK(agrees(deconv(x, ramp({0, 1, 2}, dev), bias), {5, 5, 5}));
}

TEST_CASE("there may be more than 65,535 batches or rows", "[field][long]") {
  ON_EACH_DEVICE(dev);
  constexpr int many = 70'000;
  const auto column = ramp({many, 1, 1}, dev);
  const reference::array each = array_of(column);
  const reference::array pairs = reference::broadcast(each, {many, 1, 2});
  const auto x = make({many, 1, 2}, pairs.values, dev);
  const auto two = ones<float>({1, 1, 2}, dev);
  CHECK(matches(column + two, pairs + array_of(two)));
  CHECK(matches(matmul(x, two.transpose()), each * 2));
  CHECK(matches(matmul(two, x.transpose()), each * 2));
  CHECK(matches(conv(x, two), each * 2));
  CHECK(matches(deconv(column, two), pairs));
  CHECK(agrees(conv(x.reshape({1, many, 2}), two.broadcast_to({many, 1, 2}), {.groups = many}),
               (each * 2).values));
  CHECK(matches(resize(column, 2, {.mode = interpolation::nearest}), pairs));
  CHECK(matches(avg_pool(x, 2), each));
  CHECK(matches(sum(x, 2, keep_dims), each * 2));
  CHECK(matches(topk(x, 1, 2).values, each));
  CHECK(matches(softmax(x, 2), reference::full({many, 1, 2}, 0.5), 1e-6));
}

TEST_CASE("offsets may pass 2^31", "[field][huge]") {
  ON_EACH_DEVICE(dev);
  constexpr int64_t far = (int64_t{1} << 31) + 64;
  if (backend_of(dev).about.largest_buffer < 2 * (far + 2)) {
    WARN(dev.name() << " has no buffer that large");
    return;
  }
  {
    // Only the pages at the two ends are ever touched.
    const auto memory = empty<half>({far + 2}, dev);
    const auto wide = memory.slice(0, 0, far + 2, far);
    const auto late = memory.slice(0, far, far + 2);
    late.copy_from(vector_of<half>({0, 5}));
    wide.assign(vector_of<half>({3, 4}, dev));
    CHECK(agrees(late, {4, 5}));
    CHECK(agrees(wide.flip(0) + late, {8, 8}));
    CHECK(agrees(sum_square(wide), {25}));
    CHECK(agrees(argmax(wide, 0), {1}));
    CHECK(agrees(l2_normalize(wide, 0), {0.6, 0.8}, 0x1p-12));
    CHECK(agrees(resize(wide, 1), {3.5}));
    CHECK(agrees(matmul(wide.unsqueeze(1), late.unsqueeze(0)), {12, 15, 16, 20}));
    CHECK(agrees(deconv(wide.reshape({1, 1, 2}), wide.reshape({1, 1, 2})), {9, 24, 16}));
  }
  dev.trim();
}

TEST_CASE("more than 2^32 elements are counted", "[field][huge]") {
  const auto x = ones<float>({4096}).broadcast_to({5 << 18, 4096});
  CHECK(sum(x).item() == 0x5p30F);
}

}  // namespace
}  // namespace weft_test
