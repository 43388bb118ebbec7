// The sections of a program's source, while it is being generated.
#pragma once

#include <string>

#include <weft/base/dtype.hpp>
#include <weft/base/error.hpp>

namespace weft::detail::opencl {

// The OpenCL C type in which memory holds an element.
inline const char* stored_name(dtype type) {
  return traits_of(type).opencl_name;
}

inline const char* working_name(dtype type) {
  return stored_name(working_type(type));
}

struct source_text {
  std::string definitions;
  std::string fields;             // of the struct `p`, in the order of their values
  std::string parameters;         // the buffers, likewise
  std::string kernel_parameters;  // Oclgrind cannot run inlined functions that say restrict
  std::string arguments;
  std::string functions;
  bool has_aliases = false;

  void add_field(const char* type, const std::string& name) {
    fields += join({"  ", type, " ", name, " SLOT;\n"});
  }

  void add_buffer(dtype type, const std::string& name, bool is_written) {
    const std::string pointer = join({is_written ? "global " : "global const ", stored_name(type)});
    parameters += join({pointer, "* ", name, ", "});
    kernel_parameters += join({pointer, has_aliases ? "* " : "* restrict ", name, ", "});
    arguments += name + ", ";
  }

  void add_line(std::initializer_list<phrase> line) { functions += join(line) + '\n'; }
};

}  // namespace weft::detail::opencl
