#include "library/tensors.hpp"

namespace bench {
namespace {

weft::resize_options options_for(const std::string& filter) {
  if (filter == "nearest") return {.mode = weft::interpolation::nearest};
  if (filter == "area") return {.mode = weft::interpolation::area};
  if (filter == "smooth_linear") return weft::like::pillow_bilinear;
  if (filter == "smooth_cubic") return weft::like::pillow_bicubic;
  return {};
}

template <class T>
job resize_of(const problem& work, const workspace& memory) {
  const auto x = input<T>(work, memory, 0);
  const weft::ints sizes = {work.output.shape[2], work.output.shape[3]};
  const weft::resize_options options = options_for(work.operation);
  return assignment<T>(work, memory, [=] { return weft::resize(x, sizes, options); });
}

job prepare_resizes(const problem& work, const workspace& memory) {
  if (work.output.element == type::u8) return resize_of<std::uint8_t>(work, memory);
  if (work.output.element == type::f16) return resize_of<weft::half>(work, memory);
  return resize_of<float>(work, memory);
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"weft",
           {"linear", "nearest", "area", "smooth_linear", "smooth_cubic"},
           prepare_resizes,
           describe_device}};
}

}  // namespace bench
