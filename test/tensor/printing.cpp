// Tensors print as NumPy's do.
#include <sstream>

#include <support/arrays.hpp>

namespace weft_test {
namespace {

template <class Printable>
std::string printed(const Printable& x) {
  return (std::ostringstream() << x).str();
}

TEST_CASE("tensors print in aligned rows", "[print]") {
  ON_EACH_DEVICE(dev);
  CHECK(printed(make<int32_t>({2, 2}, {1, -20, 3, 4}, dev)) == "[[  1 -20]\n [  3   4]]");
  CHECK(printed(ramp<uint8_t>({2, 1, 2}, dev)) == "[[[0 1]]\n\n [[2 3]]]");
  CHECK(printed(vector_of({1, 0.25}, dev)) == "[1.   0.25]");
  CHECK(printed(vector_of({1e-6, -2.5}, dev)) == "[ 1.0e-06 -2.5e+00]");
  CHECK(printed(vector_of<half>({0.1, nan}, dev)) == "[0.1 nan]");
  CHECK(printed(vector_of<bool>({1, 0}, dev)) == "[ True False]");
  CHECK(printed(make<int64_t>({}, {7}, dev)) == "7");
  CHECK(printed(ramp({0}, dev)) == "[]");
}

TEST_CASE("a large tensor prints its edges", "[print]") {
  CHECK(printed(ramp<int32_t>({2000})) == "[   0    1    2 ... 1997 1998 1999]");
}

}  // namespace
}  // namespace weft_test
