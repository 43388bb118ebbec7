// Enlarges a picture of any size in a fixed amount of memory.
#pragma once

#include <functional>

#include "picture.hpp"
#include "upscalers.hpp"

struct tiling {
  weft::device dev;
  std::int64_t tile_size;
  // Called after each tile, with the share of the picture that is done.
  std::function<void(double)> on_progress;
};

// Hands the result to `take` in bands, from the top, each with the number of its first row.
// Every tile is computed with its true surroundings, so the tiling leaves no seams.
void enlarge_in_tiles(const picture& source, const upscaler& for_colours, const upscaler& for_alpha,
                      const tiling& how,
                      const std::function<void(const picture&, std::int64_t)>& take);
