// Checks and times implementations under Google Benchmark. It provides main().
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/problem.hpp"

namespace bench {

// Host memory in the problem's layouts. The inputs are filled, and the output is poisoned.
struct workspace {
  std::vector<void*> inputs;
  void* output = nullptr;

  template <class T>
  T* input(std::size_t index) const {
    return static_cast<T*>(inputs[index]);
  }
  template <class T>
  T* result() const {
    return static_cast<T*>(output);
  }
};

using counters = std::map<std::string, double>;

struct job {
  std::function<void()> run;
  std::function<void()> wait{};       // for queued work; empty on the CPU
  std::function<void()> fetch{};      // brings the result to the workspace, if it is elsewhere
  std::function<counters()> count{};  // further figures, taken after the timing
  bool computes_answer = true;        // false for the loops that only move the bytes
};

struct implementation {
  std::string name;
  std::vector<std::string> operations;
  job (*prepare)(const problem&, const workspace&);
  std::string (*describe)();  // version and device
};

// Each program defines this.
std::vector<implementation> implementations();

}  // namespace bench
