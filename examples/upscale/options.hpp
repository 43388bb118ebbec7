// The command line.
#pragma once

#include <charconv>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

inline constexpr const char* usage = R"(Makes a PNG or JPEG picture twice as large.

  scripts/demo [PICTURE] [OPTION...]      with no picture, it draws one and its reference

  --weights PATH       run the upconv7 network: a folder of .npy files, or a .safetensors file
  --method NAME        without weights: bicubic (as a deconvolution), bilinear or nearest
  --output FILE        the PNG to write (out.png)
  --device NAME        cpu, opencl or opencl:N (the best that there is)
  --reference PICTURE  print the PSNR against this picture, which has the size of the result
  --half               keep the weights and the activations in half precision
  --tile PIXELS        the side of the tiles that the picture is cut into (256)
)";

struct options {
  std::string picture;
  std::string weights;
  std::string method;
  std::string output = "out.png";
  std::string device;
  std::string reference;
  std::int64_t tile_size = 256;
  bool half = false;
  bool help = false;
};

inline std::int64_t parse_tile_size(const std::string& text) {
  int size = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, size).ptr == end && size > 0) return size;
  throw std::invalid_argument("--tile needs a whole number above 0, but got '" + text + "'");
}

inline options parse_options(const std::vector<std::string>& words) {
  options given;
  std::string tile;
  const std::map<std::string, std::string*> with_value{
      {"--weights", &given.weights}, {"--method", &given.method},       {"--output", &given.output},
      {"--device", &given.device},   {"--reference", &given.reference}, {"--tile", &tile}};

  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string name = word->substr(0, word->find('='));
    if (with_value.contains(name)) {
      std::string& value = *with_value.at(name);
      if (name != *word) {
        value = word->substr(name.size() + 1);
      } else {
        value = word + 1 == words.end() || word[1].starts_with("--") ? "" : *++word;
      }
      if (value.empty()) throw std::invalid_argument(name + " needs a value");
    } else if (*word == "--half") {
      given.half = true;
    } else if (*word == "--help" || *word == "-h") {
      given.help = true;
    } else if (word->starts_with('-') || word->empty() || !given.picture.empty()) {
      throw std::invalid_argument("'" + *word + "' is not expected here: see --help");
    } else {
      given.picture = *word;
    }
  }
  if (!tile.empty()) given.tile_size = parse_tile_size(tile);
  if (!given.method.empty() && !given.weights.empty()) {
    throw std::invalid_argument("give --method or --weights, but not both");
  }
  return given;
}
