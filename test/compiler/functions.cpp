// What compile() promises its caller.
#include <atomic>
#include <thread>

#include <reference/products.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

TEST_CASE("a function runs once for each signature", "[compile]") {
  ON_EACH_DEVICE(dev);
  int calls = 0;
  const auto scaled = compile([&](const tensor<float>& x, float by) {
    ++calls;
    return x * by;
  });
  const auto rows = ramp({3, 2}, dev);
  CHECK(agrees(scaled(rows.select(0, 0), 2.0F), {0, 2}));
  CHECK(agrees(scaled(rows.select(0, 2), 2.0F), {8, 10}));
  CHECK(agrees(scaled(vector_of({7, 8}, dev), 2.0F), {14, 16}));
  CHECK(calls == 1);
  CHECK(agrees(scaled(rows.select(0, 1), 3.0F), {6, 9}));
  CHECK(agrees(scaled(rows.select(0, 1).flip(0), 3.0F), {9, 6}));
  CHECK(agrees(scaled(rows.select(1, 1), 3.0F), {3, 9, 15}));
  CHECK(agrees(scaled(rows.select(0, 0), 2.0F), {0, 2}));
  CHECK(calls == 4);
}

TEST_CASE("arguments may be the same tensor in one call and not in the next", "[compile]") {
  ON_EACH_DEVICE(dev);
  const auto difference = compile([](const auto& a, const auto& b) { return a - b; });
  const auto x = ramp({4}, dev);
  CHECK(agrees(difference(x, x), {0, 0, 0, 0}));
  CHECK(agrees(difference(x, ones<float>({4}, dev)), {-1, 0, 1, 2}));
  CHECK(agrees(difference(x.slice(0, 0, 3), x.slice(0, 1, 4)), {-1, -1, -1}));
  CHECK(agrees(difference(x * 2.0F, x), {0, 1, 2, 3}));
}

TEST_CASE("results are new tensors, arranged and ordered as the function's", "[compile]") {
  ON_EACH_DEVICE(dev);
  const auto kept = ramp({2}, dev);
  const auto all = compile([&](const tensor<float>& x, const std::vector<tensor<float>>& more) {
    const tensor twice = x * 2.0F;
    return std::tuple(x, twice.transpose(), std::vector{twice, twice, kept}, more[1] - x);
  });
  const auto x = ramp({2, 2}, dev);
  const auto [same, turned, several, last] = all(x, std::vector{x, kept});
  REQUIRE(several.size() == 3);
  CHECK(turned.strides() == ints{1, 2});
  for (const tensor<float>& each : {same, several[0], several[2]}) each.assign(9);
  CHECK(agrees(x, {0, 1, 2, 3}));
  CHECK(agrees(kept, {0, 1}));
  CHECK(agrees(turned, {0, 4, 2, 6}));
  CHECK(agrees(several[1], {0, 2, 4, 6}));
  CHECK(agrees(last, {0, 0, -2, -2}));
  CHECK(compile([](int) { return std::vector<tensor<float>>(); })(1).empty());
}

TEST_CASE("captured tensors are read on every call", "[compile]") {
  ON_EACH_DEVICE(dev);
  const auto w = ramp({2, 2}, dev);
  const auto layer = compile([&](const tensor<float>& x) {
    const tensor doubled = w * 2.0F;
    return matmul(x, doubled) + freeze(w);
  });
  const auto x = make({2, 2}, {1, 0, 0, 1}, dev);
  CHECK(agrees(layer(x), {0, 3, 6, 9}));
  w.assign(1);
  CHECK(agrees(layer(x), {3, 3, 3, 3}));
}

TEST_CASE("a function that reads a captured value follows it", "[compile]") {
  ON_EACH_DEVICE(dev);
  const auto gain = vector_of({2}, dev);
  int calls = 0;
  const auto scaled = compile([&](const tensor<float>& x) {
    ++calls;
    return x * gain.item();
  });
  const auto x = ramp({2}, dev);
  CHECK(agrees(scaled(x), {0, 2}));
  CHECK(agrees(scaled(x), {0, 2}));
  CHECK(calls == 1);
  gain.assign(5);
  CHECK(agrees(scaled(x), {0, 5}));
}

TEST_CASE("compiled functions call one another", "[compile]") {
  ON_EACH_DEVICE(dev);
  const auto inner = compile([](const tensor<float>& x) { return x * 2.0F; });
  const auto outer = compile([&](const tensor<float>& x) { return inner(inner(x) - x); });
  const auto x = ramp({3}, dev);
  CHECK(agrees(outer(x), {0, 2, 4}));
  CHECK(agrees(inner(x), {0, 2, 4}));
  CHECK(outer.explain(x).passes == 1);
}

TEST_CASE("a later call is a replay, which allocates only its results", "[compile]") {
  ON_EACH_DEVICE(dev);
  const auto w = freeze(noise({8, 8, 3, 3}, 1, dev));
  const auto network = compile([&](const tensor<float>& x) {
    const tensor y = relu(conv(x, w, {.padding = 1}));
    return sum(resize(conv(y, w), {9, 9}), {0, 1, 2, 3}, keep_dims) * 2.0F;
  });
  const auto x = noise({1, 8, 6, 6}, 2, dev);
  const float expected = network(x).item();
  const auto other = x.clone();
  const device_stats before = dev.stats();
  const int64_t chosen = backend_of(dev).launches_chosen;
  const tensor again = network(other);
  CHECK(backend_of(dev).launches_chosen == chosen);
  CHECK(dev.stats().plans_made == before.plans_made);
  CHECK(dev.stats().programs_built == before.programs_built);
  CHECK(dev.stats().allocations <= before.allocations + 1);
  CHECK(dev.stats().kernels_launched > before.kernels_launched);
  CHECK(again.item() == expected);
}

TEST_CASE("the plans that are kept are bounded, and go with their function", "[compile]") {
  cpu().trim();
  const int64_t before = cpu().stats().bytes_in_use;
  {
    int calls = 0;
    const auto shifted = compile([&](const tensor<float>& x, int by) {
      ++calls;
      return x - full<float>({1}, by) - arange<float>(1000);
    });
    const auto x = zeros<float>({1000});
    for (int by = 0; by < 500; ++by) REQUIRE(shifted(x, by)(1) == static_cast<float>(-by - 1));
    CHECK(cpu().stats().bytes_in_use - before < 100 * 4000);
    shifted(x, 499);
    CHECK(calls == 500);
  }
  CHECK(cpu().stats().bytes_in_use == before);
}

TEST_CASE("threads share a function, which still runs once", "[compile][threads]") {
  ON_EACH_DEVICE(dev);
  const auto w = freeze(noise({16, 16}, 1, dev));
  int calls = 0;
  const auto layers = compile([&](const tensor<float>& x) {
    ++calls;
    return matmul(relu(matmul(x, w)), w);
  });
  std::atomic<int> wrong = 0;
  const auto work = [&](std::uint32_t seed) {
    const auto x = noise({5, 16}, seed, dev);
    const std::vector<float> expected = matmul(relu(matmul(x, w)), w).to_vector();
    for (int i = 0; i < 50; ++i) wrong += layers(x).to_vector() != expected ? 1 : 0;
  };
  std::vector<std::thread> threads;
  for (std::uint32_t seed = 0; seed < 4; ++seed) threads.emplace_back(work, seed);
  for (std::thread& each : threads) each.join();
  CHECK(wrong == 0);
  CHECK(calls == 1);
}

}  // namespace
}  // namespace weft_test
