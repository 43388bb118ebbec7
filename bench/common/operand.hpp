// A benchmark's input or output: its layout, and pseudo-random values that need no storage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace bench {

using extents = std::vector<std::int64_t>;

enum class type { u8, f16, f32, f64 };
enum class layout { nchw, nhwc };

std::string name_of(type element);
std::string name_of(layout order);
std::int64_t size_of(type element);
std::int64_t product(const extents& shape);

// Steps `index` through `shape` in row-major order; false after the last.
bool advance(extents& index, const extents& shape);

struct operand {
  type element = type::f32;
  extents shape;
  extents strides;  // any order of the axes, without gaps
  std::uint32_t seed = 0;
  float scale = 1;  // a power of two, at least 1/16, so that half holds every value exactly

  std::int64_t size() const { return product(shape); }
  std::int64_t bytes() const { return size() * size_of(element); }
  std::int64_t offset(const extents& index) const;

  double value(std::int64_t offset) const;
  double at(const extents& index) const { return value(offset(index)); }

  void fill(void* memory) const;
  double read(const void* memory, std::int64_t offset) const;
};

operand dense(type element, const extents& shape, std::uint32_t seed, layout order = layout::nchw);

}  // namespace bench
