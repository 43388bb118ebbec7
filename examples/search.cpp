// Finds, for each query, the ten embeddings with the highest cosine similarity.
//
//   search EMBEDDINGS.npy QUERIES.npy RESULT.safetensors
#include <iostream>

#include <weft/core.hpp>
#include <weft/io/safetensors.hpp>

#include "common/file_arguments.hpp"
#include "common/pick_device.hpp"

// Rows of length 1 make a dot product a cosine. They take half the memory of floats.
weft::tensor<weft::half> load_unit_rows(const std::string& path, const weft::device& dev) {
  return weft::l2_normalize(weft::load_npy<float>(path).to(dev), -1);
}

int main(int argc, char** argv) try {
  const auto files = parse_files(argc, argv, "Finds the ten nearest embeddings to each query.",
                                 {{"EMBEDDINGS", ".npy: one in each row"},
                                  {"QUERIES", ".npy: one in each row"},
                                  {"RESULT", ".safetensors: the rows and their cosines"}});
  if (!files) return 0;
  const weft::device dev = pick_device();
  const auto embeddings = weft::freeze(load_unit_rows(files->at(0), dev));
  const auto queries = load_unit_rows(files->at(1), dev);

  // The products are summed in float. Keeping them so keeps close scores apart.
  const weft::tensor<float> cosines = weft::matmul(queries, embeddings.transpose());
  const auto best = weft::topk(cosines, 10, -1);

  weft::save_safetensors(files->at(2), {{"rows", best.indices}, {"cosines", best.values}});
  std::cout << "the best rows, on " << dev.name() << '\n' << best.indices << '\n';
} catch (const std::exception& failure) {
  std::cerr << "search: " << failure.what() << '\n';
  return 1;
}
