// Cases of the reductions, l2_normalize, softmax and topk.
#include <algorithm>
#include <cmath>
#include <set>

#include <property/operations.hpp>
#include <reference/reductions.hpp>

namespace property {
namespace {

enum class kind : uint8_t { sum, sum_square, mean, l2_norm, prod, min, max, argmin, argmax };

constexpr std::array kind_names{"sum", "sum_square", "mean",   "l2_norm", "prod",
                                "min", "max",        "argmin", "argmax"};
constexpr std::array combiners{reference::sum,     reference::sum_square, reference::mean,
                               reference::l2_norm, reference::prod,       reference::min,
                               reference::max,     reference::argmin,     reference::argmax};

// A blocked sum may add up to 256 terms one by one, and must combine the blocks as a tree.
double blocked_sum_error(index terms, element type) {
  const auto count = static_cast<double>(terms);
  return (std::min(count, 256 + std::log2(count + 1)) + 3) * epsilon(type);
}

dims draw_axes(trial& t, index rank) {
  dims axes = t.draw.permutation(rank);
  const index fewest = rank == 0 || t.draw.one_in(30) ? 0 : 1;
  axes.resize(static_cast<std::size_t>(t.draw.between(fewest, t.draw.one_in(2) ? rank : fewest)));
  return axes;
}

dims draw_shape(trial& t, bool may_be_empty = true) {
  return t.memory_bound_shape(t.draw.pick({1, 2, 2, 2, 3, 3, 4, 4, 6}), may_be_empty);
}

input_options values_for(trial& t, kind what, index terms) {
  const index rarely = 2 * terms + 1;
  if (what >= kind::min && is_floating(t.type) && t.draw.one_in(3)) {
    return {[&t, rarely] { return t.draw.one_in(rarely) ? NAN : t.draw.real(-1, 1); }};
  }
  if (what != kind::prod) return {};
  // Products must stay in range, which a factor repeated by a broadcast would not.
  const double spread = 0.5 / std::sqrt(static_cast<double>(rarely));
  const auto factor = [&t, rarely, spread] {
    const double sign = t.type == element::u8 || t.draw.one_in(2) ? 1 : -1;
    if (is_floating(t.type)) return sign * std::exp(t.draw.real(-spread, spread));
    return t.draw.between(0, rarely) < 6 ? 2 * sign : sign;
  };
  return {.values = factor, .may_broadcast = false};
}

array reduction_error(const trial& t, kind what, const array& data, const dims& axes, bool keep) {
  const index terms = reference::count(reference::permuted(data.shape, axes));
  const bool divides = what == kind::mean || what == kind::l2_norm;
  double relative = blocked_sum_error(terms, t.type);
  if (what == kind::prod) relative = static_cast<double>(terms) * epsilon(t.type);
  if (is_floating(t.type) && t.exact && what < kind::prod) {
    relative = divides ? 4 * epsilon(t.type) : 0;
  }
  if (what >= kind::min || !(is_floating(t.type) || divides)) relative = 0;
  return reduce(abs(data), axes, keep, combiners[static_cast<std::size_t>(what)]) * relative;
}

template <class T>
void check_reduction(trial& t, kind what, const weft::lazy<T>& x, const weft::ints& axes,
                     const estimate& expected) {
  using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
  using Total = std::conditional_t<std::is_integral_v<T>, int64_t, Real>;
  constexpr auto keep = weft::keep_dims;
  switch (what) {
    case kind::sum: return t.check_with_epilogue<Total>(weft::sum(x, axes), expected);
    case kind::sum_square:
      return t.check_with_epilogue<Total>(weft::sum_square(x, axes, keep), expected);
    case kind::mean: return t.check_with_epilogue<Real>(weft::mean(x, axes), expected);
    case kind::l2_norm: return t.check_with_epilogue<Real>(weft::l2_norm(x, axes, keep), expected);
    case kind::prod: return t.check_with_epilogue<Total>(weft::prod(x, axes), expected);
    case kind::min: return t.check_with_epilogue<T>(weft::min(x, axes, keep), expected);
    case kind::max: return t.check_with_epilogue<T>(weft::max(x, axes), expected);
    case kind::argmin: return t.check_with_epilogue<int64_t>(weft::argmin(x, axes[0]), expected);
    case kind::argmax: return t.check_with_epilogue<int64_t>(weft::argmax(x, axes[0]), expected);
  }
}

// Equal values may come in any order, so the indices only have to be distinct and point at them.
void check_indices(const array& data, const array& values, const array& indices, index axis) {
  if (indices.shape != values.shape) throw wrong_result("the indices have the wrong shape");
  dims strides = reference::row_major_strides(data.shape);
  const index step = std::exchange(strides[axis], 0);
  const dims starts = reference::offsets(values.shape, strides);
  std::set<index> seen;
  for (index i = 0; i < values.size(); ++i) {
    const auto position = static_cast<index>(indices.values[i]);
    const index place = starts[i] + position * step;
    if (position < 0 || position >= data.shape[axis] || data.values[place] != values.values[i] ||
        !seen.insert(place).second) {
      throw wrong_result("index " + std::to_string(i) + " is repeated or points at another value");
    }
  }
}

}  // namespace

void try_reduce(trial& t) {
  const auto what = static_cast<kind>(t.draw.pick({0, 0, 1, 1, 1, 2, 3, 4, 5, 6, 7, 8}));
  const dims shape = draw_shape(t, what < kind::min);
  const dims axes = what >= kind::argmin ? dims{t.draw.between(0, shape.length() - 1)}
                                         : draw_axes(t, shape.length());
  const index terms = reference::count(reference::permuted(shape, axes));
  t.note(kind_names[static_cast<std::size_t>(what)], " over ", weft::ints(axes));
  const input& x = t.make_input(t.type, shape, values_for(t, what, terms));

  const input* mask = nullptr;
  if (t.type == element::f32 && what != kind::prod && t.draw.one_in(3)) {
    t.note("prologue: x * the next input");
    mask = &t.make_input(t.type, t.broadcastable_to(shape), {[&] {
                           return t.draw.pick({-1.0, 0.0, 1.0});
                         }});
  }
  const array data = mask != nullptr ? x.data * mask->data : x.data;
  const bool keep = what == kind::sum_square || what == kind::l2_norm || what == kind::min;
  const estimate expected{reduce(data, axes, keep, combiners[static_cast<std::size_t>(what)]),
                          reduction_error(t, what, data, axes, keep)};
  if (mask != nullptr) {
    return check_reduction<float>(t, what, x.as<float>() * mask->as<float>(), axes, expected);
  }
  with_one_of<uint8_t, int16_t, int64_t, half, float, double>(
      t.type, [&]<class T>() { check_reduction<T>(t, what, x.as<T>(), axes, expected); });
}

void try_l2_normalize(trial& t) {
  const input& x = t.make_input(t.type, draw_shape(t));
  const dims axes = draw_axes(t, x.data.rank());
  const double floor = t.draw.pick({1e-12, 1e-12, 2.0});
  t.note("l2_normalize over ", weft::ints(axes), ", epsilon ", floor);
  const array value = reference::l2_normalize(x.data, axes, floor);
  const index terms = reference::count(reference::permuted(x.data.shape, axes));
  const double relative = blocked_sum_error(t.exact ? 0 : terms, t.type) + 4 * epsilon(t.type);
  with_floating(t.type, [&]<class T>() {
    t.check_with_epilogue<T>(weft::l2_normalize(x.as<T>(), axes, floor),
                             {value, abs(value) * relative});
  });
}

void try_softmax(trial& t) {
  // Far from 0, the exponentials overflow or vanish unless the maximum is taken off first.
  const double centre = t.draw.pick({0, 0, 800, -800});
  const input& x =
      t.make_input(t.type, draw_shape(t), {[&] { return centre + t.draw.real(-4, 4); }});
  const index axis = t.draw.between(0, x.data.rank() - 1);
  t.note("softmax along ", axis, " of values near ", centre);
  const array value = reference::softmax(x.data, axis);
  // Above and below the line, an exponent of up to 8 is rounded, and exp is good to 4 units.
  const double relative = blocked_sum_error(x.data.shape[axis], t.type) + 24 * epsilon(t.type);
  with_floating(t.type, [&]<class T>() {
    t.check_with_epilogue<T>(weft::softmax(x.as<T>(), axis), {value, value * relative});
  });
}

void try_topk(trial& t) {
  const input& x = t.make_input(t.type, draw_shape(t));
  const index axis = t.draw.between(0, x.data.rank() - 1);
  const index most = std::min<index>(x.data.shape[axis], t.draw.pick({1, 10, 40, 300}));
  const index k = t.draw.one_in(2) ? most : t.draw.between(0, most);
  t.note("the top ", k, " along ", axis);
  const array expected = reference::largest(x.data, k, axis);
  with_one_of<uint8_t, int64_t, half, float, double>(t.type, [&]<class T>() {
    const auto top = weft::topk(x.as<T>(), k, axis);
    t.compare(top.values, t.type, {expected});
    check_indices(x.data, expected, download(top.indices), axis);
  });
}

}  // namespace property
