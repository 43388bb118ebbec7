// The presets that give their library's very bytes, against write_checksums.py's answers.
#include <algorithm>
#include <fstream>

#include <support/arrays.hpp>

#include "presets.hpp"

namespace weft_test {
namespace {

struct peer_answer {
  std::string preset;
  ints shape = {0, 0, 0};
  ints sizes = {0, 0};
  std::uint32_t checksum = 0;
};

std::vector<peer_answer> peer_answers() {
  std::ifstream file(data_folder() / "resize_checksums.txt");
  peer_answer next;
  std::getline(file, next.preset);
  std::vector<peer_answer> answers;
  while (file >> next.preset >> next.shape[0] >> next.shape[1] >> next.shape[2] >> next.sizes[0] >>
         next.sizes[1] >> next.checksum) {
    answers.push_back(next);
  }
  return answers;
}

tensor<uint8_t> picture_of(const ints& shape) {
  std::vector<uint8_t> bytes(static_cast<std::size_t>(shape[0] * shape[1] * shape[2]));
  for (std::uint32_t place = 0; place < bytes.size(); ++place) {
    const std::uint32_t mixed = place * place * 2654435761U + place * 40503U;
    bytes[place] =
        static_cast<uint8_t>(std::clamp(static_cast<int>(mixed >> 16) % 384 - 64, 0, 255));
  }
  return from_values<uint8_t>(shape, bytes);
}

std::uint32_t adler32(const tensor<uint8_t>& picture) {
  std::uint32_t low = 1;
  std::uint32_t high = 0;
  for (const uint8_t byte : picture.to_vector()) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  return high << 16 | low;
}

TEST_CASE("Pillow's presets and opencv_linear give their library's bytes", "[field]") {
  ON_EACH_DEVICE(dev);
  std::vector<peer_answer> answers = peer_answers();
  REQUIRE(answers.size() > 100);
  if (dev != cpu()) answers.resize(9);
  for (const peer_answer& answer : answers) {
    CAPTURE(answer.preset, answer.shape, answer.sizes);
    const tensor<uint8_t> picture = picture_of(answer.shape);
    const resize_options options = picture_preset(answer.preset);
    CHECK(adler32(resize(picture.to(dev), answer.sizes, options)) == answer.checksum);
    if (dev != cpu() && answer.shape[0] > 100) continue;
    for (const ints& order : {ints{2, 0, 1}, ints{1, 0, 2}}) {
      CAPTURE(order);
      const auto moved = stored_in(order, picture).to(dev);
      CHECK(adler32(resize(moved, answer.sizes, options)) == answer.checksum);
    }
  }
}

TEST_CASE("those bytes are the same between other work") {
  for (const peer_answer& answer : peer_answers()) {
    CAPTURE(answer.preset, answer.shape, answer.sizes);
    const auto swapped = picture_of(answer.shape).flip(2).contiguous();
    const auto nothing = zeros<uint8_t>({answer.shape[2]});
    CHECK(adler32(resize(swapped.flip(2), answer.sizes, picture_preset(answer.preset)) + nothing) ==
          answer.checksum);
  }
}

}  // namespace
}  // namespace weft_test
