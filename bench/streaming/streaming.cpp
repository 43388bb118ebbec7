// A vocoder that is fed 8 frames at a time. What a listener hears is its slowest calls, so this
// prints the spread of their times, and what they allocate. Between the calls, plain threads do
// a fixed sum that takes as long, whose spread is the machine's own.
#include <algorithm>
#include <array>
#include <cstdio>
#include <numeric>
#include <thread>
#include <vector>

#include "common/stopwatch.hpp"
#include "library/allocations.hpp"
#include "networks/networks.hpp"

namespace {

using bench::seconds_for;

void count_on_all_cores(std::int64_t steps) {
  const auto count = [steps] {
    // Many sums at once keep the arithmetic units busy, which a neighbour on the core shares.
    std::array<float, 96> totals{};
    std::iota(totals.begin(), totals.end(), 0.0F);
    for (std::int64_t step = 0; step < steps; ++step) {
      for (float& total : totals) total = total * 0.5F + 1;
    }
    [[maybe_unused]] volatile float kept = std::reduce(totals.begin(), totals.end());
  };
  std::vector<std::jthread> others;
  for (int i = 1; i < weft::num_threads(); ++i) others.emplace_back(count);
  count();
}

void print_spread(const char* name, std::vector<double> times) {
  std::ranges::sort(times);
  const double median = times[times.size() / 2];
  const double slow = times[times.size() * 99 / 100 - 1];
  std::printf("%s: median %.2f ms, 99th percentile %.2f ms, %.2f times\n", name, 1e3 * median,
              1e3 * slow, slow / median);
}

}  // namespace

int main() {
  constexpr std::size_t calls = 1000;
  bench::network<float> vocoder("hifigan", weft::cpu(), 1);
  const auto frames = weft::random_uniform<float>({1, 80, 8}, -1, 1, 1);
  weft::tensor<float> sound = vocoder(frames);  // this run makes the weights
  const auto compiled = weft::compile([&](const weft::tensor<float>& x) { return vocoder(x); });
  // The first call plans, and the second leaves a spare result in the pool.
  for (int i = 0; i < 2; ++i) sound = compiled(frames);

  const auto call = [&] { sound = compiled(frames); };
  const double million_steps = seconds_for([] { count_on_all_cores(10'000'000); }) / 10;
  const auto steps = static_cast<std::int64_t>(1e6 * seconds_for(call) / million_steps);

  const auto allocations = [] {
    return bench::heap_allocations() + weft::cpu().stats().allocations;
  };
  std::vector<double> times(calls), control(calls);
  long long made = 0;
  for (std::size_t i = 0; i < calls; ++i) {
    made -= allocations();
    times[i] = seconds_for(call);
    made += allocations();
    control[i] = seconds_for([&] { count_on_all_cores(steps); });
  }
  print_spread("the vocoder", times);
  print_spread("a fixed sum", control);
  std::printf("%lld allocations in %zu calls\n", made, calls);
}
