// Prints the instruction set that was picked, if its kernels give the right values.
#include <cmath>
#include <cstdio>

#include <weft/core.hpp>

bool includes_boost();
weft::tensor<float> sum_of_roots(const weft::tensor<float>& x);

namespace {

// Small integers, so that every sum is exact.
template <class T>
weft::tensor<T> whole_numbers(const weft::ints& shape, std::uint64_t seed) {
  return weft::round(weft::random_uniform<T>(shape, -4, 4, seed));
}

template <class T>
bool multiplies() {
  constexpr int m = 101, n = 131, k = 71;
  const auto a = whole_numbers<T>({m, k}, 1), b = whole_numbers<T>({k, n}, 2);
  std::vector<T> right;
  for (int i = 0; i < m * n; ++i) {
    T sum = 1;
    for (int j = 0; j < k; ++j) sum += a(i / n, j) * b(j, i % n);
    right.push_back(sum);
  }
  return (weft::matmul(a, b) + 1).to_vector() == right;
}

bool deconvolves() {
  constexpr int inputs = 19, outputs = 21, length = 50, taps = 4, longer = 2 * length + 2;
  const auto x = whole_numbers<float>({1, inputs, length}, 3);
  const auto w = whole_numbers<float>({inputs, outputs, taps}, 4);
  std::vector<float> right(outputs * longer);
  for (int i = 0; i < inputs * length; ++i) {
    for (int j = 0; j < outputs * taps; ++j) {
      const int at = j / taps * longer + i % length * 2 + j % taps;
      right[static_cast<std::size_t>(at)] +=
          x(0, i / length, i % length) * w(i / length, j / taps, j % taps);
    }
  }
  return weft::deconv(x, w, {.stride = 2}).to_vector() == right;
}

}  // namespace

int main() {
  if (!multiplies<float>() || !multiplies<double>() || !deconvolves()) return 1;
  const float total = sum_of_roots(weft::square(weft::arange<float>(100))).item();
  if (includes_boost() || std::abs(total - 5050) > 0.01F) return 2;
  std::puts(weft::cpu().name().c_str());
}
