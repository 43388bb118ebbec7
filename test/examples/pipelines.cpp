// unet, preprocess and search give the answers that test/peers/check_examples.py got from PyTorch.
#include <weft/io/safetensors.hpp>

#include "run.hpp"

using namespace weft_test;

namespace {

std::string input(const std::string& name) {
  return data_folder() / "examples" / name;
}

std::vector<double> stored(const std::string& path, const std::string& name) {
  return values_of(weft::load_safetensors<double>(path, name));
}

verdict is_as_in_pytorch(const std::vector<double>& ours, const std::string& name, double bound) {
  return within(ours, stored(input("pytorch_answers.safetensors"), name),
                std::vector(ours.size(), bound));
}

}  // namespace

TEST_CASE("unet") {
  const std::string device = GENERATE(from_range(device_settings()));
  const scratch_folder folder;
  const std::string result = folder / "result";
  REQUIRE(run_example("unet", device, {input("unet.safetensors"), input("pictures.npy"), result}));
  CHECK(is_as_in_pytorch(stored(result, "probabilities"), "probabilities", 1e-5));
  CHECK(is_as_in_pytorch(stored(result, "mask"), "mask", 0));
}

TEST_CASE("preprocess") {
  const std::string device = GENERATE(from_range(device_settings()));
  const scratch_folder folder;
  const finished_run run =
      run_example("preprocess", device, {input("frame.npy"), folder / "result"});
  REQUIRE(run);
  CHECK(run.output.starts_with("0 allocations in 10 frames"));
  const auto result = weft::load_npy<double>(folder / "result");
  REQUIRE(result.shape() == weft::ints{1, 3, 640, 640});
  CHECK(is_as_in_pytorch(values_of(result.slice(2, 0, 640, 23).slice(3, 0, 640, 23)),
                         "every 23rd pixel", 1e-3));
}

TEST_CASE("search") {
  const std::string device = GENERATE(from_range(device_settings()));
  const scratch_folder folder;
  const std::string result = folder / "result";
  REQUIRE(run_example("search", device, {input("embeddings.npy"), input("queries.npy"), result}));
  // Each factor of a cosine is rounded to half, by at most 2^-11 of itself.
  CHECK(is_as_in_pytorch(stored(result, "cosines"), "cosines", 0x1p-10));
  CHECK(is_as_in_pytorch(stored(result, "rows"), "rows", 0));
}

TEST_CASE("each pipeline has help, and names a missing argument") {
  const std::string name = GENERATE("unet", "preprocess", "search");
  const finished_run help = run_example(name, "cpu", {"--help"});
  CHECK(help.status == 0);
  CHECK(mentions(help.output, {"RESULT"}));
  const finished_run refused = run_example(name, "cpu", {"one file"});
  CHECK(refused.status == 1);
  CHECK(mentions(refused.errors, {name + ": ", "is required", "--help"}));
}
