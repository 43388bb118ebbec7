// Listing, loading and saving the named tensors of a .safetensors file. Needs nlohmann-json.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <weft/io/safetensors_header.hpp>
#include <weft/io/transfer.hpp>

namespace weft {

struct safetensors_entry {
  std::string name;
  std::string dtype;  // as the file spells it: "F32", "BF16", "I64"
  ints shape;
};

using safetensors_metadata = std::map<std::string, std::string>;

namespace detail {

struct host_bytes {
  dtype type;
  ints shape;
  std::shared_ptr<const void> data;  // in row-major order

  index_t size() const { return product(shape) * size_of(type); }
};

}  // namespace detail

class named_tensor;

// If it fails, the old file is left whole.
inline void save_safetensors(const std::string& path, std::vector<named_tensor> tensors,
                             const safetensors_metadata& metadata = {});

// One tensor to save. An expression, or a tensor that is strided or on a GPU, is copied here.
class named_tensor {
 public:
  template <class E, class Isa = detail::isa>
  named_tensor(std::string name, const E& values) : name_(std::move(name)) {
    using T = typename E::value_type;
    const auto host = std::make_shared<tensor<T>>(detail::row_major_on_cpu(values));
    values_ = {detail::dtype_of<T>, host->shape(), {host, host->data()}};
  }

 private:
  friend void save_safetensors(const std::string& path, std::vector<named_tensor> tensors,
                               const safetensors_metadata& metadata);

  std::string name_;
  detail::host_bytes values_{};
};

// In the order of their data in the file.
inline std::vector<safetensors_entry> list_safetensors(const std::string& path) {
  const detail::input_file file("list_safetensors", path);
  std::vector<safetensors_entry> entries;
  for (const detail::safetensors_record& record : detail::read_safetensors_header(file).records) {
    if (record.has_too_many_axes) detail::refuse_rank(file);
    entries.push_back({record.name, record.type, record.shape});
  }
  return entries;
}

inline safetensors_metadata load_safetensors_metadata(const std::string& path) {
  const detail::input_file file("load_safetensors_metadata", path);
  return detail::read_safetensors_header(file).metadata;
}

inline namespace WEFT_ISA {

// A CPU tensor. Values are converted to T, and must fit it.
template <detail::element T>
tensor<T> load_safetensors(const std::string& path, const std::string& name) {
  const detail::input_file file("load_safetensors", path);
  const detail::safetensors_header header = detail::read_safetensors_header(file);
  for (const detail::safetensors_record& record : header.records) {
    if (record.name != name) continue;
    if (record.has_too_many_axes) detail::refuse_rank(file);
    const detail::stored_array array = header.array_of(record);
    if (array.element != nullptr) return detail::load_array<T>(file, array);
    file.refuse({"holds ", detail::excerpt(record.type), " in ", array.label,
                 ", but needs BOOL, integers, or floats of 8 to 64 bits"});
  }
  file.refuse({"has no tensor named ", detail::excerpt(name), " among its ", header.records.size(),
               ": list_safetensors gives their names"});
}

}  // namespace WEFT_ISA

inline void save_safetensors(const std::string& path, std::vector<named_tensor> tensors,
                             const safetensors_metadata& metadata) {
  // The widest elements go first, which aligns every tensor for readers that map the file.
  std::stable_sort(tensors.begin(), tensors.end(), [](const auto& a, const auto& b) {
    return size_of(a.values_.type) > size_of(b.values_.type);
  });
  detail::safetensors_header header{{}, metadata};
  std::uint64_t filled = 0;
  for (const named_tensor& saved : tensors) {
    const std::uint64_t begin =
        std::exchange(filled, filled + detail::to_size(saved.values_.size()));
    const std::string type(detail::stored_as(saved.values_.type).in_safetensors);
    header.records.push_back({saved.name_, type, saved.values_.shape, true, {begin, filled}});
  }
  detail::output_file file("save_safetensors", path);
  const std::string start = detail::make_safetensors_header(file, header);
  std::vector<std::string_view> contents{start};
  for (const named_tensor& saved : tensors) {
    contents.push_back(detail::bytes_at(saved.values_.data.get(), saved.values_.size()));
  }
  file.save(contents);
}

}  // namespace weft
