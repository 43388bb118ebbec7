// Compiles the C++ of README.md and docs/, runs it, and compares what it prints with the page.
#include <iostream>
#include <sstream>
#include <utility>
#include <vector>

#include <support/files.hpp>
#include <support/test.hpp>

struct snippet {
  const char* place;
  void (*run)();
  const char* printed;  // null if the page does not say
};

extern const std::vector<snippet> snippets;
#include <snippets.inc>

TEST_CASE("the manual's snippets run, and print what it says") {
  const weft_test::scratch_folder folder;
  const std::filesystem::path home = std::filesystem::current_path();
  std::filesystem::current_path(folder / "");
  for (const snippet& each : snippets) {
    INFO(each.place);
    std::ostringstream printed;
    std::streambuf* const terminal = std::cout.rdbuf(printed.rdbuf());
    const std::string outcome = weft_test::outcome_of(each.run);
    std::cout.rdbuf(terminal);
    CHECK(outcome == "nothing thrown");
    if (each.printed != nullptr) CHECK(printed.str() == each.printed);
  }
  std::filesystem::current_path(home);
  CHECK(!snippets.empty());
}
