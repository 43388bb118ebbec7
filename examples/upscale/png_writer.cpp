#include <png.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "picture.hpp"

struct png_writer::state {
  std::string path;
  std::string draft;  // empty if the path is a link, a pipe or a device: those are not replaced
  std::ofstream file;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, this, on_error, nullptr);
  png_infop info = png_create_info_struct(png);

  ~state() {
    png_destroy_write_struct(&png, &info);
    if (!draft.empty()) std::remove(draft.c_str());
  }

  [[noreturn]] void refuse(const char* cause) const {
    throw std::runtime_error("cannot write '" + path + "': " + cause);
  }

  // libpng needs this not to return. All that it holds is freed with `png`.
  static void on_error(png_structp png, const char* cause) {
    static_cast<state*>(png_get_error_ptr(png))->refuse(cause);
  }

  static void on_bytes(png_structp png, png_bytep bytes, std::size_t count) {
    state& self = *static_cast<state*>(png_get_io_ptr(png));
    self.file.write(reinterpret_cast<const char*>(bytes), static_cast<std::streamsize>(count));
    if (!self.file) self.refuse(std::strerror(errno));
  }
};

png_writer::png_writer(const std::string& path, const weft::ints& shape)
    : state_(std::make_unique<state>()) {
  state& self = *state_;
  self.path = path;
  const std::filesystem::file_status old = std::filesystem::symlink_status(path);
  if (!exists(old) || is_regular_file(old)) self.draft = path + ".unfinished";
  self.file.open(self.draft.empty() ? path : self.draft, std::ios::binary);
  if (!self.file || self.info == nullptr) self.refuse(std::strerror(errno));

  constexpr std::array kinds{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                             PNG_COLOR_TYPE_RGB_ALPHA};
  png_set_write_fn(self.png, &self, state::on_bytes, [](png_structp /*nothing to flush*/) {});
  png_set_user_limits(self.png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_compression_level(self.png, 2);
  png_set_filter(self.png, 0, PNG_FILTER_PAETH);
  png_set_IHDR(self.png, self.info, static_cast<png_uint_32>(shape[1]),
               static_cast<png_uint_32>(shape[0]), 8,
               kinds.at(static_cast<std::size_t>(shape[2] - 1)), PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(self.png, self.info);
}

png_writer::~png_writer() = default;

void png_writer::write_rows(const picture& rows) {
  for (std::int64_t y = 0; y < rows.shape()[0]; ++y) {
    png_write_row(state_->png, rows.select(0, y).contiguous().data());
  }
}

void png_writer::finish() {
  state& self = *state_;
  png_write_end(self.png, nullptr);
  self.file.close();
  if (!self.file ||
      (!self.draft.empty() && std::rename(self.draft.c_str(), self.path.c_str()) != 0)) {
    self.refuse(std::strerror(errno));
  }
}
