// Resize, pooling and pad need little memory beside their results, and none before them.
#include <system/heap.hpp>
#include <system/workload.hpp>

namespace weft_test {
namespace {

// What `action` throws if it may take only so many more bytes.
std::string outcome_within(int64_t bytes, const std::function<void()>& action) {
  cpu().trim();
  heap::limit = heap::live_bytes + bytes;
  std::string outcome = outcome_of(action);
  heap::limit = INT64_MAX;
  return outcome;
}

TEST_CASE("a result that is too large is refused before any table is made", "[memory][field]") {
  const auto x = ones<float>({1, 1, 4, 4});
  const auto vast = ones<float>({1}).broadcast_to({1, 1, 20'000'000, 20'000'000});
  const int64_t before = heap::live_bytes;
  const std::vector<lazy<float>> work{resize(x, {20'000'000, 20'000'000}), rescale(x, {5e6, 5e6}),
                                      pad(x, {0, 0}, {19'999'996, 19'999'996}, border::reflect),
                                      max_pool(vast, 3, {.stride = 1, .padding = 1})};
  CHECK(heap::live_bytes - before < 1 << 20);
  for (const lazy<float>& each : work) {
    CHECK(mentions(outcome_within(1 << 20, [&] { eval(each); }),
                   {"out_of_memory", "has no room for 1600000000000000 bytes"}));
  }
}

TEST_CASE("no table is as long as a signal", "[memory][field][long]") {
  const thread_count pool(2);
  const auto x = ones<float>({1, 1, 1'440'001});
  for (const lazy<float>& each :
       {avg_pool(x, 101, {.stride = 1}), avg_pool(x, 48'000, {.stride = 1}),
        max_pool(x, INT32_MAX, {.stride = 1, .padding = INT32_MAX / 2}), resize(x, 480'001),
        resize(x, 2'880'002), resize(x, 1, {.mode = interpolation::cubic, .antialias = true}),
        pad(x, 1'000'000, 1'000'000, border::reflect)}) {
    CAPTURE(each.shape());
    auto result = empty<float>(each.shape());
    CHECK(outcome_within(4 << 20, [&] { result.assign(each); }) == "nothing thrown");
    CHECK(std::abs(result(0, 0, each.shape()[2] / 2) - 1) < 1e-5);
  }
}

TEST_CASE("resizes of ever new lengths keep a bounded amount", "[memory][field][long]") {
  const thread_count pool(2);
  const auto x = ones<float>({1'440'000});
  const auto y = empty<float>({480'000});
  cpu().trim();
  const int64_t before = heap::live_bytes;
  for (int length = 1000; length < 480'000; length += length / 20) {
    y.slice(0, 0, length).assign(resize(x.slice(0, 0, 3 * length - 1), length));
    REQUIRE(heap::live_bytes - before < 40 << 20);
  }
  cpu().trim();
  CHECK(heap::live_bytes - before < 1 << 20);
}

}  // namespace
}  // namespace weft_test
