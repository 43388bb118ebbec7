# Someone else's project. ../run builds it outside the checkout, taking weft in each way.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)
enable_testing()

if(WAY STREQUAL "fetch")
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${FROM} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(weft)
elseif(WAY STREQUAL "subdirectory")
  add_subdirectory(${FROM} weft)
else()
  find_package(weft ${VERSION} REQUIRED ${COMPONENTS})
endif()

add_executable(with_core with_core.cpp)
target_link_libraries(with_core PRIVATE weft::core)

if(TARGET weft::weft)
  add_executable(with_opencl with_opencl.cpp)
  target_link_libraries(with_opencl PRIVATE weft::weft)
endif()

if(DISPATCH)
  add_executable(with_dispatch with_dispatch.cpp)
  target_link_libraries(with_dispatch PRIVATE weft::core)
  weft_cpu_dispatch(with_dispatch avx2 avx512)
endif()
