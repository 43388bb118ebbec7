#include <weft/weft.hpp>

int main() {
  const weft::tensor<float> y = weft::arange<float>(4, weft::opencl()) * 2.0F + 1.0F;
  return y.to_vector() == std::vector<float>{1, 3, 5, 7} ? 0 : 1;
}
