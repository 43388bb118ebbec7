// Folds lines and rows of values in memory, as shallow trees so that rounding errors stay small.
#pragma once

#include <limits>

#include <weft/cpu/convert.hpp>
#include <weft/cpu/shuffle.hpp>
#include <weft/plan/reduction.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W, reducer How>
struct folding {
  using limits = std::numeric_limits<W>;
  using vector = batch<W>;

  static constexpr W identity =
      How == reducer::product ? W{1}
      : How == reducer::min   ? (floating<W> ? limits::infinity() : limits::max())
      : How == reducer::max   ? (floating<W> ? -limits::infinity() : limits::min())
                              : W{0};

  WEFT_INLINE static vector term(const vector& value) {
    return How == reducer::sum_square ? multiply(value, value) : value;
  }

  WEFT_INLINE static vector combine(const vector& a, const vector& b) {
    if constexpr (How == reducer::product) return multiply(a, b);
    if constexpr (How == reducer::min) return smaller(a, b);
    if constexpr (How == reducer::max) return larger(a, b);
    return a + b;
  }

  template <class T>
  WEFT_INLINE static vector pair(const T* first, const T* second) {
    const vector value = load_widened(first);
    if constexpr (How == reducer::sum_square) {
      return multiply_add(value, value, term(load_widened(second)));
    }
    return combine(value, load_widened(second));
  }

  template <class T>
  WEFT_INLINE static vector four(const T* first, index_t step) {
    return combine(pair(first, first + step), pair(first + 2 * step, first + 3 * step));
  }

  // The last `wanted` of `count` values, with the identity in the other lanes.
  template <class T>
  WEFT_INLINE static vector last_values(const T* values, index_t count, index_t wanted) {
    if (count < lanes<W>) return load_some(values, count, identity);
    return keep_last(load_widened(values + count - lanes<W>), wanted, identity);
  }

  static constexpr index_t longest_line = 2048;

  // `Lines` lines in step, of type W or one that widens to it. Line i goes to totals[i * apart].
  template <std::size_t Lines, class T>
  WEFT_INLINE static void lines_in_step(const T* values, index_t pitch, index_t count, W* totals,
                                        index_t apart) {
    constexpr index_t width = lanes<W>;
    std::array<vector, Lines> sums;
    WEFT_UNROLL
    for (vector& sum : sums) sum = vector(identity);
    const index_t whole = count - count % (4 * width);
    for (index_t at = 0; at < whole; at += 4 * width) {
      const T* from = values + at;
      WEFT_UNROLL
      for (vector& sum : sums) {
        fetch_ahead<4 * width>(from + 1024 / bytes_of<T>);
        sum = combine(sum, four(std::exchange(from, from + apart * pitch), width));
      }
    }
    for (index_t line = 0; line < index_t{Lines}; ++line) {
      const T* const from = values + line * apart * pitch;
      vector sum = sums[to_size(line)];
      index_t at = whole;
      for (; at + width <= count; at += width) sum = combine(sum, term(load_widened(from + at)));
      if (at < count) sum = combine(sum, term(last_values(from, count, count - at)));
      totals[line * apart] =
          fold_lanes<W>(sum, [](const vector& a, const vector& b) { return combine(a, b); });
    }
  }

  // Memory delivers several distant streams faster than one.
  template <class T>
  static void lines(const T* values, index_t pitch, index_t number, index_t count, W* totals) {
    const index_t quarter = count >= 16 * lanes<W> ? number / 4 : 0;
    for (index_t line = 0; line < quarter; ++line) {
      lines_in_step<4>(values + line * pitch, pitch, count, totals + line, quarter);
    }
    for (index_t line = 4 * quarter; line < number; ++line) {
      lines_in_step<1>(values + line * pitch, pitch, count, totals + line, 0);
    }
  }

  // Short lines without gaps between them, such as points or pixels, a vector of lines at a time.
  // `totals` has room for whole vectors.
  template <int Length>
  static void packed_lines(const W* values, index_t number, W* totals) {
    std::array<W, to_size(Length * lanes<W>)> last_few;
    for (index_t line = 0; line < number; line += lanes<W>) {
      const W* first = values + line * Length;
      fetch_ahead<Length * lanes<W>>(first + 8192 / bytes_of<W>);
      if (number - line < lanes<W>) {
        last_few.fill(identity);
        std::copy(first, values + number * Length, last_few.begin());
        first = last_few.data();
      }
      const auto terms = [first](index_t part) { return term(load(first + part * lanes<W>)); };
      vector total = combine(deinterleave<Length, 0>(terms), deinterleave<Length, 1>(terms));
      if constexpr (Length > 2) total = combine(total, deinterleave<Length, 2>(terms));
      if constexpr (Length > 3) total = combine(total, deinterleave<Length, 3>(terms));
      store(totals + line, total);
    }
  }

  using packed_fold = void (*)(const W* values, index_t number, W* totals);

  static packed_fold packed_lines_of(index_t length) {
    switch (length) {
      case 2: return &packed_lines<2>;
      case 3: return &packed_lines<3>;
      case 4: return &packed_lines<4>;
      default: return nullptr;
    }
  }

  static W long_line(const W* values, index_t count) {
    if (count <= longest_line) {
      W total;
      lines_in_step<1>(values, 0, count, &total, 0);
      return total;
    }
    const index_t front = round_up(count / 2, 64);
    return to_builtin(combine(vector(long_line(values, front)),
                              vector(long_line(values + front, count - front))))[0];
  }

  // `totals` has room for whole vectors. With `is_first`, it need not hold anything yet.
  template <class T>
  static void add_rows(const T* values, index_t pitch, index_t rows, index_t columns, W* totals,
                       bool is_first) {
    const index_t whole = columns - columns % lanes<W>;
    const auto so_far = [&](index_t at, index_t row) {
      return is_first && row == 0 ? vector(identity) : load(totals + at);
    };
    // The processor's own prefetching loses track of several rows within one page.
    const bool is_crowded = pitch * bytes_of<T> < 4096;
    index_t row = 0;
    for (; row + 4 <= rows; row += 4) {
      const T* const first = values + row * pitch;
      for (index_t at = 0; at < whole; at += lanes<W>) {
        if (is_crowded) fetch_ahead<4 * lanes<W>>(first + 4 * at + 8192 / bytes_of<T>);
        store(totals + at, combine(so_far(at, row), four(first + at, pitch)));
      }
    }
    for (index_t at = 0; at < whole && row < rows; at += lanes<W>) {
      vector total = so_far(at, row);
      for (index_t r = row; r < rows; ++r) {
        total = combine(total, term(load_widened(values + r * pitch + at)));
      }
      store(totals + at, total);
    }
    if (whole == columns) return;
    vector total = so_far(whole, 0);
    for (row = 0; row < rows; ++row) {
      total =
          combine(total, term(load_some(values + row * pitch + whole, columns - whole, identity)));
    }
    store(totals + whole, total);
  }

  // Combines arrays of partial results pairwise, as a binary counter carries. Any aligned run of
  // 2^n arrays is combined among itself first, so such runs can go to different threads without
  // changing a bit of the result.
  class cascade {
   public:
    static index_t room(index_t arrays, index_t width) {
      return (static_cast<index_t>(std::bit_width(to_size(arrays))) + 1) *
             round_up(width, lanes<W>);
    }

    cascade(W* memory, index_t width)
        : bottom_(memory), top_(memory), pitch_(round_up(width, lanes<W>)) {}

    // Where the next array goes, before `push`. Its unused lanes hold the identity.
    W* next() const {
      store(top_ + pitch_ - lanes<W>, vector(identity));
      return top_;
    }

    void push() {
      top_ += pitch_;
      for (index_t carries = pushed_++; (carries & 1) != 0; carries >>= 1) merge();
    }

    W* total() {
      if (pushed_ == 0) std::fill_n(bottom_, pitch_, identity);
      while (top_ > bottom_ + pitch_) merge();
      return bottom_;
    }

   private:
    void merge() {
      top_ -= pitch_;
      W* const earlier = top_ - pitch_;
      for (index_t at = 0, end = pitch_; at < end; at += lanes<W>) {
        store(earlier + at, combine(load(earlier + at), load(earlier + end + at)));
      }
    }

    W* bottom_;
    W* top_;
    index_t pitch_;
    index_t pushed_ = 0;
  };

  static constexpr index_t most_rows = 32;

  // `memory` has cascade::room(rows, columns).
  static W* long_rows(const W* values, index_t pitch, index_t rows, index_t columns, W* memory) {
    cascade partials(memory, columns);
    for (index_t row = 0; row < rows; row += most_rows) {
      add_rows(values + row * pitch, pitch, std::min(most_rows, rows - row), columns,
               partials.next(), true);
      partials.push();
    }
    return partials.total();
  }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
