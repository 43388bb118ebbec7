// The values of the elementwise operations.
#include <algorithm>
#include <functional>
#include <numbers>

#include <support/arrays.hpp>

namespace weft_test {
namespace {

struct unary_case {
  const char* name;
  std::vector<double> actual;
  double (*expected)(double);
  // In units of the result's last place, or of 1's where the definition cancels.
  double relative;
  double absolute = 0;
};

double logistic(double x) {
  return 1 / (1 + std::exp(-x));
}

// The bounds are those that the OpenCL specification sets for its built-in functions.
template <class T>
std::vector<unary_case> unary_cases(const tensor<T>& t) {
  using std::numbers::sqrt2;
  return {
      {"-", values_of(-t), [](double x) { return -x; }, 0},
      {"abs", values_of(abs(t)), [](double x) { return std::abs(x); }, 0},
      {"floor", values_of(floor(t)), [](double x) { return std::floor(x); }, 0},
      {"ceil", values_of(ceil(t)), [](double x) { return std::ceil(x); }, 0},
      {"round", values_of(round(t)), [](double x) { return std::nearbyint(x); }, 0},
      {"relu", values_of(relu(t)), [](double x) { return x < 0 ? 0 : x; }, 0},
      {"leaky_relu", values_of(leaky_relu(t, 0.25)), [](double x) { return x < 0 ? x / 4 : x; }, 0},
      {"clamp", values_of(clamp(t, -1, 2)), [](double x) { return std::clamp(x, -1.0, 2.0); }, 0},
      {"square", values_of(square(t)), [](double x) { return x * x; }, 0.5},
      {"1 / x", values_of(1 / t), [](double x) { return 1 / x; }, 2.5},
      {"sqrt", values_of(sqrt(t)), [](double x) { return std::sqrt(x); }, 3},
      {"rsqrt", values_of(rsqrt(t)), [](double x) { return 1 / std::sqrt(x); }, 2},
      {"exp", values_of(exp(t)), [](double x) { return std::exp(x); }, 3},
      {"log", values_of(log(t)), [](double x) { return std::log(x); }, 3},
      {"sin", values_of(sin(t)), [](double x) { return std::sin(x); }, 4},
      {"cos", values_of(cos(t)), [](double x) { return std::cos(x); }, 4},
      {"tanh", values_of(tanh(t)), [](double x) { return std::tanh(x); }, 5},
      {"erf", values_of(erf(t)), [](double x) { return std::erf(x); }, 16},
      {"sigmoid", values_of(sigmoid(t)), logistic, 6},
      {"silu", values_of(silu(t)), [](double x) { return x == -inf ? 0 : x * logistic(x); }, 7},
      {"gelu", values_of(gelu(t)),
       [](double x) { return x == -inf ? 0 : x / 2 * (1 + std::erf(x / sqrt2)); }, 16, 16},
  };
}

template <class T>
void check_unary_functions(const device& dev) {
  std::vector<double> inputs{0, 1e-9, -1e-9, 80, -80, 1e4, -1e4, 8388609, 1e18, inf, -inf, nan};
  for (int i = -400; i <= 400; ++i) inputs.insert(inputs.end(), {i / 8.0, i / 173.0});
  const tensor<T> t = vector_of<T>(inputs, dev);
  inputs = values_of(t);
  for (const unary_case& each : unary_cases(t)) {
    std::vector<double> expected;
    std::vector<double> bounds;
    for (const double x : inputs) {
      const double y = each.expected(x);
      expected.push_back(std::abs(y) > std::numeric_limits<T>::max() ? y * inf : y);
      bounds.push_back((each.relative * std::abs(y) + each.absolute) *
                           std::numeric_limits<T>::epsilon() +
                       std::numeric_limits<T>::min());
    }
    INFO(each.name);
    CHECK(within(each.actual, expected, bounds));
  }
}

TEST_CASE("functions of one float are accurate to a few last places", "[elementwise]") {
  ON_EACH_DEVICE(dev);
  check_unary_functions<float>(dev);
}

TEST_CASE("functions of one double are accurate to a few last places", "[elementwise]") {
  ON_EACH_DEVICE(dev);
  check_unary_functions<double>(dev);
}

TEST_CASE("operands broadcast as NumPy's do", "[elementwise]") {
  ON_EACH_DEVICE(dev);
  const auto a = noise({2, 1, 19}, 1, dev);
  const auto b = noise({3, 1}, 2, dev);
  CHECK(matches(a - b, zip(array_of(a), array_of(b), std::minus<>())));
  CHECK(matches(make({}, {2}, dev) - b, map(array_of(b), [](double x) { return 2 - x; })));
  CHECK((a - ramp({0, 1}, dev)).shape() == ints{2, 0, 19});
}

TEST_CASE("comparisons and logic follow IEEE and C++", "[elementwise]") {
  ON_EACH_DEVICE(dev);
  const auto a = vector_of({1, 2, 3, nan, 0}, dev);
  const auto b = vector_of({2, 2, 0, nan, 0}, dev);
  // One bit for each operator, so that one program computes them all.
  const auto order = (a < b) * 1 + (a <= b) * 2 + (a > b) * 4 + (a >= b) * 8;
  CHECK(agrees(order + (a == b) * 16 + (a != b) * 32, {35, 26, 44, 32, 26}));
  CHECK(agrees((a && b) * 1 + (a || b) * 2 + (!b) * 4, {3, 3, 6, 3, 4}));
  CHECK(agrees(where(a < 3, a, -1), {1, 2, -1, -1, 0}));
  CHECK(agrees(where(a < 3, 0.5, 2), {0.5, 0.5, 2, 2, 0.5}));
}

TEST_CASE("NaN passes through minimum, maximum and clamp, from either side", "[elementwise]") {
  ON_EACH_DEVICE(dev);
  const auto a = vector_of({1, nan, 5, -inf}, dev);
  const auto b = vector_of({2, 2, nan, inf}, dev);
  CHECK(agrees(minimum(a, b), {1, nan, nan, -inf}));
  CHECK(agrees(maximum(a, b), {2, nan, nan, inf}));
  CHECK(agrees(clamp(a, b, 3), {2, nan, nan, 3}));
}

TEST_CASE("pow handles negative bases and zeros", "[elementwise]") {
  ON_EACH_DEVICE(dev);
  const auto base = vector_of({2, -2, -2, -2, 0, 0, 0, 9, nan, 1, inf}, dev);
  const auto power = vector_of({3, 3, 2, 0.5, 0, 2, -1, -0.5, 0, nan, -1}, dev);
  CHECK(agrees(pow(base, power), {8, -8, 4, nan, 1, 0, inf, 1 / 3.0, 1, 1, 0}, 16 * 0x1p-23));
}

TEST_CASE("prelu takes a slope for each channel", "[elementwise][messages]") {
  ON_EACH_DEVICE(dev);
  const auto x = make({1, 2, 2}, {-4, 4, -4, 4}, dev);
  CHECK(agrees(prelu(x, vector_of({0.5, 2}, dev)), {-2, 4, -8, 4}));
  CHECK_FAILS(prelu(ramp({2}), ramp({2})), "shape_error: prelu: input [2] needs a channel axis");
  CHECK_FAILS(prelu(x, ramp({3}, dev)), "shape_error: prelu", "[3]");
}

TEST_CASE("integer arithmetic wraps at every step", "[elementwise]") {
  ON_EACH_DEVICE(dev);
  const auto bytes = vector_of<uint8_t>({200, 0, 16}, dev);
  CHECK(agrees(bytes + bytes > 150, {0, 0, 0}));
  CHECK(agrees(square(bytes) - 1, {63, 255, 255}));
  CHECK(agrees(abs(vector_of<int8_t>({-128, -5}, dev)) / 2, {-64, 2.5}));
  const auto words = vector_of<int32_t>({INT32_MAX, INT32_MIN}, dev);
  CHECK(agrees(where(words + 1 > words, -words, words * 2), {-2, INT32_MIN}));
  const auto longest = full<int64_t>({}, INT64_MAX, dev);
  CHECK((longest * longest + longest).item() == INT64_MIN);
}

TEST_CASE("functions that keep integers keep all their bits", "[elementwise]") {
  ON_EACH_DEVICE(dev);
  const auto x = from_values<int64_t>({2}, {INT64_MAX - 1, 1 - INT64_MAX}, dev);
  CHECK(maximum(relu(round(floor(ceil(x)))), minimum(abs(x), 7)).to_vector() ==
        std::vector<int64_t>{INT64_MAX - 1, 7});
}

TEST_CASE("an expression has one value, wherever it is cut", "[elementwise][field]") {
  ON_EACH_DEVICE(dev);
  const auto peak = vector_of({0, 1.7e10, 0}, dev);
  CHECK(max(peak * 0.3F - max(peak * 0.3F)).item() == 0);

  // A product that was fused into the difference would leave its rounding error.
  const auto x = random_uniform<float>({67, 3}, -9, 9, 1, dev);
  const tensor<float> products = x * 0.3F;
  const tensor<float> squares = square(x);
  const std::vector<double> nothing(201, 0);
  CHECK(agrees(x * 0.3F - products, nothing));
  CHECK(agrees(squares - square(x), nothing));
  CHECK(agrees(silu(x) - eval(silu(x)), nothing));
  CHECK(agrees(sum_square(x * 0.3F, 1), values_of(sum_square(products, 1))));

  // Nor does a value depend on its neighbours in a vector.
  const tensor<float> beside_extremes = x.clone();
  beside_extremes.select(1, 0).assign(-1e30F);
  CHECK(
      agrees(eval(silu(beside_extremes)).slice(1, 1, 3), values_of(eval(silu(x)).slice(1, 1, 3))));
}

// weft::compiled runs these as several loops, a block at a time.
TEST_CASE("costly operations nest, with any operands and length of row", "[elementwise]") {
  for (const int64_t columns : {1, 15, 16, 50, 530, 5000}) {
    CAPTURE(columns);
    const auto x = random_uniform<float>({37, columns}, -2, 2, 1);
    const auto per_row = random_uniform<float>({37, 1}, 1, 2, 2);
    const auto per_column = random_uniform<double>({columns}, 1, 2, 3);
    const tensor<float> powers = exp(eval(x * 0.5F));
    const tensor<float> rounded = cast<half>(eval(powers / per_row));
    const tensor<double> in_steps = eval(eval(3.0 / per_column) * rounded) - eval(tanh(x));
    const auto whole = 3.0 / per_column * cast<half>(exp(x * 0.5F) / per_row) - tanh(x);
    CHECK(agrees(whole, values_of(in_steps)));

    const tensor<float> sums = powers + x;
    x.assign(exp(x * 0.5F) + x);
    CHECK(agrees(x, values_of(sums)));
  }
}

}  // namespace
}  // namespace weft_test
