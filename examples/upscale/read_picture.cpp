#include <cerrno>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string_view>

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STBI_FAILURE_USERMSG
#include <stb_image.h>

#include "picture.hpp"

namespace {

// The Exif orientation, 1 to 8, from the first bytes of a JPEG file. 1 is upright.
unsigned orientation_in(std::string_view start) {
  const std::size_t mark = start.find(std::string_view("Exif\0\0", 6));
  if (!start.starts_with("\xff\xd8") || mark == std::string_view::npos) return 1;
  const std::string_view exif = start.substr(mark + 6);
  const auto number_at = [&](std::size_t offset, std::size_t bytes) {
    unsigned value = 0;
    for (std::size_t i = 0; i < bytes && offset + bytes <= exif.size(); ++i) {
      const std::size_t place = exif.starts_with("MM") ? i : bytes - 1 - i;
      value = value << 8 | static_cast<unsigned char>(exif[offset + place]);
    }
    return value;
  };
  const std::size_t table = number_at(4, 4);
  for (std::size_t field = 0; field < number_at(table, 2); ++field) {
    const std::size_t offset = table + 2 + 12 * field;
    if (number_at(offset, 2) == 0x0112) return number_at(offset + 8, 2);
  }
  return 1;
}

// Views, so no pixel moves.
picture upright(picture pixels, unsigned orientation) {
  if (orientation >= 5 && orientation <= 8) pixels = pixels.permute({1, 0, 2});
  if (orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7) {
    pixels = pixels.flip(1);
  }
  if (orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8) {
    pixels = pixels.flip(0);
  }
  return pixels;
}

}  // namespace

picture read_picture(const std::string& path, std::int64_t channels) {
  const auto refusal = [&](const std::string& cause) {
    return std::runtime_error("cannot read the picture '" + path + "': " + cause);
  };
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  if (!file) throw refusal(std::strerror(errno));
  std::string start(1 << 16, '\0');
  start.resize(std::fread(start.data(), 1, start.size(), file.get()));
  if (std::ferror(file.get()) != 0 || std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw refusal(std::strerror(errno));
  }
  if (!start.starts_with("\x89PNG") && !start.starts_with("\xff\xd8")) {
    throw refusal(start.empty() ? "the file is empty" : "it is neither a PNG nor a JPEG");
  }

  int width = 0;
  int height = 0;
  int stored = 0;
  std::uint8_t* pixels =
      stbi_load_from_file(file.get(), &width, &height, &stored, static_cast<int>(channels));
  if (pixels == nullptr) {
    throw refusal(std::string("it is damaged, cut off or too large (") + stbi_failure_reason() +
                  ")");
  }
  const std::shared_ptr<void> owner(pixels, stbi_image_free);
  if (channels == 0) channels = stored;
  return upright(
      weft::borrow(pixels, {height, width, channels}, {width * channels, channels, 1}, owner),
      orientation_in(start));
}
