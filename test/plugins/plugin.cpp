#include "plugin.hpp"

#if defined(WEFT_TEST_CORE_ONLY)
#include <weft/core.hpp>
#else
#include <weft/weft.hpp>
#endif

namespace {

weft::device pick_device([[maybe_unused]] bool on_opencl) {
#if !defined(WEFT_TEST_CORE_ONLY)
  if (on_opencl) return weft::opencl();
#endif
  return weft::cpu();
}

weft::tensor<float> make_ones(int count, const weft::device& dev) {
  return weft::ones<float>({count}, dev);
}

weft::lazy<float> twice_plus(const weft::lazy<float>& a, const weft::lazy<float>& b) {
  return a * 2.0F + b;
}

const void* work(bool on_opencl) {
  constexpr int count = 1 << 20;
  weft::set_num_threads(3);
  const weft::device dev = pick_device(on_opencl);
  const weft::tensor<float> x = make_ones(count, dev);
  const weft::tensor<float> y = twice_plus(x, x);
  return y.to(weft::cpu())(count - 1) == 3 ? &backend_of(dev) : nullptr;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const weft_test::plugin_calls weft_test_plugin{
    pick_device, weft::num_threads, make_ones, twice_plus, work};
