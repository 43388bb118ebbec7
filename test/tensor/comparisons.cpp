// The tests' own comparisons must be able to fail.
#include <support/arrays.hpp>

namespace weft_test {
namespace {

TEST_CASE("a comparison never lets NaN, a wrong value or a wrong shape pass", "[field]") {
  const std::vector<double> three{3};
  CHECK(agrees(three, {3.1}, 0.1));
  CHECK_FALSE(agrees(three, {3.1}, 0.01));
  CHECK_FALSE(agrees(std::vector{nan}, three, inf));
  CHECK_FALSE(agrees(three, {nan}, inf));
  CHECK_FALSE(agrees(three, {inf}, inf));
  CHECK_FALSE(agrees(three, {3, 3}));
  CHECK_FALSE(within(three, three, {nan}));
  CHECK_FALSE(matches(ramp({1, 2}), {{2, 1}, {0, 1}}));
  CHECK_FALSE(mentions(outcome_of([] {}), {"error"}));
}

}  // namespace
}  // namespace weft_test
