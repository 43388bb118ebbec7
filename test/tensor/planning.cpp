// What fuses into one pass, as explain tells it and as it runs.
#include <utility>

#include <reference/products.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

TEST_CASE("elementwise work fuses with the heavy operation beside it", "[explain]") {
  ON_EACH_DEVICE(dev);
  const auto x = ramp({1, 4, 6, 6}, dev);
  const auto w = ramp({4, 4, 2, 2}, dev);
  const auto bias = ramp({4}, dev);
  const device_stats before = dev.stats();
  for (const lazy<float>& fused : std::initializer_list<lazy<float>>{
           x * 2.0F + x.transpose(), relu(matmul(x, x) + x), gemm(2, x, x, 3, x),
           relu(deconv(x, w, bias, {.stride = 2}) * 0.5F),
           batch_norm(conv(x, w), bias, bias, bias, bias), resize(x * 2.0F, {9, 9}) * 2.0F,
           sum_square(x * 2.0F, 1) * 2.0F, l2_norm(x * 2.0F), relu(max_pool(x, 2))}) {
    const explanation plan = explain(fused);
    INFO(plan.text);
    CHECK(plan.passes == 1);
    CHECK(plan.temporary_bytes == 0);
    CHECK((plan.text.find("global ") != std::string::npos) == (dev != cpu()));
  }
  CHECK(dev.stats().kernels_launched == before.kernels_launched);
  CHECK(dev.stats().allocations == before.allocations);
}

TEST_CASE("a pass holds one heavy operation", "[explain]") {
  const auto x = ramp({6, 6});
  const explanation chained = explain(matmul(relu(matmul(x, x)), x));
  CHECK(chained.passes == 2);
  CHECK(chained.temporary_bytes == 6 * 6 * 4);
  CHECK(explain(matmul(x, x) + matmul(x, x.transpose())).passes == 2);
  CHECK(explain(matmul(x * 2.0F, x)).passes == 2);
  CHECK(explain(x + sum(x)).temporary_bytes == 4);
  CHECK(explain(resize(exp(x), {60, 60})).passes == 2);
}

TEST_CASE("a heavy operation used twice is computed once", "[explain]") {
  ON_EACH_DEVICE(dev);
  const auto x = noise({6, 6}, 1, dev);
  const auto product = matmul(x, x);
  const reference::array expected = reference::matmul(array_of(x), array_of(x));
  CHECK(explain(product * product).passes == 1);
  CHECK(matches(product * product, expected * expected));
  CHECK(explain(product + product.transpose()).passes == 2);
  CHECK(matches(product + product.transpose(), expected + permute(expected, {1, 0})));
}

template <std::size_t... Terms>
auto sum_of_terms(const std::vector<tensor<float>>& terms, std::index_sequence<Terms...> /*all*/) {
  return (... + terms[Terms]);
}

TEST_CASE("a tree with more operands than a kernel takes is split", "[explain][field]") {
  ON_EACH_DEVICE(dev);
  std::vector<tensor<float>> terms;
  lazy<float> total = zeros<float>({2}, dev);
  for (int i = 1; i <= 300; ++i) {
    terms.push_back(vector_of({1, static_cast<double>(i)}, dev));
    total = total + terms.back();
  }
  CHECK(explain(total).passes > 1);
  CHECK(agrees(total, {300, 300 * 301 / 2.0}));
  CHECK(agrees(sum_of_terms(terms, std::make_index_sequence<40>()), {40, 40 * 41 / 2.0}));
  CHECK(sum(concat(terms, 0)).item() == 300 + 300 * 301 / 2.0);
}

TEST_CASE("many operands of the highest rank fit a kernel's arguments", "[explain][field]") {
  ON_EACH_DEVICE(dev);
  const ints shape{2, 2, 2, 2, 2, 2, 2, 2};
  ints order{7, 5, 3, 1, 6, 4, 2, 0};
  lazy<float> total = zeros<float>(shape, dev);
  reference::array expected = array_of(total);
  for (std::uint32_t i = 0; i < 15; ++i) {
    std::swap(order[0], order[i % 8]);
    const auto term = noise(shape, i, dev).permute(order);
    total = total + term;
    expected = expected + array_of(term.to(cpu()));
  }
  CHECK(matches(total, expected));
}

}  // namespace
}  // namespace weft_test
