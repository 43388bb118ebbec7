// resize and rescale.
#pragma once

#include <vector>

#include <weft/ops/cast.hpp>
#include <weft/ops/scaling_tables.hpp>

namespace weft {
namespace detail {

// Height, width and channels, or a batch of such pictures in bytes. Floating batches are left
// alone, since a network's deep layers are that narrow.
inline bool looks_channels_last(const ints& shape, dtype type) {
  const bool has_its_rank = shape.size() == 3 || (shape.size() == 4 && size_of(type) == 1);
  return has_its_rank && shape[-1] <= 4 && shape[-2] >= 16 && shape[-3] >= 16;
}

// `count` sizes or factors were given.
inline ints scaled_axes(const char* operation, const ints& shape, dtype type, index_t count,
                        const resize_options& options) {
  if (count < 1 || count > std::min(max_resampled_axes, rank_of(shape))) {
    fail<shape_error>({operation, ": got ", count,
                       " axes to scale, but needs 1 to 3, and no more than input ", shape, " has"});
  }
  if (!std::isfinite(options.cubic_a)) {
    fail<error>({operation, ": got cubic_a ", options.cubic_a, ", but needs a finite one"});
  }
  if (!options.axes.empty()) {
    if (rank_of(options.axes) != count) {
      fail<shape_error>({operation, ": got ", count, " values, but needs one for each of the axes ",
                         options.axes});
    }
    return checked_axes(operation, options.axes, shape);
  }
  if (count == 1 && shape.size() >= 4) {
    fail<shape_error>({operation, ": one value is ambiguous for input ", shape,
                       ": give one for each axis to scale, or name the axis with .axes"});
  }
  if (count == 2 && looks_channels_last(shape, type)) {
    const int last = rank_of(shape) - 1;
    fail<shape_error>({operation, ": two values are ambiguous for input ", shape,
                       ": give .axes = {", last - 2, ", ", last - 1,
                       "} if its channels come last, or .axes = {", last - 1, ", ", last,
                       "} to scale its last two axes"});
  }
  ints axes = all_axes(static_cast<int>(count));
  for (index_t& axis : axes) axis += rank_of(shape) - count;
  return axes;
}

// `factors` is empty for a resize.
[[gnu::noinline]] inline node_ref make_scaling(const char* operation, const node_ref& input,
                                               dtype type, ints sizes,
                                               std::span<const double> factors,
                                               const resize_options& options, cpu_kernel kernel) {
  const ints from = input->shape();
  const ints axes = scaled_axes(operation, from, type,
                                static_cast<index_t>(sizes.size() + factors.size()), options);
  for (const double factor : factors) {
    const double size = std::floor(static_cast<double>(from[axes[sizes.size()]]) * factor);
    if (!(factor > 0 && size <= static_cast<double>(max_elements))) {
      fail<shape_error>({operation, ": got the factor ", factor,
                         ", but needs a positive one whose result does not overflow"});
    }
    sizes.push_back(static_cast<index_t>(size));
  }
  ints shape = from;
  for (int i = 0; i < rank_of(axes); ++i) {
    shape[axes[i]] = sizes[i];
    if (from[axes[i]] == 0 && sizes[i] > 0) {
      fail<shape_error>({operation, ": axis ", axes[i], " of ", from,
                         " is empty, but needs elements to make ", sizes[i], " from"});
    }
  }
  check_shape(operation, shape);

  // PyTorch makes small nearest results with another kernel, whose arithmetic is not fused.
  resize_options used = options;
  if (options.index_arithmetic == index_arithmetic::float_fused &&
      options.mode == interpolation::nearest && dot(sizes, repeated(rank_of(sizes), 1)) <= 128) {
    used.index_arithmetic = index_arithmetic::float_ratio;
  }
  return make_resampling(input, type, axes, shape, resampler_for(used), kernel, [&](int i) {
    return scaling_table({from[axes[i]], sizes[i], factors.empty() ? 0 : factors[to_size(i)]},
                         used);
  });
}

inline namespace WEFT_ISA {

// The values are clipped after each axis, but rounded only once. That keeps the result within 1 of
// a library that also rounds in between, however its fixed-point weights break ties.
template <class T>
lazy<T> scale_and_clip(const char* operation, lazy<float> values, const ints& sizes,
                       std::span<const double> factors, resize_options options) {
  const ints axes = scaled_axes(operation, values.shape(), dtype_of<T>,
                                static_cast<index_t>(sizes.size() + factors.size()), options);
  for (int axis = values.rank(); axis-- > 0;) {
    const std::size_t i = to_size(std::find(axes.begin(), axes.end(), axis) - axes.begin());
    if (i == axes.size()) continue;
    options.axes = axis;
    const auto scaled = make_lazy<float>(make_scaling(
        operation, to_node(values, operation), dtype::f32, sizes.empty() ? sizes : sizes[i],
        factors.empty() ? factors : factors.subspan(i, 1), options,
        resampling_kernel_for<float, resampler::blend>()));
    values = weft::clamp(scaled, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  }
  return weft::round_cast<T>(values);
}

template <class X>
lazy<value_of<X>> scale(const char* operation, const X& x, const ints& sizes,
                        std::span<const double> factors, const resize_options& options) {
  using T = value_of<X>;
  static_assert(
      floating<T> || one_of<T, std::uint8_t, std::int8_t, std::int16_t>,
      "resize and rescale take uint8_t, int8_t, int16_t, half, float or double: use weft::cast");
  if constexpr (!floating<T>) {
    if (options.clip_between_axes && options.mode == interpolation::cubic) {
      return scale_and_clip<T>(operation, x, sizes, factors, options);
    }
  }
  const cpu_kernel kernel = options.mode == interpolation::nearest
                                ? resampling_kernel_for<T, resampler::pick>()
                                : resampling_kernel_for<T, resampler::blend>();
  return make_lazy<T>(
      make_scaling(operation, to_node(x, operation), dtype_of<T>, sizes, factors, options, kernel));
}

}  // namespace WEFT_ISA
}  // namespace detail

inline namespace WEFT_ISA {

// Scales one to three axes to the given sizes.
template <detail::tensor_like X>
lazy<detail::value_of<X>> resize(const X& x, const ints& sizes,
                                 const resize_options& options = {}) {
  return detail::scale("resize", x, sizes, {}, options);
}

// Gives floor(in * factor) outputs, spaced by 1 / factor.
template <detail::tensor_like X>
lazy<detail::value_of<X>> rescale(const X& x, const std::vector<double>& factors,
                                  const resize_options& options = {}) {
  return detail::scale("rescale", x, {}, factors, options);
}

}  // namespace WEFT_ISA
}  // namespace weft
