// Finds a CPU kernel by its name, which is a type that is the same for every instruction set.
//
// With headers alone, the kernel is `code_of(name)`, and the file that names it compiles it. With
// weft::compiled it is the library's, for the best instruction set that the processor has.
#pragma once

#include <weft/base/isa.hpp>

namespace weft::detail::cpu {

template <class Element, class Signature>
struct kernel_name {
  using element = Element;
  using signature = Signature;
};

// Defined in cpu/library.hpp. A kernel that no file in cmake/compiled lists fails to link.
template <class Name, class Signature = typename Name::signature>
struct library_kernel;

template <class Name, class Result, class... Parameters>
struct library_kernel<Name, Result(Parameters...)> {
  static Result run(Parameters... arguments);
};

inline namespace WEFT_ISA {

#if defined(WEFT_COMPILED)
template <class Name>
inline constexpr typename Name::signature* kernel = &library_kernel<Name>::run;
#else
template <class Name>
inline constexpr typename Name::signature* kernel = code_of(Name{});
#endif

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
