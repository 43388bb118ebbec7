// The device handle, its counters and its buffer pool.
#include <support/arrays.hpp>

namespace weft_test {
namespace {

TEST_CASE("the CPU is the default device, and names its instruction set", "[device]") {
  CHECK(zeros<float>({2}).device() == cpu());
  CHECK(mentions(cpu().name(), {"CPU", detail::isa::name()}));
}

TEST_CASE("an expression runs where its tensors live", "[device]") {
  ON_EACH_DEVICE(dev);
  const auto x = ramp({3}, dev);
  CHECK((x + x).device() == dev);
  CHECK(eval(x + x).device() == dev);
  CHECK((x + x).to(cpu()).device() == cpu());
  CHECK(agrees((x + x).to(cpu()), {0, 2, 4}));
}

TEST_CASE("devices do not mix", "[device][messages]") {
  ON_EACH_DEVICE(dev);
  if (dev == cpu()) return;
  auto there = ramp({1, 1, 1}, dev);
  const auto here = ramp({1, 1, 1});
  CHECK_FAILS(there + here, "device_error", "different devices", "to()");
  CHECK_FAILS(there.assign(here), "device_error: assign", "different devices");
  CHECK_FAILS(matmul(there, here), "device_error: matmul");
  CHECK_FAILS(deconv(there, here), "device_error: deconv");
  CHECK_FAILS(conv(there, there, ramp({1})), "device_error: conv");
  CHECK_FAILS(concat({there, here}, 0), "device_error: concat");
}

TEST_CASE("stats count launches and bytes, and trim empties the pool", "[device]") {
  ON_EACH_DEVICE(dev);
  const auto x = ramp({1000}, dev);
  const device_stats before = dev.stats();
  {
    const tensor<float> y = x + x;
    CHECK(dev.stats().kernels_launched == before.kernels_launched + 1);
    CHECK(dev.stats().bytes_in_use == before.bytes_in_use + 4000);
  }
  dev.sync();
  CHECK(dev.stats().bytes_in_use == before.bytes_in_use);

  const int64_t allocations = dev.stats().allocations;
  CHECK(empty<float>({1000}, dev).defined());
  CHECK(dev.stats().allocations == allocations);
  dev.trim();
  CHECK(empty<float>({1000}, dev).defined());
  CHECK(dev.stats().allocations == allocations + 1);
}

TEST_CASE("new scalars never build a program", "[device]") {
  ON_EACH_DEVICE(dev);
  const auto x = ramp({2}, dev);
  CHECK(agrees(x * 2.0F, {0, 2}));
  const int64_t built = dev.stats().programs_built;
  CHECK(agrees(x * 0.5F, {0, 0.5}));
  CHECK(dev.stats().programs_built == built);
}

// A device that only has a description.
struct without_double final : detail::backend {
  without_double() : backend({.name = "a small GPU", .has_double = false}) { retain(); }

  detail::ref<detail::launch_sequence> run(detail::fusion& /*work*/,
                                           const detail::bindings& /*memory*/) override {
    return {};
  }
  std::string describe(detail::fusion& /*work*/) override { return {}; }
  void sync() override {}
  void upload(void* /*buffer*/, int64_t /*offset*/, const void* /*from*/,
              int64_t /*bytes*/) override {}
  void download(void* /*buffer*/, int64_t /*offset*/, void* /*to*/, int64_t /*bytes*/) override {}
  void* create_buffer(int64_t /*bytes*/) override { return this; }
  void destroy_buffer(void* /*buffer*/, int64_t /*bytes*/) noexcept override {}
};

TEST_CASE("double is refused on a device without it", "[device][messages]") {
  without_double described;
  const device dev(described);
  const auto x = empty<float>({0}, dev);
  CHECK_FAILS(empty<double>({0}, dev), "device_error: empty: needs double, which a small GPU");
  CHECK_FAILS(ramp<double>({0}).to(dev), "device_error: to: needs double");
  CHECK_FAILS(cast<double>(x), "device_error: cast: needs double");
  CHECK_FAILS(tensor<double>(x), "device_error", "needs double");
  CHECK((x * 0.5).to_vector().empty());
}

TEST_CASE("the number of threads is checked", "[device][messages]") {
  CHECK_FAILS(set_num_threads(0), "error: set_num_threads: got 0", "from 1 to");
}

}  // namespace
}  // namespace weft_test
