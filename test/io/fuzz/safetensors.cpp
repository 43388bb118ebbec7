// A libFuzzer target for the .safetensors reader: scripts/fuzz safetensors.
#include <weft/io/safetensors_header.hpp>

#include "input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  try {
    const weft::detail::input_file file("load_safetensors", weft_test::file_holding(bytes, count));
    const weft::detail::safetensors_header header = read_safetensors_header(file);
    for (const weft::detail::safetensors_record& record : header.records) {
      const weft::detail::stored_array array = header.array_of(record);
      if (array.element != nullptr) weft_test::load_as_every_kind(file, array);
    }
  } catch (const weft::io_error&) {
    return 0;
  }
  return 0;
}
