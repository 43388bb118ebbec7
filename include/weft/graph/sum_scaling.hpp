// How means and norms stay right when their sums would leave the range of float or double: the
// values are first scaled by a power of two, as in Blue's algorithm.
#pragma once

#include <algorithm>
#include <cmath>

#include <weft/base/dtype.hpp>

namespace weft::detail {

// Of a line's values. kernels/scaled_sum.cl has the same numbers.
enum class size_class : std::uint8_t { small, ordinary, large };

class sum_scaling {
 public:
  explicit constexpr sum_scaling(dtype type)
      : least_ordinary(type == dtype::f64 ? 0x1p-480 : 0x1p-45),
        most_ordinary(type == dtype::f64 ? 0x1p480 : 0x1p40),
        boost(type == dtype::f64 ? 0x1p563 : 0x1p86),
        packing(type == dtype::f64 ? 0x1p64 : 0x1p32),
        least_boosted_(type == dtype::f64 ? 0x1p-511 : 0x1p-63) {}

  // What values of that class are multiplied by.
  constexpr double scale(size_class of) const {
    return of == size_class::small ? boost : of == size_class::large ? 1 / boost : 1;
  }

  // A norm is at least the root of its epsilon, so its class is at least this.
  size_class least_class(double epsilon) const {
    const double root = std::sqrt(epsilon);
    return root < least_ordinary  ? size_class::small
           : root > most_ordinary ? size_class::large
                                  : size_class::ordinary;
  }

  // That root, scaled. It stays above 0 if epsilon is, so that zeros can be divided by it.
  double least_norm(double epsilon, size_class of) const {
    return epsilon > 0 ? std::max(std::sqrt(epsilon) * scale(of), least_boosted_) : 0;
  }

  // Squares of values between these neither vanish nor overflow their sum.
  double least_ordinary;
  double most_ordinary;
  // Makes the square of the least subnormal number normal.
  double boost;
  // A packed norm is norm / packing, or -norm * packing if the norm is below 1 / packing^2. That
  // is a normal number for the norm of any finite values but zeros.
  double packing;

 private:
  double least_boosted_;  // no scaled norm is less, but that of zeros
};

}  // namespace weft::detail
