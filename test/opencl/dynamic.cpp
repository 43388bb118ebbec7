// Built with WEFT_OPENCL_DYNAMIC, and not linked to OpenCL. Prints what it could use.
#include <iostream>

#include <weft/weft.hpp>

int main() {
  try {
    const auto x = weft::arange<float>(4, weft::opencl());
    std::cout << "OpenCL gave " << (x + x).to_vector().back() << '\n';
  } catch (const weft::device_error& failure) {
    std::cout << failure.what() << "; the best device is " << weft::best_device() << '\n';
  }
}
