# Unoptimised, so that nothing is inlined and every function has its chance to collide.
foreach(set avx2 baseline compiled)
  add_library(weft_test_${set}_routines OBJECT routines.cpp)
  target_compile_definitions(weft_test_${set}_routines PRIVATE ROUTINES=${set}_routines)
  target_link_libraries(weft_test_${set}_routines PRIVATE weft_test_compare)
endforeach()
target_compile_options(weft_test_avx2_routines PRIVATE -O0 -march=x86-64-v3)
target_compile_options(weft_test_baseline_routines PRIVATE -O0 -march=x86-64)
target_compile_options(weft_test_compiled_routines PRIVATE -O0 -march=x86-64)
target_link_libraries(weft_test_compiled_routines PRIVATE weft::compiled)

# The linker keeps the first copy of an inline function, so the baseline comes first and the code
# that all sets share runs on any processor.
weft_add_test(linking CORE_ONLY HEADERS_ALONE
  SOURCES $<TARGET_OBJECTS:weft_test_baseline_routines> $<TARGET_OBJECTS:weft_test_avx2_routines>
          instruction_sets.cpp
  LIBRARIES weft_test_reference weft_test_compiled_routines)
target_compile_options(weft_test_linking PRIVATE -O0 -march=x86-64)
