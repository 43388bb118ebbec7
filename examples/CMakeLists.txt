set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

find_package(nlohmann_json QUIET)
find_package(PNG QUIET)
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)

add_library(pick_device STATIC common/pick_device.cpp)
target_link_libraries(pick_device PUBLIC weft::core weft_warnings)
if(TARGET weft::weft)
  target_link_libraries(pick_device PRIVATE weft::weft)
  target_compile_definitions(pick_device PRIVATE EXAMPLES_WITH_OPENCL)
endif()

# add_example(<name> <library>...) builds <name>.cpp if those libraries were found.
function(add_example name)
  foreach(library IN LISTS ARGN)
    if(NOT TARGET ${library})
      message(STATUS "The example ${name} is left out: it needs ${library}")
      return()
    endif()
  endforeach()
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN} weft_warnings)
endfunction()

add_example(preprocess pick_device)
add_example(search pick_device nlohmann_json::nlohmann_json)
add_example(unet pick_device nlohmann_json::nlohmann_json)
add_example(devices weft::weft)
add_example(own_kernel weft::weft)
if(MPI_CXX_FOUND)  # CMake 3.25 defines the target even where there is no MPI
  add_example(mpi_shards weft::weft MPI::MPI_CXX)
else()
  message(STATUS "The example mpi_shards is left out: it needs MPI")
endif()

if(STB_INCLUDE_DIR AND PNG_FOUND AND nlohmann_json_FOUND)
  add_subdirectory(upscale upscale.build)  # the program has the name upscale
else()
  message(STATUS "The example upscale is left out: it needs stb, libpng and nlohmann-json")
endif()

if(BUILD_TESTING)
  add_subdirectory(../test/examples test)
endif()
