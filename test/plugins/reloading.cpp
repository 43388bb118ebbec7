// A host that knows no weft, and loads and unloads one plug-in after another.
//
//   reloading PLUGIN cpu|opencl
#include <unistd.h>

#include <iostream>

#include "plugin.hpp"

namespace {

std::ptrdiff_t thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

// Resident, less the pages of files, which the system can take back.
std::ptrdiff_t own_bytes() {
  std::ptrdiff_t resident = 0;
  std::ptrdiff_t of_files = 0;
  std::ifstream("/proc/self/statm") >> resident >> resident >> of_files;
  return (resident - of_files) * sysconf(_SC_PAGESIZE);
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return EXIT_FAILURE;
  const bool on_opencl = arguments[2] == std::string_view("opencl");
  const auto one_round = [&] { return weft_test::loaded_plugin(arguments[1])->work(on_opencl); };
  const void* const device = one_round();
  one_round();
  const std::ptrdiff_t threads_before = thread_count();
  const std::ptrdiff_t bytes_before = own_bytes();

  constexpr int rounds = 10;
  int right = 0;
  for (int round = 0; round < rounds; ++round) right += one_round() == device ? 1 : 0;
  const std::ptrdiff_t threads = thread_count() - threads_before;
  const std::ptrdiff_t bytes = own_bytes() - bytes_before;
  std::cout << right << " of " << rounds << " rounds had the first one's device; they added "
            << threads << " threads and " << bytes << " bytes\n";
  // Each library keeps its variables: 2 MiB with sanitizers. A pool of its own would add 8 MiB.
  const bool passed = device != nullptr && right == rounds && threads == 0 && bytes < rounds << 22;
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
