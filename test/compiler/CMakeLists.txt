weft_add_test(compiler ONE_UNIT
  SOURCES functions.cpp passes.cpp random_graphs.cpp recording.cpp statements.cpp
  LIBRARIES weft_test_reference)
