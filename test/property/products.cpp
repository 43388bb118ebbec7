// Cases of matmul, gemm, conv and deconv.
#include <algorithm>
#include <cmath>
#include <limits>

#include <property/operations.hpp>
#include <reference/products.hpp>

namespace property {
namespace {

// However a sum of n products is ordered, each term passes through at most n roundings.
array summation_error(const array& magnitudes, index terms, element type) {
  return magnitudes * (static_cast<double>(terms + 2) * epsilon(type));
}

index work_budget(const trial& t) {
  return t.sized(12'000, 600'000, 40'000'000);
}

// Mostly the trial's usual values. Else a few are not finite, or they are sparse or have spikes.
input_options factor_options(trial& t, element of, const dims& shape, bool may_freeze) {
  input_options options{.may_freeze = may_freeze};
  const index rarely = reference::count(shape) / 2 + 2;
  const auto usual = [&t] {
    return t.exact ? static_cast<double>(t.draw.between(-3, 3)) : t.draw.real(-1, 1);
  };
  const index kind = t.draw.between(0, 11);
  if (kind <= 1) {
    t.note("a few values of the next input are not finite");
    options.values = [=, &t] {
      constexpr double inf = std::numeric_limits<double>::infinity();
      return t.draw.one_in(rarely) ? t.draw.pick({inf, inf, -inf, std::nan("")}) : usual();
    };
  } else if (kind == 2) {
    t.note("the next input is sparse");
    options.values = [=, &t] { return t.draw.one_in(20) ? usual() : 0; };
  } else if (kind == 3 && !t.exact && of != element::f16) {
    t.note("the next input has spikes");
    options.values = [=, &t] { return usual() * (t.draw.one_in(rarely) ? 1 : 1e-6); };
  }
  return options;
}

const input& make_factor(trial& t, element of, const dims& shape, bool may_freeze) {
  return t.make_input(of, shape, factor_options(t, of, shape, may_freeze));
}

// Rows, columns and depth.
dims product_size(trial& t, index batches) {
  const index budget = work_budget(t) / std::max<index>(batches, 1);
  if (t.size == size_class::large && batches == 1 && t.draw.one_in(2)) {
    // More than one tile of 128 by 256 by 64 each way, whichever way the tiles lie.
    dims size = t.shape(3, 160, budget, false);
    return {size[0] + 256, size[1] + 256, size[2] + 128};
  }
  dims size = t.shape(3, t.sized(70, 600, 4200), budget);
  size[1] = std::min(size[1], 500'000 / std::max<index>(batches * size[0], 1));
  return size;
}

struct layer {
  dims x;
  dims w;
  index outputs = 0;
  index terms = 0;
  reference::window how;
  bool out_in = true;
};

struct axis_options {
  index stride, dilation, padding, padding_end, extra;
};

void add_axis(layer& drawn, index taps, index extent, const axis_options& options) {
  drawn.x.push_back(extent);
  drawn.w.push_back(taps);
  drawn.how.stride.push_back(options.stride);
  drawn.how.dilation.push_back(options.dilation);
  drawn.how.padding.push_back(options.padding);
  drawn.how.padding_end.push_back(options.padding_end);
  drawn.how.output_padding.push_back(options.extra);
}

// Options up to their limit, which leave a small output that some taps still reach.
axis_options draw_extreme_options(dice& draw, index taps, index extent, bool transposed) {
  constexpr index limit = (index{1} << 31) - 1;
  for (;;) {
    const auto far = draw.pick<index>({40, 4097, 1'000'000, limit / 3, limit / 2, limit, limit});
    const index stride = draw.pick<index>({1, 2, far, far, far - 1});
    const index dilation = draw.pick<index>({1, 3, far, far, far - 2});
    const index reach = (taps - 1) * dilation + 1;
    const index outputs = draw.between(1, extent + 2);
    const index steps = (transposed ? extent : outputs) - 1;
    const index meeting = draw.between(0, steps) * stride + draw.between(0, taps - 1) * dilation;
    index padding = std::max<index>(meeting - draw.between(0, 2), 0);
    index extra = transposed && draw.one_in(4) ? far : 0;
    if (draw.one_in(8)) padding = far;
    const index rest = steps * stride + reach + extra - padding - (transposed ? outputs : extent);
    if (transposed) extra -= std::min<index>(rest, 0);
    const bool is_small = transposed || -rest / stride <= extent;
    if (is_small && std::max({padding, rest, extra}) <= limit) {
      return {stride, dilation, padding, std::max<index>(rest, 0), extra};
    }
  }
}

void draw_axis(trial& t, layer& drawn, index taps, index extent, bool is_plain, bool transposed) {
  const index usual_stride = transposed ? 2 : 1;
  const index stride = is_plain ? usual_stride : t.draw.pick({1, 1, 2, 2, 3, 4});
  const index dilation =
      is_plain && (transposed || !t.draw.one_in(4)) ? 1 : t.draw.pick({1, 1, 2, 3, 5});
  const index reach = (taps - 1) * dilation + 1;
  index padding = t.draw.between(0, is_plain ? reach / 2 : reach);
  index padding_end = is_plain || t.draw.one_in(2) ? padding : t.draw.between(0, reach);
  const index extra = transposed ? t.draw.between(0, std::max(stride, dilation) - 1) : 0;
  if (!transposed) extent = std::max(extent, reach - padding - padding_end);
  while (transposed && (extent - 1) * stride + reach + extra <= padding + padding_end) {
    --(padding > padding_end ? padding : padding_end);
  }
  add_axis(drawn, taps, extent, {stride, dilation, padding, padding_end, extra});
}

layer draw_layer(trial& t, bool transposed) {
  const index space = t.draw.pick({1, 2, 2, 2, 2, 3});
  // A plain layer is one that networks use: square, seldom dilated, and evenly padded.
  const bool is_plain = t.draw.one_in(2);
  dims taps = reference::filled<index>(space, t.draw.pick({1, 2, 3, 3, 3, transposed ? 4 : 3}));
  if (space == 1 && t.draw.one_in(2)) taps = {t.draw.pick({3, 4, 5, 7, 11})};
  if (!is_plain) taps = t.draw.extents(space, 17, t.sized(12, 50, 130), false);

  const index batch = t.draw.one_in(40) ? 0 : t.draw.pick({1, 1, 1, 2, 3});
  index budget = work_budget(t) / 2 / reference::count(taps) / std::max<index>(batch, 1);
  layer drawn;
  const bool has_many_groups = t.draw.one_in(5);
  const index groups = has_many_groups ? t.shape(1, t.sized(20, 70, 270), budget, false)[0]
                                       : t.draw.pick({1, 1, 1, 1, 2, 3});
  budget /= groups;
  const index width = t.draw.pick({1, 1, 1, 2, 4, 8});
  const dims channels = has_many_groups ? dims{width, width * t.draw.pick({1, 1, 1, 2})}
                                        : t.shape(2, t.sized(20, 70, 300), budget / 16, false);
  // Also keeps the output, which strides enlarge, to a size that is quick to compare.
  const index pixels = std::min(budget / reference::count(channels),
                                t.sized(300, 6'000, 100'000) / (groups * channels[1]) + 16);
  const dims extents = t.shape(space, 300, pixels, false);

  drawn.out_in = !transposed || t.draw.one_in(2);
  drawn.how.groups = groups;
  drawn.outputs = groups * channels[1];
  drawn.terms = channels[0] * reference::count(taps);
  drawn.x = {batch, groups * channels[0]};
  drawn.w = drawn.out_in ? dims{drawn.outputs, channels[0]} : dims{drawn.x[1], channels[1]};
  const bool is_extreme = !is_plain && t.draw.one_in(2);
  for (index axis = 0; axis < space; ++axis) {
    if (is_extreme && !t.draw.one_in(3)) {
      add_axis(drawn, taps[axis], extents[axis],
               draw_extreme_options(t.draw, taps[axis], extents[axis], transposed));
    } else {
      draw_axis(t, drawn, taps[axis], extents[axis], is_plain, transposed);
    }
  }
  return drawn;
}

template <class T, class W>
weft::lazy<T> apply(const layer& drawn, bool transposed, const input& x, const input& w,
                    const input* bias) {
  const reference::window& how = drawn.how;
  const weft::tensor<W> shift = bias != nullptr ? bias->as<W>() : weft::tensor<W>();
  if (!transposed) {
    return weft::conv(x.as<T>(), w.as<W>(), shift,
                      {.stride = how.stride,
                       .padding = how.padding,
                       .padding_end = how.padding_end,
                       .dilation = how.dilation,
                       .groups = how.groups});
  }
  return weft::deconv(
      x.as<T>(), w.as<W>(), shift,
      {.stride = how.stride,
       .padding = how.padding,
       .padding_end = how.padding_end,
       .output_padding = how.output_padding,
       .dilation = how.dilation,
       .groups = how.groups,
       .weight_order = drawn.out_in ? weft::weight_order::out_in : weft::weight_order::in_out});
}

void try_layer(trial& t, bool transposed) {
  const layer drawn = draw_layer(t, transposed);
  const reference::window& how = drawn.how;
  t.note("stride ", weft::ints(how.stride), ", padding ", weft::ints(how.padding), " to ",
         weft::ints(how.padding_end), ", output padding ", weft::ints(how.output_padding),
         ", dilation ", weft::ints(how.dilation), ", groups ", how.groups,
         drawn.out_in ? ", out_in" : ", in_out");
  const element other = t.type == element::f16 ? element::f32 : element::f16;
  const element weights = t.type != element::f64 && t.draw.one_in(5) ? other : t.type;
  const input& x = make_factor(t, t.type, drawn.x, false);
  const input& w = make_factor(t, weights, drawn.w, true);
  const input* bias = t.draw.one_in(3) ? nullptr : &t.make_input(weights, {drawn.outputs});

  const array shift = bias != nullptr ? reference::per_channel(bias->data, drawn.x.length())
                                      : reference::full({}, 0);
  const auto convolve = [&](const array& data, const array& filters) {
    return transposed ? reference::deconv(data, filters, how, drawn.out_in)
                      : reference::conv(data, filters, how);
  };
  estimate expected{convolve(x.data, w.data) + shift};
  if (!t.exact) {
    const array magnitudes = convolve(abs(x.data), abs(w.data)) + abs(shift);
    expected.error = summation_error(magnitudes, drawn.terms, t.type);
  }
  with_floating(t.type, [&]<class T>() {
    using Other = std::conditional_t<std::is_same_v<T, half>, float, half>;
    if constexpr (!std::is_same_v<T, double>) {
      if (weights != t.type) {
        return t.check_with_epilogue(apply<T, Other>(drawn, transposed, x, w, bias), expected);
      }
    }
    t.check_with_epilogue(apply<T, T>(drawn, transposed, x, w, bias), expected);
  });
}

}  // namespace

void try_matmul(trial& t) {
  const dims batch = t.shape(t.draw.pick({0, 0, 0, 0, 1, 1, 2, 3}), 7, 12);
  const dims size = product_size(t, reference::count(batch));
  dims left = t.draw.one_in(3) ? t.broadcastable_to(batch) : batch;
  dims right = t.draw.one_in(2) ? t.broadcastable_to(batch) : batch;
  left.insert(left.end(), {size[0], size[2]});
  right.insert(right.end(), {size[2], size[1]});
  if (t.draw.one_in(15)) left = {size[2]};
  if (t.draw.one_in(15)) right = {size[2]};
  const input& a = make_factor(t, t.type, left, t.draw.one_in(4));
  const bool is_mixed = t.type == element::f32 && t.draw.one_in(6);
  const input& b = make_factor(t, is_mixed ? element::f16 : t.type, right, true);

  estimate expected{reference::matmul(a.data, b.data)};
  if (!t.exact) {
    expected.error = summation_error(reference::matmul(abs(a.data), abs(b.data)), size[2], t.type);
  }
  if (is_mixed) {
    return t.check_with_epilogue<float>(weft::matmul(a.as<float>(), b.as<half>()), expected);
  }
  with_floating(t.type, [&]<class T>() {
    if (!t.draw.one_in(5)) {
      return t.check_with_epilogue<T>(weft::matmul(a.as<T>(), b.as<T>()), expected);
    }
    t.note("gemm(-0.5, a, b, 2, the next input)");
    const dims& full = expected.value.shape;
    const input& c = t.make_input(t.type, t.draw.one_in(2) ? full : t.broadcastable_to(full));
    const array rounding = (abs(expected.value) + abs(c.data)) * (2 * epsilon(t.type));
    t.check(weft::gemm(-0.5F, a.as<T>(), b.as<T>(), 2.0F, c.as<T>()),
            {expected.value * -0.5 + c.data * 2, expected.error + rounding});
  });
}

void try_conv(trial& t) {
  try_layer(t, false);
}

void try_deconv(trial& t) {
  try_layer(t, true);
}

}  // namespace property
