// Work divides well among many threads, whatever the machine that runs the test has.
#include <filesystem>

#include <system/child.hpp>
#include <system/workload.hpp>
#include <weft/cpu/gemm/blocking.hpp>

namespace weft_test {
namespace {

// A child starts with no pool, and the pool starts a thread only for a task that needs one.
int threads_used_by(const lazy<float>& work, int allowed) {
  return status_of_child([&] {
    const auto running = [] {
      return static_cast<int>(
          std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}));
    };
    const int before = running();
    set_num_threads(allowed);
    const tensor<float> result = work;
    return running() - before + 1;
  });
}

TEST_CASE("one picture and a short, wide product have work for 64 threads", "[division][fork]") {
  const auto picture = zeros<float>({1, 3, 720, 1280});
  const auto features = zeros<float>({1, 64, 56, 56});
  const auto weights = zeros<float>({64, 64, 3, 3});
  const auto wide = zeros<float>({1024, 8192});
  for (const lazy<float>& work : std::initializer_list<lazy<float>>{
           tanh(picture) * picture + picture, resize(picture, {1080, 1920}), sum_square(wide),
           sum_square(wide, 0), l2_normalize(picture, 1), conv(features, weights),
           deconv(features, weights, {.stride = 2}), matmul(zeros<float>({8, 1024}), wide),
           matmul(zeros<float>({1024}), wide)}) {
    INFO(explain(work).text);
    CHECK(threads_used_by(work, 5) == 5);
    CHECK(threads_used_by(work, 64) == 64);
  }
}

TEST_CASE("small work wakes no thread", "[division][fork]") {
  for (const auto& work : every_kind_of_pass(ramp({1, 2, 4, 4}), ramp({2, 2, 3, 3}))) {
    INFO(explain(work).text);
    CHECK(threads_used_by(work, 64) == 1);
  }
}

TEST_CASE("a product's blocks keep every worker busy", "[division]") {
  const detail::cpu::product_tiles tiles{6, 16, 4, 1 << 20};
  for (const auto& [m, n] : {std::pair{8, 16384}, {64, 12544}, {12544, 64}, {1000, 1000}}) {
    for (int workers = 1; workers <= 64; ++workers) {
      const auto blocks = detail::cpu::block_product(1, m, n, 512, tiles, workers);
      // Each block goes to the worker that is free first.
      std::vector<int64_t> loads(static_cast<std::size_t>(workers));
      int64_t covered = 0;
      for (int64_t i = 0; i < blocks.m.parts * blocks.n.parts; ++i) {
        const int64_t area =
            blocks.m[i / blocks.n.parts].count * blocks.n[i % blocks.n.parts].count;
        *std::min_element(loads.begin(), loads.end()) += area;
        covered += area;
      }
      INFO(m << " by " << n << " among " << workers);
      CHECK(covered == m * n);
      CHECK(*std::max_element(loads.begin(), loads.end()) * workers <= covered * 5 / 4);
    }
  }
}

}  // namespace
}  // namespace weft_test
