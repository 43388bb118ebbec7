// Lets check_presets.py call weft::resize through ctypes.
#include <cstdio>

#include "presets.hpp"

namespace {

// `sizes` holds the height, width and channels of the source, then the result's height and width.
template <class T>
int resize_picture(const char* preset, const T* source, T* result, const std::int64_t* sizes) try {
  const auto picture = weft::borrow(source, {sizes[0], sizes[1], sizes[2]});
  weft::borrow(result, {sizes[3], sizes[4], sizes[2]})
      .assign(weft::resize(picture, {sizes[3], sizes[4]}, weft_test::picture_preset(preset)));
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}

}  // namespace

extern "C" int resize_float32(const char* preset, const float* source, float* result,
                              const std::int64_t* sizes) {
  return resize_picture(preset, source, result, sizes);
}

extern "C" int resize_uint8(const char* preset, const std::uint8_t* source, std::uint8_t* result,
                            const std::int64_t* sizes) {
  return resize_picture(preset, source, result, sizes);
}
