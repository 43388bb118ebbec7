// The same work gives the same bits, for any thread count and alignment.
#include <cfenv>
#include <cstring>

#include <system/workload.hpp>

namespace weft_test {
namespace {

verdict same_bits(const std::vector<std::vector<float>>& actual,
                  const std::vector<std::vector<float>>& expected) {
  std::string differing;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] != expected[i]) differing += " pass " + std::to_string(i) + " differs;";
  }
  return {differing};
}

TEST_CASE("the number of threads does not change a bit", "[bits][threads]") {
  const auto planar = random_floats({2, 24, 61, 67});
  for (const auto& x : {planar, stored_in(channels_last, planar)}) {
    auto work = every_kind_of_pass(x, random_floats({24, 24, 3, 3}));
    for (const int rows : {1, 3, 49}) {
      work.push_back(matmul(random_floats({rows, 2100}), random_floats({2100, 260})));
    }
    work.push_back(sum_square(random_floats({35, 3}), 1));
    const thread_count alone(1);
    const auto expected = results_of(work);
    for (const int threads : {2, 3, 7, 64}) {
      set_num_threads(threads);
      INFO(threads << " threads, strides " << x.strides());
      CHECK(same_bits(results_of(work), expected));
    }
  }
}

// Flush-to-zero and denormals-are-zero, which have no standard call.
void flush_subnormals() {
  std::fenv_t settings{};
  std::fegetenv(&settings);
#if defined(__x86_64__)
  settings.__mxcsr |= 0x8040;
#else
  settings.__fpcr |= 1U << 24;
#endif
  std::fesetenv(&settings);
}

TEST_CASE("workers compute in the caller's floating-point mode", "[bits][threads][field]") {
  constexpr int count = 1 << 21;
  const auto tiny = full<float>({count}, 1e-39F);
  const auto bits_with = [&](int threads) {
    const thread_count pool(threads);
    const tensor<float> scaled = tiny * 0.3F;
    std::vector<uint32_t> bits(count);
    std::memcpy(bits.data(), scaled.data(), count * sizeof(float));
    return bits;
  };
  const auto usual = bits_with(3);
  const auto round_up = [] { std::fesetround(FE_UPWARD); };
  const auto round_down = [] { std::fesetround(FE_DOWNWARD); };
  std::vector<uint32_t> firsts;
  for (const auto change_mode : {&flush_subnormals, +round_up, +round_down}) {
    change_mode();
    const auto alone = bits_with(1);
    const auto together = bits_with(3);
    std::fesetenv(FE_DFL_ENV);
    CHECK((together == alone));
    CHECK((bits_with(3) == usual));
    firsts.push_back(alone[0]);
  }
  CHECK(firsts[0] == 0);
  CHECK(firsts[1] == firsts[2] + 1);
}

tensor<float> shifted_by(int offset, const tensor<float>& x) {
  auto copy = empty<float>({x.size() + offset}, x.device());
  copy = copy.slice(0, offset, copy.size()).reshape(x.shape());
  copy.copy_from(x);
  return copy;
}

TEST_CASE("the alignment of operands and destination does not change a bit", "[bits]") {
  ON_EACH_DEVICE(dev);
  const auto x = random_floats({2, 16, 24, 32}, dev);
  const auto w = random_floats({16, 16, 3, 3}, dev);
  const auto expected = results_of(every_kind_of_pass(x, w));
  for (const int offset : {1, 4, 7}) {
    auto work = every_kind_of_pass(shifted_by(offset, x), shifted_by(offset, w));
    for (lazy<float>& each : work) {
      auto destination = shifted_by(offset, empty<float>(each.shape(), dev));
      destination.assign(each);
      each = destination;
    }
    INFO("offset " << offset);
    CHECK(same_bits(results_of(work), expected));
  }
}

}  // namespace
}  // namespace weft_test
