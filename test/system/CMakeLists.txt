weft_add_test(system ONE_UNIT
  SOURCES division.cpp heap.cpp memory.cpp process.cpp same_bits.cpp threads.cpp
  LIBRARIES weft_test_reference)
