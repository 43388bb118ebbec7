# The same programs on weft::compiled, as one binary for any x86-64 processor.
add_compile_options(-march=x86-64)
foreach(kind products deconvolutions)
  add_executable(dispatch_${kind} ../library/${kind}.cpp)
  target_link_libraries(dispatch_${kind} PRIVATE bench_harness weft::compiled)
endforeach()
