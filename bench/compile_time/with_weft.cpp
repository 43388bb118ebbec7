// A product, an epilogue and a reduction. The driver times the compiler on this file.
#include <weft/core.hpp>

float activity(const weft::tensor<float>& a, const weft::tensor<float>& b,
               const weft::tensor<float>& bias) {
  const weft::tensor<float> y = weft::relu(weft::matmul(a, b) + bias);
  return weft::sum_square(y).item();
}
