// Seeded draws that are the same with every compiler and standard library.
#pragma once

#include <cstdint>
#include <initializer_list>

#include <reference/array.hpp>

namespace property {

class dice {
 public:
  using index = reference::index;
  using dims = reference::dims;

  dice(std::uint64_t seed, std::uint64_t stream) : state_(seed) { state_ = next() ^ stream; }

  // Both ends are included.
  index between(index low, index high) {
    return low + static_cast<index>(next() % static_cast<std::uint64_t>(high - low + 1));
  }
  double real(double low, double high) {
    return low + (high - low) * static_cast<double>(next() >> 11) * 0x1p-53;
  }
  bool one_in(index chances) { return between(1, chances) == 1; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<index>(choices.size()) - 1)];
  }

  dims permutation(index length);

  // Extents of 1, primes and the neighbours of likely tile edges, each at most `longest`, with a
  // product of at most `budget`. With `tidy`, those of 8 or more are multiples of 8.
  dims extents(index rank, index longest, index budget, bool tidy);

 private:
  // SplitMix64.
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
  }

  index extent(index longest);

  std::uint64_t state_;
};

}  // namespace property
