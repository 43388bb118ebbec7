// load_npy and save_npy: NumPy's file format for one array.
#pragma once

#include <algorithm>
#include <string>

#include <weft/io/npy_header.hpp>
#include <weft/io/output_file.hpp>
#include <weft/io/transfer.hpp>

namespace weft {
inline namespace WEFT_ISA {

// A CPU tensor in the file's memory order. Values are converted to T, and must fit it.
template <detail::element T>
tensor<T> load_npy(const std::string& path) {
  const detail::input_file file("load_npy", path);
  detail::npy_header header = detail::read_npy_header(file);
  if (!header.fortran_order) return detail::load_array<T>(file, header.array);
  ints axes = detail::all_axes(detail::rank_of(header.array.shape));
  std::reverse(axes.begin(), axes.end());
  header.array.shape = detail::permuted(header.array.shape, axes);
  return detail::load_array<T>(file, header.array).permute(axes);
}

// Takes a tensor or an expression on any device. If it fails, the old file is left whole.
template <class E>
void save_npy(const std::string& path, const E& values) {
  using T = typename E::value_type;
  const tensor<T> host = detail::row_major_on_cpu(values);
  const std::string header = detail::make_npy_header(detail::dtype_of<T>, host.shape());
  const std::array<std::string_view, 2> contents{
      header, detail::bytes_at(host.data(), host.size() * detail::bytes_of<T>)};
  detail::output_file("save_npy", path).save(contents);
}

}  // namespace WEFT_ISA
}  // namespace weft
