// Headers alone, or weft::compiled. That CMake target defines WEFT_COMPILED, and nobody else does.
//
// WEFT_ENTRY marks the definition of a function that the library builds once. The header that
// declares it includes that definition only when headers are used alone.
#pragma once

#if defined(WEFT_COMPILED)
#define WEFT_ENTRY
#else
#define WEFT_ENTRY inline
#endif
