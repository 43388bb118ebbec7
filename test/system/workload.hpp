// One of each kind of pass, for the tests that hold of them all.
#pragma once

#include <support/arrays.hpp>

namespace weft_test {

// `x` is [N, C, H, W] and `w` is [C, C, 3, 3].
inline std::vector<lazy<float>> every_kind_of_pass(const tensor<float>& x, const tensor<float>& w) {
  const auto rows = x.reshape({x.shape()[0] * x.shape()[1], -1});
  return {tanh(x) * x + x,
          matmul(rows, rows.transpose()),
          matmul(rows.select(0, 0), rows.transpose()),
          conv(x, w, {.padding = 1}),
          deconv(x, w, {.stride = 2}),
          resize(x, {x.shape()[2] * 2 - 1, x.shape()[3] / 2 + 1}),
          sum_square(x),
          sum_square(x, {0, 1}),
          l2_normalize(x, 1),
          softmax(x, 3)};
}

inline tensor<float> random_floats(const ints& shape, const device& dev = cpu()) {
  return random_uniform<float>(shape, -1, 1, 1, dev);
}

inline std::vector<std::vector<float>> results_of(const std::vector<lazy<float>>& expressions) {
  std::vector<std::vector<float>> results;
  results.reserve(expressions.size());
  for (const lazy<float>& expression : expressions) results.push_back(expression.to_vector());
  return results;
}

class thread_count {
 public:
  explicit thread_count(int threads) { set_num_threads(threads); }
  ~thread_count() { set_num_threads(before_); }
  thread_count(const thread_count&) = delete;
  thread_count& operator=(const thread_count&) = delete;

 private:
  int before_ = num_threads();
};

}  // namespace weft_test
