// Indexing and broadcasting, done the slow and obvious way.
#include <reference/array.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace reference {

index count(const dims& shape) {
  return std::accumulate(shape.begin(), shape.end(), index{1}, std::multiplies<>());
}

dims iota(index length) {
  dims list = filled<index>(length, 0);
  std::iota(list.begin(), list.end(), 0);
  return list;
}

dims row_major_strides(const dims& shape) {
  dims strides = filled<index>(shape.length(), 1);
  for (index axis = shape.length() - 1; axis > 0; --axis) {
    strides[axis - 1] = strides[axis] * shape[axis];
  }
  return strides;
}

dims offsets(const dims& shape, const dims& strides, index first) {
  dims outer{first};
  for (index axis = 0; axis < shape.length(); ++axis) {
    dims inner;
    inner.reserve(outer.size() * static_cast<std::size_t>(shape[axis]));
    for (const index start : outer) {
      for (index i = 0; i < shape[axis]; ++i) inner.push_back(start + i * strides[axis]);
    }
    outer = std::move(inner);
  }
  return outer;
}

dims permuted(const dims& list, const dims& order) {
  dims result;
  for (const index axis : order) result.push_back(list[axis]);
  return result;
}

dims broadcast_shape(const dims& a, const dims& b) {
  if (a.size() < b.size()) return broadcast_shape(b, a);
  dims shape = a;
  for (index axis = 0; axis < b.length(); ++axis) {
    if (b[axis] != 1) shape[a.length() - b.length() + axis] = b[axis];
  }
  return shape;
}

array full(const dims& shape, double value) {
  return {shape, filled(count(shape), value)};
}

array gather(const line& memory, const dims& shape, const dims& strides, index first) {
  array result{shape, {}};
  for (const index offset : offsets(shape, strides, first)) result.values.push_back(memory[offset]);
  return result;
}

array broadcast(const array& x, const dims& shape) {
  if (x.shape == shape) return x;
  dims strides = row_major_strides(x.shape);
  for (index axis = 0; axis < x.rank(); ++axis) {
    if (x.shape[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), shape.size() - strides.size(), 0);
  return gather(x.values, shape, strides);
}

array permute(const array& x, const dims& order) {
  return gather(x.values, permuted(x.shape, order), permuted(row_major_strides(x.shape), order));
}

array concat(const array& a, const array& b, index axis) {
  dims shape = a.shape;
  shape[axis] += b.shape[axis];
  array result = full(shape, 0);
  const dims strides = row_major_strides(shape);
  dims places = offsets(a.shape, strides);
  for (index i = 0; i < a.size(); ++i) result.values[places[i]] = a.values[i];
  places = offsets(b.shape, strides, a.shape[axis] * strides[axis]);
  for (index i = 0; i < b.size(); ++i) result.values[places[i]] = b.values[i];
  return result;
}

array map(array x, const std::function<double(double)>& function) {
  for (double& value : x.values) value = function(value);
  return x;
}

array zip(const array& a, const array& b, const std::function<double(double, double)>& function) {
  array result = broadcast(a, broadcast_shape(a.shape, b.shape));
  const array other = broadcast(b, result.shape);
  for (index i = 0; i < result.size(); ++i) {
    result.values[i] = function(result.values[i], other.values[i]);
  }
  return result;
}

array along(const array& x, index axis, index length,
            const std::function<line(const line&)>& function) {
  dims shape = x.shape;
  shape[axis] = length;
  array result = full(shape, 0);
  const index outer = count(dims(shape.begin(), shape.begin() + axis));
  const index inner = row_major_strides(shape)[axis];
  line in = filled(x.shape[axis], 0.0);
  for (index o = 0; o < outer; ++o) {
    for (index i = 0; i < inner; ++i) {
      for (index j = 0; j < in.length(); ++j) in[j] = x.values[(o * in.length() + j) * inner + i];
      const line out = function(in);
      for (index j = 0; j < length; ++j) result.values[(o * length + j) * inner + i] = out[j];
    }
  }
  return result;
}

array abs(const array& x) {
  return map(x, [](double value) { return std::abs(value); });
}

array operator+(const array& a, const array& b) {
  return zip(a, b, std::plus<>());
}

array operator*(const array& a, const array& b) {
  return zip(a, b, std::multiplies<>());
}

array operator*(const array& x, double factor) {
  return map(x, [=](double value) { return value * factor; });
}

double round_to_half(double value) {
  if (!std::isfinite(value) || value == 0) return value;
  const int last_place = std::max(std::ilogb(value), -14) - 10;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
  return std::abs(rounded) > 65504 ? std::copysign(HUGE_VAL, value) : rounded;
}

}  // namespace reference
