// What the GEMM's tests see of the OpenCL device, and of the kernels that it picks.
#pragma once

#include <weft/opencl/backend.hpp>
#include <weft/weft.hpp>

#include <reference/products.hpp>
#include <support/arrays.hpp>

namespace weft_test {

namespace cl = weft::detail::opencl;
namespace core = cl::gemm;

// Sets one of the library's switches for a scope.
class setting {
 public:
  setting(std::atomic<int>& target, int value) : target_(target), before_(target.exchange(value)) {}
  ~setting() { target_ = before_; }
  setting(const setting&) = delete;
  setting& operator=(const setting&) = delete;

 private:
  std::atomic<int>& target_;
  int before_;
};

inline cl::device& inner_device() {
  return static_cast<cl::device&>(backend_of(weft::opencl()));
}

template <class Expression>
std::string kernels_of(const Expression& expression) {
  const std::string text = explain(expression).text;
  const std::size_t line = text.find('\n') + 1;
  return text.substr(line, text.find('\n', line) - line);
}

// The sums of small integers are exact, so long as they are not stored as half.
template <class T>
verdict multiplies(const tensor<T>& a, const tensor<T>& b) {
  const tensor<detail::working<T>> sums = matmul(a, b);
  return matches(sums, reference::matmul(array_of(a), array_of(b)));
}

}  // namespace weft_test
