// What `explain` gives.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>

namespace weft {

struct explanation {
  std::int64_t passes = 0;
  std::int64_t temporary_bytes = 0;  // set aside for the values that are stored between passes
  std::string text;

  friend std::ostream& operator<<(std::ostream& stream, const explanation& plan) {
    return stream << plan.text;
  }
};

}  // namespace weft
