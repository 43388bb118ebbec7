option(WEFT_TEST_CORE_ONLY "Build only the tests that need no OpenCL" OFF)
if(NOT TARGET weft::weft)
  set(WEFT_TEST_CORE_ONLY ON)
endif()

add_subdirectory(support)

if(NOT WEFT_TEST_CORE_ONLY)
  foreach(folder opencl opencl_gemm io interop docs peers packaging)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
      add_subdirectory(${folder})
    endif()
  endforeach()
endif()
