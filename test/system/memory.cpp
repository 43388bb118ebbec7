// What is allocated, what is kept, and what happens when there is no room.
#include <unistd.h>

#include <fstream>
#include <thread>

#include <system/heap.hpp>
#include <system/workload.hpp>

namespace weft_test {
namespace {

TEST_CASE("assigning a 16-element expression allocates nothing", "[memory]") {
  const auto a = ramp({4, 4});
  auto y = zeros<float>({4, 4});
  const int64_t before = heap::calls;
  y.assign(a * 2.0F + a);
  y += a;
  const int64_t calls = heap::calls - before;
  CHECK(calls == 0);
  CHECK(y(3, 3) == 60.0F);
}

TEST_CASE("a loop over the same shapes stops allocating", "[memory]") {
  ON_EACH_DEVICE(dev);
  const auto frame = random_floats({2, 16, 24, 32});
  const auto w = random_floats({16, 16, 3, 3}, dev);
  const auto round = [&] {
    for (const auto& work : every_kind_of_pass(frame.to(dev), w)) eval(work).to(cpu());
  };
  for (int i = 0; i < 3; ++i) round();
  const device_stats before = dev.stats();
  const int64_t on_host = cpu().stats().allocations;
  for (int i = 0; i < 10; ++i) round();
  CHECK(dev.stats().allocations == before.allocations);
  CHECK(dev.stats().programs_built == before.programs_built);
  CHECK(cpu().stats().allocations == on_host);
}

TEST_CASE("the pool does not hoard buffers of ever new sizes", "[memory]") {
  cpu().trim();
  const int64_t before = heap::live_bytes;
  int64_t released = 0;
  for (int64_t bytes = 1 << 20; bytes < 32 << 20; bytes += bytes / 10) {
    released += empty<uint8_t>({bytes}).size();
  }
  CHECK(released > 300 << 20);
  CHECK(heap::live_bytes - before < 100 << 20);
  cpu().trim();
  CHECK(heap::live_bytes - before < 1 << 20);
}

TEST_CASE("small idle buffers make way for a huge one", "[memory]") {
  cpu().trim();
  const int64_t before = heap::live_bytes;
  static_cast<void>(empty<uint8_t>({30 << 20}));
  static_cast<void>(empty<uint8_t>({256 << 20}));
  CHECK(heap::live_bytes - before < 260 << 20);  // with its alignment
  cpu().trim();
}

TEST_CASE("the pool is emptied for one more try before out_of_memory", "[memory]") {
  cpu().trim();
  heap::limit = heap::live_bytes + (40 << 20);
  const std::string after_idle = outcome_of([] {
    static_cast<void>(empty<uint8_t>({30 << 20}));
    static_cast<void>(empty<uint8_t>({20 << 20}));
  });
  const std::string beside_live = outcome_of([] {
    const auto live = empty<uint8_t>({30 << 20});
    static_cast<void>(empty<uint8_t>({20 << 20}));
  });
  heap::limit = INT64_MAX;
  CHECK(after_idle == "nothing thrown");
  CHECK(mentions(beside_live, {"out_of_memory", "has no room for 20971520 bytes"}));
}

// On a new thread, which has no recycled blocks. Returns whether `action` came to its end.
bool survives(int64_t requests, const std::function<void()>& action) {
  bool finished = false;
  std::thread([&] {
    heap::requests_left = requests;
    try {
      action();
      finished = true;
    } catch (const out_of_memory&) {
    } catch (const std::bad_alloc&) {
      // With every request refused, there is no room for a message either.
    }
    heap::requests_left = INT64_MAX;
  }).join();
  return finished;
}

TEST_CASE("a failure of any one host allocation leaks nothing and harms nothing", "[memory]") {
  const auto x = random_floats({1, 4, 6, 6});
  const auto w = random_floats({4, 4, 3, 3});
  const auto evaluate = [&] { return results_of(every_kind_of_pass(x, freeze(w))); };
  const auto expected = evaluate();
  cpu().trim();
  const int64_t in_use = cpu().stats().bytes_in_use;
  const int64_t live = heap::live_bytes;

  int64_t requests = 0;
  int64_t harmed = 0;
  for (; !survives(requests, evaluate); ++requests) {
    if (evaluate() != expected || cpu().stats().bytes_in_use != in_use) ++harmed;
    cpu().trim();
  }
  cpu().trim();
  const int64_t leaked = heap::live_bytes - live;
  CHECK(requests > 30);
  CHECK(harmed == 0);
  CHECK(leaked < 1024);
}

TEST_CASE("a product's frozen weights are held once, and still read as they were", "[memory]") {
  const auto x = random_floats({40, 600});
  for (const tensor<float>& given :
       {random_floats({600, 301}), random_floats({301, 600}).transpose()}) {
    const std::vector<float> expected = matmul(x, freeze(given)).to_vector();
    const int64_t before = cpu().stats().bytes_in_use;
    const auto w = freeze(given);
    CHECK(matmul(x, w).to_vector() == expected);
    cpu().trim();
    CHECK(cpu().stats().bytes_in_use - before < 600 * 320 * 4 + 1);
    CHECK(matmul(x, w).to_vector() == expected);
    CHECK(w.to_vector() == given.to_vector());
    CHECK(matmul(x, w).to_vector() == expected);
  }
}

TEST_CASE("scratch memory is bounded by tiles", "[memory][long]") {
  const auto scratch_for = [](int rows) {
    const auto work = every_kind_of_pass(zeros<float>({1, 16, rows, 256}), ramp({16, 16, 3, 3}));
    int64_t most = 0;
    for (const lazy<float>& each : work) {
      auto result = empty<float>(each.shape());
      cpu().trim();
      const int64_t before = heap::live_bytes;
      result.assign(each);
      most = std::max(most, heap::live_bytes - before);
    }
    return most;
  };
  const thread_count pool(2);
  const int64_t usual = scratch_for(128);
  CHECK(scratch_for(1280) <= usual + (1 << 20));
}

int64_t resident_bytes() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

TEST_CASE("memory stays flat over a million mixed evaluations", "[memory][soak]") {
  ON_EACH_DEVICE(dev);
  const auto source = random_floats({1, 2, 2, 256}, dev);
  const auto w = random_floats({2, 2, 3, 3}, dev);
  int64_t round = 0;
  const auto run = [&](int64_t evaluations) {
    for (; evaluations > 0; ++round) {
      // More sizes than the cache of plans holds.
      const auto x = source.slice(3, 0, 2 + round % 31).contiguous();
      auto work = every_kind_of_pass(x, round % 2 == 0 ? w : freeze(w));
      work.push_back(resize(x, {2, 1 + round % 251}));
      evaluations -= std::ssize(results_of(work));
    }
  };
  // Each round has one new plan, and the first thousand fill their cache.
  run(dev == cpu() ? 250'000 : 12'000);
  const int64_t live = heap::live_bytes;
  const int64_t resident = resident_bytes();
  run(dev == cpu() ? 750'000 : 15'000);
  CHECK(heap::live_bytes - live < 1 << 20);
  CHECK(resident_bytes() - resident < 8 << 20);
}

}  // namespace
}  // namespace weft_test
