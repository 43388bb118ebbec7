// Plain statements go through the compiler too, and their plans are kept.
#include <reference/products.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

TEST_CASE("a statement's plan serves other tensors, offsets and scalars", "[statement]") {
  ON_EACH_DEVICE(dev);
  const auto stack = noise({4, 3, 3}, 1, dev);
  int64_t plans = 0;
  for (int i = 0; i < 4; ++i) {
    const tensor<float> x = stack.select(0, i);
    const reference::array given = array_of(x);
    CHECK(matches(matmul(x, x) * static_cast<float>(i), reference::matmul(given, given) * i));
    if (i == 0) plans = dev.stats().plans_made;
  }
  CHECK(dev.stats().plans_made == plans);
}

TEST_CASE("statements that differ only in their attributes are told apart", "[statement]") {
  const auto x = vector_of({3, 4});
  for (int round = 0; round < 2; ++round) {
    for (int norm = 5; norm < 45; ++norm) {
      CHECK(agrees(l2_normalize(x, 0, norm * norm), {3.0 / norm, 4.0 / norm}, 1e-6));
    }
  }
}

TEST_CASE("eval of several expressions computes what they share once", "[statement]") {
  ON_EACH_DEVICE(dev);
  const auto x = noise({6, 6}, 1, dev);
  const reference::array product = reference::matmul(array_of(x), array_of(x));
  const int64_t before = dev.stats().kernels_launched;
  const auto [twice, same, plain] = eval(matmul(x, x) * 2.0F, x, matmul(x, x));
  CHECK(dev.stats().kernels_launched == before + 1);
  CHECK(matches(twice, product * 2));
  CHECK(matches(plain, product));
  x.assign(1);
  CHECK(min(same).item() == 1);
  if (dev != cpu()) CHECK_FAILS(eval(x * 2.0F, ramp({1}) * 2.0F), "device_error: eval");
}

TEST_CASE("an expression's contiguous() costs no pass", "[statement]") {
  const auto x = stored_in(channels_last, ramp({1, 2, 2, 2}));
  const lazy<float> planar = (x * 2.0F).contiguous();
  CHECK(explain(planar).passes == 1);
  CHECK(eval(planar).is_contiguous());
  CHECK(agrees(planar, {0, 2, 4, 6, 8, 10, 12, 14}));
}

TEST_CASE("a concat of lazy tiles holds one tile's temporary at a time", "[statement][field]") {
  const auto w = noise({4, 4, 3, 3}, 1);
  std::vector<lazy<float>> tiles;
  for (std::uint32_t i = 0; i < 64; ++i)
    tiles.emplace_back(relu(conv(noise({1, 4, 10, 10}, i), w)));
  for (lazy<float>& tile : tiles) tile = conv(tile, w);
  const explanation plan = explain(concat(tiles, 0));
  CHECK(plan.passes == 128);
  CHECK(plan.temporary_bytes == 4 * 8 * 8 * 4);
  CHECK(matches(eval(concat(tiles, 0)).slice(0, 40, 41), array_of(tiles[40])));
}

}  // namespace
}  // namespace weft_test
