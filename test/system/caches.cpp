// What is kept between calls stays within its bytes, and goes with trim().
#include <system/heap.hpp>
#include <system/workload.hpp>

namespace weft_test {
namespace {

struct weighed : detail::counted {
  explicit weighed(int64_t claimed) : size(claimed) {}
  int64_t bytes() const { return size; }
  int64_t size;
};

// Whether the cache had the value already.
bool finds(const detail::cache& kept, int64_t number, int64_t bytes = 1 << 20) {
  bool was_made = false;
  kept.get<weighed>(detail::cache_key().add({number}), [&] {
    was_made = true;
    return detail::make_ref<weighed>(bytes);
  });
  return !was_made;
}

TEST_CASE("a cache drops what was used least recently", "[cache]") {
  const detail::cache kept({.bytes = 7 << 19});
  for (const int number : {1, 2, 3, 1, 4}) finds(kept, number);
  CHECK_FALSE(finds(kept, 5, 4 << 20));
  CHECK_FALSE(finds(kept, 5, 4 << 20));
  for (const int number : {1, 3, 4}) CHECK(finds(kept, number));
  CHECK_FALSE(finds(kept, 2));
  cpu().trim();
  CHECK_FALSE(finds(kept, 2));
}

TEST_CASE("a cache keeps to its count, and spares its latest values", "[cache]") {
  const detail::cache many({.bytes = 1 << 30, .entries = 500});
  for (int number = 0; number < 1000; ++number) finds(many, number, 1);
  int found = 0;
  for (int number = 1000; number-- > 0;) found += finds(many, number, 1) ? 1 : 0;
  CHECK(found == 500);

  const detail::cache small({.bytes = 1, .entries_spared = 2});
  for (const int number : {1, 2, 3}) finds(small, number);
  CHECK((finds(small, 2) && finds(small, 3) && !finds(small, 1)));
}

TEST_CASE("slices of frozen weights keep a few times their size", "[cache][field]") {
  ON_EACH_DEVICE(dev);
  const auto w = freeze(ones<float>({640, 512}, dev));
  const auto x = ones<float>({16, 512}, dev);
  const int64_t before = dev.stats().bytes_in_use;
  const auto use = [&](int first) {
    const auto part = w.slice(0, first, first + 512);
    return eval(matmul(x, part)).to(cpu())(0, 0) +
           eval(conv(x.reshape({16, 256, 1, 2}), part.reshape({512, 256, 1, 2})))
               .to(cpu())(0, 0, 0, 0);
  };
  for (int first = 0; first < 20; ++first) REQUIRE(use(first) == 1024);
  const int64_t kept = dev.stats().bytes_in_use - before;
  CHECK(kept > 0);
  CHECK(kept <= 4 * w.size() * 4);
  dev.trim();
  CHECK(dev.stats().bytes_in_use <= before);
  CHECK(use(19) == 1024);
}

TEST_CASE("packed forms that were pushed out are not kept as idle buffers", "[cache][field]") {
  const thread_count pool(2);  // each has scratch memory
  const auto w = freeze(ones<float>({512, 1024}));
  const auto x = ones<float>({16, 512});
  cpu().trim();
  const int64_t before = heap::live_bytes;
  for (int columns = 1024; columns > 256; columns -= 16) {
    REQUIRE(eval(matmul(x, w.slice(1, 0, columns)))(0, 0) == 512);
  }
  CHECK(heap::live_bytes - before < 6 * w.size() * 4);
}

TEST_CASE("tables for ever new lengths stay within their bytes", "[cache][field][long]") {
  const auto samples = ones<float>({1, 1, 300'000});
  cpu().trim();
  const int64_t before = heap::live_bytes;
  for (int i = 0; i < 40; ++i) {
    REQUIRE(eval(resize(samples.slice(2, 3 * i, 300'000), {100'003 + i}))(0, 0, i) == 1);
  }
  CHECK(heap::live_bytes - before < 70 << 20);
  cpu().trim();
  CHECK(heap::live_bytes - before < 4096);
}

TEST_CASE("trim() drops programs, which are then built again", "[cache]") {
  ON_EACH_DEVICE(dev);
  const auto x = ones<float>({4}, dev);
  CHECK(agrees(x + x, {2, 2, 2, 2}));
  const int64_t built = dev.stats().programs_built;
  dev.trim();
  CHECK(agrees(x + x, {2, 2, 2, 2}));
  CHECK((dev.stats().programs_built > built) == (dev != cpu()));
}

}  // namespace
}  // namespace weft_test
