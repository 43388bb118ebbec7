// matmul and gemm.
#include <utility>

#include <reference/products.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

static_assert(holds<decltype(matmul(tensor<half>(), tensor<half>())), half>);
static_assert(holds<decltype(matmul(tensor<half>(), tensor<float>())), float>);
static_assert(holds<decltype(matmul(tensor<float>(), tensor<double>())), double>);

template <class A, class B>
verdict multiplies(const tensor<A>& a, const tensor<B>& b) {
  return matches(matmul(a, b), reference::matmul(array_of(a), array_of(b)));
}

TEST_CASE("matmul takes vectors, matrices and broadcast batches", "[matmul]") {
  ON_EACH_DEVICE(dev);
  CHECK(matches(matmul(ramp({2, 3}, dev), ramp({3, 2}, dev)), {{2, 2}, {10, 13, 28, 40}}));
  const std::vector<std::pair<ints, ints>> shapes{{{5}, {5}},
                                                  {{5}, {2, 5, 3}},
                                                  {{2, 3, 5}, {5}},
                                                  {{2, 1, 3, 5}, {4, 5, 2}},
                                                  {{1, 2, 1, 2, 1, 2, 3, 5}, {2, 1, 5, 2}}};
  for (const auto& [left, right] : shapes) {
    INFO(left << " by " << right);
    CHECK(multiplies(noise(left, 1, dev), noise(right, 2, dev)));
  }
}

TEST_CASE("matmul reads any strides without a pass of their own", "[matmul]") {
  ON_EACH_DEVICE(dev);
  const auto a = noise({33, 17}, 1, dev).transpose();
  const auto b = noise({33, 40}, 2, dev).flip(0).slice(1, 1, 40, 2);
  CHECK(multiplies(a, b));
  CHECK(explain(matmul(a, b)).passes == 1);
}

TEST_CASE("products are right on both sides of each of the CPU's choices", "[matmul]") {
  for (const int m : {2, 5, 7, 12, 13, 31, 257}) {
    for (const auto& [n, k] : {std::pair{5, 1},
                               {8, 1031},
                               {16, 37},
                               {19, 40},
                               {24, 13},
                               {48, 9},
                               {64, 1100},
                               {141, 8},
                               {160, 21},
                               {1040, 19}}) {
      CAPTURE(m, n, k);
      const auto a = noise({m, k}, 1);
      const auto b = noise({k, n}, 2);
      const reference::array expected = reference::matmul(array_of(a), array_of(b));
      CHECK(matches(matmul(a, b), expected));
      CHECK(matches(matmul(a, tensor<half>(b)) * 2, expected * 2));
    }
  }
}

TEST_CASE("a narrow product of odd depth keeps a NaN to its own row", "[matmul]") {
  const auto a = ones<float>({100, 7});
  a.slice(0, 51, 52).slice(1, 0, 1).assign(nan);
  for (const int n : {6, 8, 16, 24}) CHECK(multiplies(a, ones<float>({7, n})));
}

TEST_CASE("a few rows of great depth are summed in slices", "[matmul]") {
  const auto b = noise({4301, 133}, 1);
  CHECK(multiplies(noise({4301}, 2), b));
  CHECK(multiplies(noise({3, 4301}, 3), b));
}

TEST_CASE("matmul promotes its types", "[matmul]") {
  ON_EACH_DEVICE(dev);
  CHECK(multiplies(noise<half>({9, 20}, 1, dev), noise({20, 7}, 2, dev)));
  CHECK(multiplies(noise({9, 20}, 1, dev), noise<double>({20, 7}, 2, dev)));
}

TEST_CASE("half accumulates in float, and float keeps all its bits", "[matmul]") {
  ON_EACH_DEVICE(dev);
  const tensor<float> counts = matmul(ones<half>({16, 4099}, dev), ones<half>({4099, 16}, dev));
  CHECK(matches(counts, reference::full({16, 16}, 4099)));

  auto diagonal = zeros<float>({128, 128});
  for (int i = 0; i < 128; ++i) diagonal.ref(i, i) = 1;
  const auto a = random_uniform<float>({128, 128}, -1, 1, 1, dev);
  CHECK(matches(matmul(a, diagonal.to(dev)), array_of(a)));
}

TEST_CASE("gemm scales, and adds a broadcast c", "[matmul]") {
  ON_EACH_DEVICE(dev);
  const auto c = vector_of({100, 200}, dev);
  CHECK(agrees(gemm(2, ramp({2, 3}, dev), ramp({3, 2}, dev), 0.5, c), {70, 126, 106, 180}));
  CHECK(agrees(gemm(2, ramp({2, 0}, dev), ramp({0, 2}, dev), 0.5, c), {50, 100, 50, 100}));
}

TEST_CASE("a beta of 0 does not read c", "[matmul][field]") {
  ON_EACH_DEVICE(dev);
  auto c = full<float>({17, 19}, NAN, dev);
  c.assign(gemm(1, ones<float>({17, 3}, dev), ones<float>({3, 19}, dev), 0, c));
  CHECK(matches(c, reference::full({17, 19}, 3)));
}

TEST_CASE("matmul and gemm check their shapes", "[matmul][messages]") {
  const auto a = ramp({2, 3});
  CHECK_FAILS(matmul(a, a), "shape_error: matmul", "[2, 3]", "[2, 3]");
  CHECK_FAILS(matmul(a, ramp({})), "shape_error: matmul", "[]");
  CHECK_FAILS(matmul(ramp({2, 1, 1}), ramp({3, 1, 1})), "shape_error: matmul", "broadcast");
  CHECK_FAILS(gemm(1, a, a, 1, a), "shape_error: gemm", "[2, 3]");
  CHECK_FAILS(gemm(1, a, a.transpose(), 1, a), "shape_error: gemm", "[2, 3]", "[2, 2]");
  CHECK_FAILS(gemm(1, a, a.transpose(), 0, ramp({2, 2, 2})), "shape_error: gemm", "[2, 2, 2]");
}

}  // namespace
}  // namespace weft_test
