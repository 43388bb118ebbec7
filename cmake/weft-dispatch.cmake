# weft_cpu_dispatch(<target> [avx2] [avx512])
#
# Builds weft's products and convolutions for these instruction sets too. At run time, <target>
# uses the best that the processor has. On other processors than x86-64 this does nothing.
function(weft_cpu_dispatch target)
  set(sets ${ARGN})
  list(SORT sets)
  list(REMOVE_DUPLICATES sets)
  if(NOT "${sets}" MATCHES "^(avx2|avx512|avx2;avx512)$")
    message(FATAL_ERROR "weft_cpu_dispatch: got \"${ARGN}\", but needs avx2, avx512 or both")
  endif()
  if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|amd64|AMD64")
    return()
  endif()

  string(JOIN _ library weft_dispatch ${sets})
  if(NOT TARGET ${library})
    add_library(${library} STATIC ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/dispatch/choose.cpp)
    target_link_libraries(${library} PRIVATE weft::core)
    set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    foreach(set IN LISTS sets)
      weft_add_kernels_for_set(${library} ${set})
    endforeach()
  endif()
  target_compile_definitions(${target} PRIVATE WEFT_CPU_DISPATCH)
  # Properties, since the caller may use either form of target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
               $<BUILD_INTERFACE:$<LINK_ONLY:${library}>>)
endfunction()

function(weft_add_kernels_for_set library set)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/dispatch)
  set(avx2 -mavx2 -mfma -mf16c)
  set(avx512 ${avx2} -mavx512f -mavx512cd -mavx512bw -mavx512dq -mavx512vl)

  set(kernels ${library}_for_${set})
  add_library(${kernels} OBJECT ${folder}/kernels.cpp)
  target_link_libraries(${kernels} PRIVATE weft::core)
  target_compile_definitions(${kernels} PRIVATE WEFT_KERNELS_FOR_SET=kernels_for_${set})
  target_compile_options(${kernels} PRIVATE ${${set}} -fno-lto $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  set_target_properties(${kernels} PROPERTIES POSITION_INDEPENDENT_CODE ON
                        INTERPROCEDURAL_OPTIMIZATION OFF)

  find_program(WEFT_OBJCOPY objcopy REQUIRED)
  set(isolated ${CMAKE_CURRENT_BINARY_DIR}/${kernels}_$<CONFIG>.o)
  add_custom_command(OUTPUT ${isolated}
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJCOPY=${WEFT_OBJCOPY} -DOUTPUT=${isolated}
            -DINPUT=$<TARGET_OBJECTS:${kernels}> -P ${folder}/isolate.cmake
    DEPENDS ${kernels} $<TARGET_OBJECTS:${kernels}> VERBATIM)
  target_sources(${library} PRIVATE ${isolated})
  string(TOUPPER ${set} name)
  target_compile_definitions(${library} PRIVATE WEFT_DISPATCH_${name})
endfunction()
