// WEFT_TRACE is read once, so CTest runs this case in a process of its own.
#include <cstdlib>
#include <fstream>

#include <nlohmann/json.hpp>

#include <support/arrays.hpp>

namespace weft_test {
namespace {

TEST_CASE("trace_file", "[.]") {
  const char* const path = std::getenv("WEFT_TRACE");
  REQUIRE(path != nullptr);
  ON_EACH_DEVICE(dev);
  const auto x = noise({1, 8, 6, 6}, 1, dev);
  eval(conv(conv(x, noise({8, 1, 3, 3}, 2, dev), {.groups = 8}), noise({8, 8, 3, 3}, 3, dev)));

  const nlohmann::json events = nlohmann::json::parse(std::ifstream(path));
  REQUIRE(events.size() >= 2);
  const nlohmann::json& first = events[events.size() - 2];
  CHECK(first.at("name").get<std::string>().starts_with("depthwise"));
  CHECK(first.at("ph") == "X");
  CHECK(mentions(first.at("args").at("pass"), {"convolution [1, 8, 6, 6]", "[1, 8, 4, 4]"}));
  CHECK(
      mentions(events.back().at("name"), {dev == cpu() ? "direct_convolution" : "implicit_gemm"}));
  CHECK(events.back().at("ts").get<double>() > first.at("ts").get<double>());
}

}  // namespace
}  // namespace weft_test
