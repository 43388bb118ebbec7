// A host that knows no weft, and loads and unloads one plug-in after another.
//
//   reloading PLUGIN cpu|opencl
#include <malloc.h>

#include <iostream>

#include "plugin.hpp"

namespace {

std::ptrdiff_t thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

std::ptrdiff_t heap_bytes() {
  const auto heap = mallinfo2();
  return static_cast<std::ptrdiff_t>(heap.uordblks + heap.hblkhd);
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return EXIT_FAILURE;
  const bool on_opencl = arguments[2] == std::string_view("opencl");
  const auto one_round = [&] { return weft_test::loaded_plugin(arguments[1])->work(on_opencl); };
  const void* const device = one_round();
  one_round();
  const std::ptrdiff_t threads_before = thread_count();
  const std::ptrdiff_t bytes_before = heap_bytes();

  constexpr int rounds = 10;
  int right = 0;
  for (int round = 0; round < rounds; ++round) right += one_round() == device ? 1 : 0;
  const std::ptrdiff_t threads = thread_count() - threads_before;
  const std::ptrdiff_t bytes = heap_bytes() - bytes_before;
  std::cout << right << " of " << rounds << " rounds had the first one's device; they added "
            << threads << " threads and " << bytes << " bytes\n";
  // The loader keeps a few kilobytes for each library.
  const bool passed = device != nullptr && right == rounds && threads == 0 && bytes < rounds << 15;
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
