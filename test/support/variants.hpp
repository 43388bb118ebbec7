// Twelve sets of forced choices, which between them reach every kernel, and the pairs of choices
// that one kernel makes.
#pragma once

#include <weft/runtime/device.hpp>

namespace weft_test {

inline constexpr int natural_variant = -1;

// WEFT_FORCE_VARIANT, if that is set.
int usual_variant();

void force_variant(const weft::device& dev, int variant);

// Forces a variant while it exists.
class forcing {
 public:
  forcing(const weft::device& dev, int variant) : dev_(dev) { force_variant(dev, variant); }
  ~forcing() { force_variant(dev_, usual_variant()); }

 private:
  weft::device dev_;
};

}  // namespace weft_test
