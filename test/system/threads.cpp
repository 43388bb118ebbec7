// Many threads on one device.
#include <atomic>
#include <thread>

#include <system/workload.hpp>

namespace weft_test {
namespace {

TEST_CASE("threads share a device, tensors, expressions and frozen weights", "[threads][field]") {
  ON_EACH_DEVICE(dev);
  const thread_count pool(3);
  const auto x = random_floats({2, 16, 24, 32}, dev);
  const auto w = random_floats({16, 16, 3, 3}, dev);
  const auto expected = results_of(every_kind_of_pass(x, freeze(w)));
  const int64_t bytes_before = dev.stats().bytes_in_use;
  std::atomic<int> right{0};
  {
    // Not yet packed, so that the threads race to pack it.
    const auto frozen = freeze(w);
    const auto shared = every_kind_of_pass(x, frozen);
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int id = 0; id < 8; ++id) {
      threads.emplace_back([&, id] {
        for (int round = 0; round < 4; ++round) {
          const auto own = every_kind_of_pass(x.to(cpu()).to(dev), frozen);
          const auto scalar = static_cast<float>(id * 10 + round);
          if (results_of(id % 2 == 0 ? shared : own) == expected &&
              (ones<float>({}, dev) * scalar).item() == scalar) {
            ++right;
          }
          if (id == 0) dev.trim();
        }
      });
    }
  }
  CHECK(right == 8 * 4);
  CHECK(dev.stats().bytes_in_use == bytes_before);
}

TEST_CASE("threads write separate parts of one tensor", "[threads]") {
  ON_EACH_DEVICE(dev);
  const auto bytes = zeros<uint8_t>({1001, 4}, dev);
  {
    std::array<std::jthread, 4> threads;
    for (std::size_t id = 0; id < threads.size(); ++id) {
      threads[id] = std::jthread([column = bytes.select(1, static_cast<int>(id))]() mutable {
        for (int round = 0; round < 50; ++round) column += 1;
      });
    }
  }
  CHECK(matches(bytes, reference::full({1001, 4}, 50)));
}

TEST_CASE("every thread's kernels are counted", "[threads]") {
  ON_EACH_DEVICE(dev);
  const int rounds = dev == cpu() ? 20000 : 50;
  std::vector<tensor<float>> own(4);
  for (tensor<float>& each : own) each = zeros<float>({16}, dev);
  const auto work = [rounds](tensor<float> values) {
    for (int round = 0; round < rounds; ++round) values += 1;
  };
  const int64_t before = dev.stats().kernels_launched;
  {
    const std::array others{std::jthread(work, own[1]), std::jthread(work, own[2]),
                            std::jthread(work, own[3])};
    work(own[0]);
  }
  CHECK(dev.stats().kernels_launched - before == 4 * rounds);
}

}  // namespace
}  // namespace weft_test
