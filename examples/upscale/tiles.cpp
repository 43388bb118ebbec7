#include "tiles.hpp"

#include <algorithm>

namespace {

// Some rows or some columns.
struct span {
  std::int64_t begin;
  std::int64_t end;

  span widened(std::int64_t margin) const { return {begin - margin, end + margin}; }
  span within(std::int64_t extent) const {
    return {std::max<std::int64_t>(begin, 0), std::min(end, extent)};
  }
};

// As [1, C, H, W] from 0 to 1. Beyond its edges, the picture repeats its outermost pixels.
weft::lazy<float> cut_out(const picture& source, span rows, span columns, const weft::device& dev) {
  const span y = rows.within(source.shape()[0]);
  const span x = columns.within(source.shape()[1]);
  const picture part =
      source.slice(0, y.begin, y.end).slice(1, x.begin, x.end).contiguous().to(dev);
  const auto padded = weft::pad(part.unsqueeze(0).permute({0, 3, 1, 2}),
                                {y.begin - rows.begin, x.begin - columns.begin},
                                {rows.end - y.end, columns.end - x.end}, weft::border::replicate);
  return padded / 255.0F;
}

void enlarge_tile(const picture& source, span rows, span columns, const upscaler& method,
                  const weft::device& dev, const picture& result) {
  const weft::lazy<float> large = method.enlarge(
      cut_out(source, rows.widened(method.margin), columns.widened(method.margin), dev));
  const picture pixels = weft::round_cast<std::uint8_t>(large * 255.0F);
  result.copy_from(pixels.squeeze(0).permute({1, 2, 0}));
}

}  // namespace

void enlarge_in_tiles(const picture& source, const upscaler& for_colours, const upscaler& for_alpha,
                      const tiling& how,
                      const std::function<void(const picture&, std::int64_t)>& take) {
  const std::int64_t height = source.shape()[0];
  const std::int64_t width = source.shape()[1];
  const std::int64_t channels = source.shape()[2];
  const std::int64_t colours = colours_of(source);
  // A panorama gets lower bands, of at most 16 million pixels once enlarged.
  const std::int64_t band_height = std::clamp<std::int64_t>(4'000'000 / width, 1, how.tile_size);

  for (std::int64_t top = 0; top < height; top += band_height) {
    const span rows = span{top, top + band_height}.within(height);
    const picture band = weft::empty<std::uint8_t>({2 * (rows.end - top), 2 * width, channels});
    for (std::int64_t left = 0; left < width; left += how.tile_size) {
      const span columns = span{left, left + how.tile_size}.within(width);
      const picture tile = band.slice(1, 2 * left, 2 * columns.end);
      enlarge_tile(source.slice(2, 0, colours), rows, columns, for_colours, how.dev,
                   tile.slice(2, 0, colours));
      if (channels > colours) {
        enlarge_tile(source.slice(2, colours, channels), rows, columns, for_alpha, how.dev,
                     tile.slice(2, colours, channels));
      }
      const std::int64_t done = top * width + (rows.end - top) * columns.end;
      how.on_progress(static_cast<double>(done) / static_cast<double>(height * width));
    }
    take(band, 2 * top);
  }
}
