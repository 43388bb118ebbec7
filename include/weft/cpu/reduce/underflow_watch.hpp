// Tells a sum of zeros from a sum of squares that all vanished, at no cost to the loop that sums:
// only the second raises the processor's underflow flag.
#pragma once

#include <cfenv>

namespace weft::detail::cpu {

// Covers what this thread does while it lives. A flag that was raised before is raised again.
class underflow_watch {
 public:
  explicit underflow_watch(bool is_wanted) : was_raised_(is_wanted && has_tripped()) {
    if (!was_raised_) return;
    std::fegetexceptflag(&before_, FE_UNDERFLOW);
    std::feclearexcept(FE_UNDERFLOW);
  }
  underflow_watch(const underflow_watch&) = delete;
  underflow_watch& operator=(const underflow_watch&) = delete;
  ~underflow_watch() {
    if (was_raised_) std::fesetexceptflag(&before_, FE_UNDERFLOW);
  }

  // Compilers do not know that arithmetic raises flags, so ask only about sums that have been
  // stored or compared.
  static bool has_tripped() { return std::fetestexcept(FE_UNDERFLOW) != 0; }

 private:
  bool was_raised_;
  std::fexcept_t before_{};
};

}  // namespace weft::detail::cpu
