// NVIDIA's binaries are PTX text, which the driver assembles each time that it loads one, unless
// its own cache has the result. But it also loads machine code, a hundred times as fast, and comes
// with an assembler that has the interface of NVIDIA's "PTX Compiler API".
#pragma once

#include <optional>
#include <string>

#include <weft/base/error.hpp>
#include <weft/base/system/shared_library.hpp>

namespace weft::detail::opencl {

// Thread-safe. Nothing, if the driver has no such assembler, or that refuses: on most cards it does
// for kernels with over 48 KiB of local memory.
inline std::optional<std::string> assemble_ptx(const std::string& ptx, int capability) {
  static void* const library = load_library("libnvidia-ptxjitcompiler.so.1");
  const auto succeeds = [](const char* name, auto... arguments) {
    void* const function = library != nullptr ? symbol_in(library, name) : nullptr;
    return function != nullptr &&
           reinterpret_cast<int (*)(decltype(arguments)...)>(function)(arguments...) == 0;
  };
  void* assembler = nullptr;
  if (!succeeds("nvPTXCompilerCreate", &assembler, ptx.size(), ptx.c_str())) return std::nullopt;

  const std::string target = join({"--gpu-name=sm_", capability, capability == 90 ? "a" : ""});
  const char* const option = target.c_str();
  std::size_t bytes = 0;
  const bool is_assembled = succeeds("nvPTXCompilerCompile", assembler, 1, &option) &&
                            succeeds("nvPTXCompilerGetCompiledProgramSize", assembler, &bytes);
  std::string code(bytes, '\0');
  const bool is_read =
      is_assembled && succeeds("nvPTXCompilerGetCompiledProgram", assembler, code.data());
  succeeds("nvPTXCompilerDestroy", &assembler);
  return is_read ? std::optional(std::move(code)) : std::nullopt;
}

}  // namespace weft::detail::opencl
