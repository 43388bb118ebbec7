// The helpers that talk to Catch2.
#include <support/test.hpp>

#include <cstdlib>
#include <iostream>
#include <string_view>

namespace weft_test {

weft::device next_device() {
  return test_devices()[GENERATE(range(std::size_t{0}, test_devices().size()))];
}

std::optional<std::filesystem::path> shared_folder() {
  const char* setting = std::getenv("WEFT_SHARED_DIR");
  const std::filesystem::path folder =
      setting != nullptr ? setting : WEFT_TEST_SOURCE_DIR "/../../shared";
  if (std::filesystem::is_directory(folder)) return folder;
  const char* required = std::getenv("WEFT_REQUIRE_SHARED");
  if (required != nullptr && std::string_view(required) == "1") FAIL(folder << " is missing");
  // CTest looks for these words.
  std::cout << "skipped for lack of " << folder << '\n';
  return std::nullopt;
}

std::filesystem::path data_folder() {
  // The second place serves a program that was copied to another machine with its checkout.
  const std::filesystem::path built_from = WEFT_TEST_SOURCE_DIR "/data";
  return std::filesystem::is_directory(built_from) ? built_from : "test/data";
}

}  // namespace weft_test
