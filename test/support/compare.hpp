// Comparisons that say where they failed, and that an unexpected NaN never passes.
#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

namespace weft_test {

// For CHECK and REQUIRE, which print the complaint.
struct verdict {
  std::string complaint;

  explicit operator bool() const { return complaint.empty(); }
};

std::ostream& operator<<(std::ostream& stream, const verdict& outcome);

// Each element is within its own bound. A NaN matches nothing but an expected NaN.
verdict within(const std::vector<double>& actual, const std::vector<double>& expected,
               const std::vector<double>& bounds);

// Each element is within tolerance * max(1, the largest finite expected magnitude).
verdict agrees(const std::vector<double>& actual, const std::vector<double>& expected,
               double tolerance = 0);

// Of a tensor or an expression, in row-major order.
template <class Tensor>
std::vector<double> values_of(const Tensor& tensor) {
  std::vector<double> values;
  for (const auto value : tensor.to_vector()) values.push_back(static_cast<double>(value));
  return values;
}

template <class Tensor>
requires requires(const Tensor& tensor) {
  tensor.to_vector();
}
verdict agrees(const Tensor& actual, const std::vector<double>& expected, double tolerance = 0) {
  return agrees(values_of(actual), expected, tolerance);
}

// What `action` throws, as in "shape_error: matmul: ...", or "nothing thrown".
std::string outcome_of(const std::function<void()>& action);

// `text` holds all the pieces, in this order.
verdict mentions(const std::string& text, const std::vector<std::string>& pieces);

}  // namespace weft_test
