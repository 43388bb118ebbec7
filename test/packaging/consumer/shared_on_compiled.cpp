#include <weft/weft.hpp>

#if defined(BOOST_VERSION) || defined(BOOST_CONFIG_HPP)
#define HAS_BOOST true
#else
#define HAS_BOOST false
#endif

[[gnu::visibility("default")]] bool includes_boost() {
  return HAS_BOOST;
}

// On the device that WEFT_DEVICE names.
[[gnu::visibility("default")]] weft::tensor<float> sum_of_roots(const weft::tensor<float>& x) {
  return weft::eval(weft::sum(weft::sqrt(x.to(weft::best_device())) + 1));
}
