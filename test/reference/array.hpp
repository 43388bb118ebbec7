// Row-major arrays of doubles. Nothing in this folder includes the library.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace reference {

using index = std::int64_t;

// A vector with signed positions.
template <class T>
struct sequence : std::vector<T> {
  using std::vector<T>::vector;

  index length() const { return static_cast<index>(this->size()); }
  T& operator[](index position) { return this->data()[position]; }
  const T& operator[](index position) const { return this->data()[position]; }
};

using dims = sequence<index>;
using line = sequence<double>;

template <class T>
sequence<T> filled(index length, T value) {
  return sequence<T>(static_cast<std::size_t>(length), value);
}

struct array {
  dims shape;
  line values;

  index rank() const { return shape.length(); }
  index size() const { return values.length(); }
};

index count(const dims& shape);
// 0, 1, ..., length - 1.
dims iota(index length);
dims row_major_strides(const dims& shape);
// Of every position in row-major order.
dims offsets(const dims& shape, const dims& strides, index first = 0);
dims permuted(const dims& list, const dims& order);
dims broadcast_shape(const dims& a, const dims& b);

array full(const dims& shape, double value);
array gather(const line& memory, const dims& shape, const dims& strides, index first = 0);
array broadcast(const array& x, const dims& shape);
array permute(const array& x, const dims& order);
array concat(const array& a, const array& b, index axis);

array map(array x, const std::function<double(double)>& function);
// Broadcasts.
array zip(const array& a, const array& b, const std::function<double(double, double)>& function);
// Replaces each line along the axis by one of the given length.
array along(const array& x, index axis, index length,
            const std::function<line(const line&)>& function);

array abs(const array& x);
array operator+(const array& a, const array& b);
array operator*(const array& a, const array& b);
array operator*(const array& x, double factor);

// The nearest binary16 value, ties to even.
double round_to_half(double value);

}  // namespace reference
