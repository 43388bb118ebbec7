// Prints the problems as JSON lines, for the driver and the Python peers. Given names, it prints
// those problems with their answers.
#include <iostream>
#include <set>
#include <sstream>

#include "common/problem.hpp"

namespace {

template <class Items, class Format>
std::string joined(const Items& items, Format format, const char* brackets = "[]") {
  std::ostringstream text;
  text.precision(17);
  const char* separator = "";
  text << brackets[0];
  for (const auto& item : items) {
    text << separator << format(item);
    separator = ",";
  }
  text << brackets[1];
  return text.str();
}

std::string json_of(const bench::operand& x) {
  std::ostringstream text;
  text << R"({"type":")" << name_of(x.element) << R"(","shape":)"
       << joined(x.shape, std::identity{}) << R"(,"strides":)" << joined(x.strides, std::identity{})
       << R"(,"seed":)" << x.seed << R"(,"scale":)" << x.scale << '}';
  return text.str();
}

void print(const bench::problem& work, bool with_answer) {
  const auto option = [](const auto& entry) {
    return '"' + entry.first + "\":" + std::to_string(entry.second);
  };
  std::cout << R"({"name":")" << work.name << R"(","operation":")" << work.operation
            << R"(","flops":)" << work.flops << R"(,"bytes":)" << work.bytes() << R"(,"inputs":)"
            << joined(work.inputs, json_of) << R"(,"output":)" << json_of(work.output)
            << R"(,"options":)" << joined(work.options, option, "{}");
  if (with_answer) {
    const bench::answer right = sample_answer(work);
    const auto index = [](const bench::extents& at) { return joined(at, std::identity{}); };
    std::cout << R"(,"indices":)" << joined(right.indices, index) << R"(,"values":)"
              << joined(right.values, std::identity{}) << R"(,"allowed_error":)"
              << right.allowed_error;
  }
  std::cout << "}\n";
}

}  // namespace

int main(int argc, char** argv) {
  const std::set<std::string> names(argv + 1, argv + argc);
  for (const bench::problem& work : bench::all_problems()) {
    if (names.empty() || names.contains(work.name)) print(work, !names.empty());
  }
}
