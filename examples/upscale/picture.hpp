// Pictures in memory and in files.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <weft/core.hpp>

// Height, width and channels, which are grey, grey and alpha, RGB or RGBA.
using picture = weft::tensor<std::uint8_t>;

// How many of the channels are not alpha.
inline std::int64_t colours_of(const picture& pixels) {
  return pixels.shape()[2] < 3 ? 1 : 3;
}

// PNG or JPEG, turned upright if a camera marked it. With 0 channels, it keeps the file's.
picture read_picture(const std::string& path, std::int64_t channels = 0);

// Woven threads and a zone plate: edges in every direction, and detail of every size.
picture draw_test_picture(std::int64_t height, std::int64_t width);

// Takes a picture a few rows at a time, so that the whole of it is never in memory. A file that
// is already there is replaced only by finish().
class png_writer {
 public:
  png_writer(const std::string& path, const weft::ints& shape);
  ~png_writer();

  void write_rows(const picture& rows);
  void finish();

 private:
  struct state;
  std::unique_ptr<state> state_;
};
