// A sample of what the real libraries answer. scripts/check-peers compares far more.
#include "presets.hpp"

#include <sstream>

#include <support/test.hpp>
#include <weft/io/safetensors.hpp>

namespace {

const std::string& sample_file() {
  static const std::string path = weft_test::data_folder() / "resize_peers.safetensors";
  return path;
}

template <class T>
weft_test::verdict matches(const weft::safetensors_entry& answer, const std::string& preset,
                           const std::string& source, double bound, const weft::device& dev) {
  const weft::tensor<T> ours =
      weft::resize(weft::load_safetensors<T>(sample_file(), source).to(dev),
                   {answer.shape[0], answer.shape[1]}, weft_test::picture_preset(preset));
  const auto theirs = weft_test::values_of(weft::load_safetensors<T>(sample_file(), answer.name));
  return weft_test::within(weft_test::values_of(ours), theirs, std::vector(theirs.size(), bound));
}

}  // namespace

TEST_CASE("every preset gives its library's answers") {
  ON_EACH_DEVICE(dev);
  std::map<std::string, int> answers;
  for (const weft::safetensors_entry& answer : weft::list_safetensors(sample_file())) {
    std::string preset;
    std::string source;
    if (!(std::istringstream(answer.name) >> preset >> source)) continue;
    INFO(answer.name);
    ++answers[preset];
    if (source == "uint8") {
      const bool is_exact = preset.starts_with("pillow") || preset == "opencv_linear";
      CHECK(matches<std::uint8_t>(answer, preset, source, is_exact ? 0 : 1, dev));
    } else {
      CHECK(matches<float>(answer, preset, source, source == "float32" ? 1e-4 : 0, dev));
    }
  }
  CHECK(answers.size() == weft_test::presets().size());
}
