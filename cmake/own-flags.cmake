# How weft's own build compiles. A project that embeds weft sees none of this.

set(default_arch native)
if(CMAKE_CROSSCOMPILING)
  set(default_arch "")
endif()
set(WEFT_ARCH "${default_arch}" CACHE STRING "The -march of weft's own programs; empty for none")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")  # all that weft needs
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(WEFT_ARCH)
  add_compile_options(-march=${WEFT_ARCH})
endif()

# The tests need the kernels for their own -march alone. The benchmarks time what users get.
if(WEFT_BUILD_BENCHMARKS AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(WEFT_COMPILED_FLAGS "-O2;-g0;-march=x86-64" CACHE STRING "Flags for weft::compiled")
elseif(WEFT_ARCH)
  set(WEFT_COMPILED_SETS "" CACHE STRING "The further instruction sets of weft::compiled")
endif()
