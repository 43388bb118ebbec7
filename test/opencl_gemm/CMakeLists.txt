weft_add_test(opencl_gemm SOURCES choices.cpp gemm.cpp LIBRARIES weft::weft weft_test_reference
              LABELS opencl)

find_program(WEFT_OCLGRIND oclgrind)
if(WEFT_OCLGRIND)
  add_test(NAME oclgrind.gemm COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/../opencl/under-oclgrind
                                      $<TARGET_FILE:weft_test_opencl_gemm> [kernels])
  set_tests_properties(oclgrind.gemm PROPERTIES LABELS oclgrind)
endif()
