# weft's own programs: tests, examples and benchmarks. A project that embeds weft sees none of this.

option(BUILD_TESTING "Build the tests" ON)
option(WEFT_BUILD_EXAMPLES "Build the examples" ${BUILD_TESTING})
option(WEFT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(WEFT_WERROR "Treat warnings in weft's own programs as errors" OFF)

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

add_library(weft_warnings INTERFACE)
target_compile_options(weft_warnings INTERFACE
  -Wall -Wextra -Wpedantic -Wconversion $<$<BOOL:${WEFT_WERROR}>:-Werror>)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
endif()
if(WEFT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(WEFT_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
