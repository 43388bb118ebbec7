// Norms and means whose sums leave the range of their type, against long double.
#include <algorithm>
#include <cfenv>

#include <support/arrays.hpp>

namespace weft_test {
namespace {

// Lines of every size of value: each has one power of two, times small integers.
template <class T>
class sized_lines {
 public:
  sized_lines(int64_t length, const device& dev) : length_(static_cast<std::size_t>(length)) {
    constexpr int top = limits::max_exponent - 2;
    constexpr int bottom = limits::min_exponent - limits::digits;
    std::vector<T> sizes{0, 1, limits::max() / 3};
    for (const int twos : {top, top - 12, top / 2 + 5, top / 2, top / 3, -top / 3, -top / 2 + 8,
                           -top / 2 - 4, bottom / 2 - 4, -top, bottom + 8, bottom}) {
      sizes.push_back(std::ldexp(T{1}, twos));
    }
    for (const T size : sizes) {
      for (int64_t i = 0; i < length; ++i) values_.push_back(size * T(i % 5 == 1 ? -2 : 3 - i % 2));
    }
    // And one whose values rise through all of them.
    for (std::size_t i = 0; i < length_; ++i) {
      values_.push_back(sizes[sizes.size() - 1 - i * 12 / length_]);
    }
    rows = from_values<T>({sizes.size() + 1, length}, values_, dev);
  }

  // The lines lie along memory in one, and across it in the other.
  std::vector<tensor<T>> layouts() const { return {rows, stored_in({1, 0}, rows)}; }

  verdict has_norms(const tensor<T>& actual) const {
    return is_close(actual, [&](std::size_t line) { return std::sqrt(sum_of(line, 2)); });
  }

  verdict has_means(const tensor<T>& actual) const {
    return is_close(actual, [&](std::size_t line) { return sum_of(line, 1) / length_; });
  }

  verdict is_normalized(const tensor<T>& actual, long double epsilon) const {
    long double norm = 0;
    return is_close(actual, [&](std::size_t i) {
      if (i % length_ == 0) norm = std::sqrt(std::max(sum_of(i / length_, 2), epsilon));
      return values_[i] / norm;
    });
  }

  tensor<T> rows;

 private:
  using limits = std::numeric_limits<T>;

  long double sum_of(std::size_t line, int power) const {
    long double total = 0;
    for (std::size_t i = 0; i < length_; ++i) {
      const long double value = values_[line * length_ + i];
      total += power == 2 ? value * value : value;
    }
    return total;
  }

  static verdict is_close(const tensor<T>& actual,
                          const std::function<long double(std::size_t)>& exact) {
    std::vector<double> expected;
    std::vector<double> bounds;
    for (std::size_t i = 0; i < static_cast<std::size_t>(actual.size()); ++i) {
      expected.push_back(static_cast<T>(exact(i)));
      bounds.push_back(std::abs(expected[i]) * 16 * limits::epsilon() + limits::denorm_min());
    }
    return within(values_of(actual), expected, bounds);
  }

  std::size_t length_;
  std::vector<T> values_;
};

template <class T>
void check_sized_lines(int64_t length, const device& dev) {
  const sized_lines<T> lines(length, dev);
  for (const tensor<T>& x : lines.layouts()) {
    CAPTURE(x.shape(), x.strides());
    CHECK(lines.has_norms(l2_norm(x, 1)));
    CHECK(lines.has_means(mean(x, 1)));
    for (const double epsilon : {0.0, 1e-320, 1e-70, 1e-30, 1e-12, 1e60, 1e100, 1e300}) {
      INFO("epsilon 1e" << std::log10(epsilon));
      CHECK(lines.is_normalized(l2_normalize(x, 1, epsilon), epsilon));
      // Two axes take the route of several passes.
      CHECK(lines.is_normalized(l2_normalize(x.unsqueeze(1), {1, 2}, epsilon), epsilon));
    }
  }
}

TEST_CASE("norms are right where squares leave the range", "[reduce][l2_normalize][field]") {
  ON_EACH_DEVICE(dev);
  CHECK(within(values_of(l2_norm(vector_of({3e20, 4e20}, dev))), {5e20}, {1e14}));
  CHECK(within(values_of(l2_norm(vector_of({3e-25, 4e-25}, dev))), {5e-25}, {1e-31}));
  CHECK(agrees(l2_normalize(vector_of({3e20, 4e20}, dev), 0), {0.6, 0.8}, 1e-6));
  CHECK(agrees(l2_normalize(vector_of({1, inf}, dev), 0), {0, nan}));
  const auto x = make({4, 2}, {1, inf, -inf, inf, nan, 1e30, 3e38, 3e38}, dev);
  CHECK(agrees(l2_norm(x, 1), {inf, inf, nan, inf}));
  CHECK(agrees(mean(x, 1), {inf, nan, nan, 3e38F}));
}

TEST_CASE("norms and means take values of every size", "[reduce][l2_normalize][field][long]") {
  ON_EACH_DEVICE(dev);
  check_sized_lines<double>(45, dev);
  check_sized_lines<float>(9001, dev);
  if (dev == cpu()) check_sized_lines<float>(3, dev);  // which has a loop of its own there
}

TEST_CASE("a line that is shared among threads or kernels keeps its range", "[reduce][long]") {
  ON_EACH_DEVICE(dev);
  constexpr int root = 1001;
  for (const float value : {0.0F, 1e-42F, 1e-30F, 1e30F}) {
    const auto x = full<float>({root * root}, value, dev);
    const double norm = double{value} * root;
    CHECK(within(values_of(l2_norm(x)), {norm}, {norm * 1e-5}));
  }
  constexpr float highest = std::numeric_limits<float>::max();
  CHECK(agrees(mean(full<float>({root * root}, highest, dev)), {highest}, 1e-5));
}

TEST_CASE("a norm leaves the caller's underflow flag raised", "[reduce]") {
  const auto x = zeros<float>({4});
  std::feraiseexcept(FE_UNDERFLOW);
  CHECK(l2_norm(x).item() == 0);
  CHECK(std::fetestexcept(FE_UNDERFLOW) != 0);
}

}  // namespace
}  // namespace weft_test
