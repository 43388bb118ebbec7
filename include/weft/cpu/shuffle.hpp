// Rearrangements of lanes.
#pragma once

#include <weft/cpu/simd.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// Lane i of the result is lane Pattern::source(i, lanes) of `a` and `b` laid end to end.
template <class Pattern, class W, int... Lane>
WEFT_INLINE batch<W> shuffle(const batch<W>& a, const batch<W>& b,
                             std::integer_sequence<int, Lane...> /*lanes*/) {
  return to_batch<W>(WEFT_SHUFFLE_LANES(to_builtin(a), to_builtin(b),
                                        Pattern::source(Lane, int{sizeof...(Lane)})...));
}

template <class Pattern, class W>
WEFT_INLINE batch<W> shuffle(const batch<W>& a, const batch<W>& b) {
  return shuffle<Pattern>(a, b, std::make_integer_sequence<int, lanes<W>>{});
}

struct reversed {
  static constexpr int source(int lane, int count) { return count - 1 - lane; }
};

template <int Distance>
struct exchanged {
  static constexpr int source(int lane, int /*count*/) { return lane ^ Distance; }
};

// The same for a distance that is known only at run time.
template <class W>
inline constexpr bool can_exchange = WEFT_VECTOR_BITS >= 256 && std::is_same_v<W, float>;

#if WEFT_VECTOR_BITS == 512
WEFT_INLINE batch<float> exchange(const batch<float>& values, int distance) {
  const __m512i own = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  return _mm512_permutexvar_ps(_mm512_xor_si512(own, _mm512_set1_epi32(distance)), values);
}
#elif WEFT_VECTOR_BITS == 256
WEFT_INLINE batch<float> exchange(const batch<float>& values, int distance) {
  const __m256i own = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  return _mm256_permutevar8x32_ps(values, _mm256_xor_si256(own, _mm256_set1_epi32(distance)));
}
#endif

// Alternates the low or high halves of each run of `Run` lanes.
template <int Run, int Half>
struct zipped {
  static constexpr int source(int lane, int count) {
    return lane / Run * Run + Half * Run / 2 + lane % Run / 2 + lane % 2 * count;
  }
};

// Alternates the even or odd runs of `Run` lanes.
template <int Run, int Odd>
struct crossed {
  static constexpr int source(int lane, int count) {
    return (lane & ~Run) + Odd * Run + ((lane & Run) != 0 ? count : 0);
  }
};

// The even or odd lanes of two vectors.
template <int Odd>
struct every_second {
  static constexpr int source(int lane, int /*count*/) { return 2 * lane + Odd; }
};

template <int Odd, class W>
WEFT_INLINE batch<W> unzip(const batch<W>& a, const batch<W>& b) {
#if WEFT_VECTOR_BITS == 256
  // GCC would take two slow permutations and a blend.
  if constexpr (sizeof(W) == 4) {
    const __m256 pairs =
        _mm256_shuffle_ps(same_bits<__m256>(a), same_bits<__m256>(b), Odd == 0 ? 0x88 : 0xdd);
    return same_bits<batch<W>>(_mm256_permute4x64_pd(_mm256_castps_pd(pairs), 0xd8));
  }
#endif
  return shuffle<every_second<Odd>>(a, b);
}

// With an odd stride no two wanted lanes have the same place, so the vectors can first be blended.
template <int Stride, int First, int Next>
struct blended_nth {
  static constexpr int source(int lane, int count) {
    return (Next * count + lane) % Stride == First ? count + lane : lane;
  }
};

template <int Stride, int First>
struct unscrambled {
  static constexpr int source(int lane, int count) { return (First + lane * Stride) % count; }
};

// Every `Stride`th lane of load(0), load(1), ..., from lane `First` on. The stride is 2, 3 or 4.
template <int Stride, int First, class Load>
WEFT_INLINE auto deinterleave(const Load& load) {
  if constexpr (Stride == 2) {
    return unzip<First>(load(0), load(1));
  } else if constexpr (Stride == 4) {
    return unzip<First / 2>(unzip<First % 2>(load(0), load(1)), unzip<First % 2>(load(2), load(3)));
  } else {
    const auto blended = shuffle<blended_nth<3, First, 2>>(
        shuffle<blended_nth<3, First, 1>>(load(0), load(1)), load(2));
    return shuffle<unscrambled<3, First>>(blended, blended);
  }
}

template <class W>
using square = std::array<batch<W>, lanes<W>>;

template <int Run, class W>
WEFT_INLINE void cross_runs(square<W>& rows) {
  if constexpr (Run < lanes<W>) {
    WEFT_UNROLL
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if ((row & Run) != 0) continue;
      const batch<W> upper = rows[row];
      rows[row] = shuffle<crossed<Run, 0>>(upper, rows[row + Run]);
      rows[row + Run] = shuffle<crossed<Run, 1>>(upper, rows[row + Run]);
    }
    cross_runs<2 * Run, W>(rows);
  }
}

// Within 128-bit runs first, where shuffles are cheapest, and then between the runs.
template <class W>
WEFT_INLINE void transpose(square<W>& rows) {
  constexpr int run = 16 / sizeof(W);
  WEFT_UNROLL
  for (int round = 1; round < run; round *= 2) {
    const square<W> before = rows;
    WEFT_UNROLL
    for (std::size_t row = 0; row < rows.size(); row += 2) {
      const std::size_t source = row / run * run + row % run / 2;
      rows[row] = shuffle<zipped<run, 0>>(before[source], before[source + run / 2]);
      rows[row + 1] = shuffle<zipped<run, 1>>(before[source], before[source + run / 2]);
    }
  }
  cross_runs<run, W>(rows);
}

// Combines all lanes into one value, as a balanced tree.
template <class W, int Distance = lanes<W> / 2, class Combine>
WEFT_INLINE W fold_lanes(const batch<W>& value, const Combine& combine) {
  if constexpr (Distance == 0) {
    return to_builtin(value)[0];
  } else {
    const batch<W> folded = combine(value, shuffle<exchanged<Distance>>(value, value));
    return fold_lanes<W, Distance / 2>(folded, combine);
  }
}

// Whether `permute` exists for this type.
template <class W>
inline constexpr bool can_permute = sizeof(W) == 4 && WEFT_VECTOR_BITS > 128;

// Lane i of the result is lane sources[i] of `value`.
template <class W>
WEFT_INLINE batch<W> permute(const batch<W>& value, const batch<std::int32_t>& sources);

#if WEFT_VECTOR_BITS == 512
template <class W>
WEFT_INLINE batch<W> permute(const batch<W>& value, const batch<std::int32_t>& sources) {
  return same_bits<batch<W>>(
      _mm512_maskz_permutexvar_ps(0xffff, sources, same_bits<__m512>(value)));
}
#elif WEFT_VECTOR_BITS == 256
template <class W>
WEFT_INLINE batch<W> permute(const batch<W>& value, const batch<std::int32_t>& sources) {
  return same_bits<batch<W>>(_mm256_permutevar8x32_ps(same_bits<__m256>(value), sources));
}
#endif

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
