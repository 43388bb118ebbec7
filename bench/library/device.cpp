// The one file that parses Boost.Compute.
#include <weft/weft.hpp>

#include "library/tensors.hpp"

weft::device bench::measured_device() {
  return weft::best_device();
}
