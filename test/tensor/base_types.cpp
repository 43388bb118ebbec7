// ints, half and the exceptions.
#include <span>
#include <sstream>

#include <support/arrays.hpp>

namespace weft_test {
namespace {

static_assert(std::is_convertible_v<int, ints>);
static_assert(std::is_convertible_v<std::vector<std::size_t>, ints>);
static_assert(std::is_convertible_v<std::span<const int>, ints>);
static_assert(!std::is_constructible_v<ints, double>);
static_assert(!std::is_constructible_v<ints, int, float>);
static_assert(!std::is_constructible_v<ints, std::vector<float>>);

static_assert(std::is_base_of_v<std::runtime_error, error>);
static_assert(std::is_base_of_v<error, shape_error> && std::is_base_of_v<error, device_error>);
static_assert(std::is_base_of_v<error, io_error> && std::is_base_of_v<error, out_of_memory>);

static_assert(sizeof(half) == 2 && std::is_trivially_copyable_v<half>);

TEST_CASE("ints is a small list of integers", "[ints]") {
  const ints mixed{std::size_t{2}, int16_t{3}, int64_t{1} << 40};
  CHECK(mixed.size() == 3);
  CHECK(mixed[1] == 3);
  CHECK(std::vector(mixed.begin(), mixed.end()) == std::vector<int64_t>{2, 3, int64_t{1} << 40});
  CHECK(ints(7) == ints(std::vector{7}));
  CHECK(ints{1, 2} != ints{1, 2, 0});
  CHECK((std::ostringstream() << ints{4, -1}).str() == "[4, -1]");
}

TEST_CASE("ints refuses what it cannot hold", "[ints][messages]") {
  CHECK_FAILS(ints(std::vector(9, 1)), "shape_error: ints", "highest rank is 8");
  CHECK_FAILS(ints(SIZE_MAX), "shape_error: ints: 18446744073709551615 does not fit");
  CHECK_FAILS(ints(1, 2)[2], "shape_error: ints: position 2 is outside [1, 2]");
}

// Every finite half, the ties between them, and the floats on either side of those ties.
std::vector<double> around_every_half() {
  std::vector<double> values{inf, -inf, nan, 65519.9, 65520, 1e9, 1e-30};
  for (int exponent = -14; exponent <= 15; ++exponent) {
    for (int halves = exponent == -14 ? 0 : 2048; halves < 4096; ++halves) {
      const float value = std::ldexp(static_cast<float>(halves), exponent - 11);
      values.insert(values.end(),
                    {value, -value, std::nextafter(value, 0.0F), -std::nextafter(value, 1e9F)});
    }
  }
  return values;
}

std::vector<double> rounded_to_half(std::vector<double> values) {
  for (double& value : values) value = reference::round_to_half(value);
  return values;
}

TEST_CASE("half rounds to nearest, ties to even", "[half]") {
  std::vector<double> values = around_every_half();
  const std::vector<double> expected = rounded_to_half(values);
  for (double& value : values) value = static_cast<float>(half(static_cast<float>(value)));
  CHECK(agrees(values, expected));
}

TEST_CASE("kernels store and load half as the type itself does", "[half]") {
  ON_EACH_DEVICE(dev);
  const std::vector<double> values = around_every_half();
  const tensor<float> wide = vector_of(values, dev);
  const tensor<half> stored = wide;
  CHECK(agrees(stored, rounded_to_half(values)));
  CHECK(agrees(tensor<float>(stored), rounded_to_half(values)));
  CHECK(agrees(tensor<float>(cast<half>(wide)), rounded_to_half(values)));
}

}  // namespace
}  // namespace weft_test
