#include "common/harness.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>

namespace bench {
namespace {

// A round is a run of calls between two readings of the clock. Times are in seconds.
constexpr double queued_calls = 20;
constexpr double longest_queue = 0.1;
constexpr double shortest_round = 1e-4;  // so that reading the clock does not count
constexpr double device_warm_up = 3e-3;
// On a virtual machine, a core that slept through the set-up takes this long to reach its speed.
constexpr double host_warm_up = 0.1;
constexpr std::size_t fewest_rounds = 3;
constexpr double too_slow_to_repeat = 1;

// Kept from one problem to the next: touching fresh pages would take longer than the timings.
class reused_memory {
 public:
  void* reserve(std::int64_t bytes) {
    if (bytes > capacity_) {
      capacity_ = (bytes + 63) / 64 * 64;
      memory_.reset(std::aligned_alloc(64, static_cast<std::size_t>(capacity_)));
      if (!memory_) throw std::bad_alloc();
    }
    return memory_.get();
  }

 private:
  std::unique_ptr<void, void (*)(void*)> memory_{nullptr, std::free};
  std::int64_t capacity_ = 0;
};

workspace make_workspace(const problem& work) {
  static std::map<std::size_t, reused_memory> slots;
  workspace memory;
  memory.output = slots[0].reserve(work.output.bytes());
  std::memset(memory.output, 0xff, static_cast<std::size_t>(work.output.bytes()));
  for (const operand& input : work.inputs) {
    reused_memory& slot = slots[memory.inputs.size() + 1];
    memory.inputs.push_back(slot.reserve(input.bytes()));
    input.fill(memory.inputs.back());
  }
  return memory;
}

double memory_status(const std::string& key) {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == key) status >> kibibytes;
  }
  return kibibytes * 1024;
}

// Outlives the calls in which Google Benchmark looks for its number of iterations.
class measurement {
 public:
  measurement(const implementation& subject, const problem& work)
      : work_(work), memory_(make_workspace(work)), job_(subject.prepare(work, memory_)) {
    const double resident = memory_status("VmRSS:");
    time_calls(1);
    scratch_bytes_ = memory_status("VmHWM:") - resident;
    if (job_.fetch) job_.fetch();
    if (job_.computes_answer) check(work, memory_.output);

    const double warm_up = job_.wait ? device_warm_up : host_warm_up;
    double call = time_calls(1);
    for (double spent = call; spent < warm_up; spent += call) call = time_calls(1);
    if (!job_.wait) {
      while (time_calls(calls_) < shortest_round) calls_ *= 2;
    } else if (work.method == timing::queued || work.method == timing::host_only) {
      calls_ = static_cast<std::int64_t>(std::clamp(longest_queue / call, 1.0, queued_calls));
    }
  }

  double time_round() {
    rounds_.push_back(time_calls(calls_));
    return rounds_.back();
  }

  counters figures() {
    while (rounds_.size() < fewest_rounds && rounds_[0] < too_slow_to_repeat) time_round();
    std::sort(rounds_.begin(), rounds_.end());
    counters result = job_.count ? job_.count() : counters{};
    result["seconds"] = rounds_[rounds_.size() / 2] / static_cast<double>(calls_);
    // The peak belongs to the process, so these problems get one each.
    if (work_.name.starts_with("scaling/")) result["scratch_bytes"] = scratch_bytes_;
    return result;
  }

 private:
  double time_calls(std::int64_t calls) const {
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t i = 0; i < calls; ++i) job_.run();
    auto end = std::chrono::steady_clock::now();
    if (job_.wait) {
      job_.wait();
      if (work_.method == timing::queued || work_.method == timing::each_call) {
        end = std::chrono::steady_clock::now();
      }
    }
    return std::chrono::duration<double>(end - start).count();
  }

  const problem& work_;
  workspace memory_;
  job job_;
  std::int64_t calls_ = 1;
  std::vector<double> rounds_;
  double scratch_bytes_ = 0;
};

class runner {
 public:
  void add(const implementation& subject, const problem& work) {
    const std::string name = work.name + "/" + subject.name;
    const auto body = [this, name, &subject, &work](benchmark::State& state) {
      try {
        if (name != current_name_) {
          current_.reset();
          current_name_ = name;
          current_ = std::make_unique<measurement>(subject, work);
        }
        for ([[maybe_unused]] auto round : state) state.SetIterationTime(current_->time_round());
        for (const auto& [key, value] : current_->figures()) state.counters[key] = value;
        state.SetLabel(subject.describe());
      } catch (const std::exception& failure) {
        current_name_.clear();
        state.SkipWithError(failure.what());
      }
    };
    benchmark::RegisterBenchmark(name.c_str(), body)->UseManualTime();
  }

 private:
  std::string current_name_;
  std::unique_ptr<measurement> current_;
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const std::vector<bench::implementation> subjects = bench::implementations();
  bench::runner runner;
  for (const bench::problem& work : bench::all_problems()) {
    for (const bench::implementation& subject : subjects) {
      const auto& known = subject.operations;
      if (std::count(known.begin(), known.end(), work.operation) != 0) runner.add(subject, work);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
