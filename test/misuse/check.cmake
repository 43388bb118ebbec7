# Compiles misuses.cpp once, and requires a complaint about each line that ends in
# `// refused: WORDS`, with those words.
set(source ${CMAKE_CURRENT_LIST_DIR}/misuses.cpp)
list(TRANSFORM INCLUDES PREPEND -I)
execute_process(COMMAND ${COMPILER} -std=c++20 -fsyntax-only ${INCLUDES} ${source}
                ERROR_VARIABLE output)

file(READ ${source} text)
string(REPLACE ";" "" text "${text}")
string(REPLACE "\n" ";" lines "${text}")
# The compiler quotes the offending lines, marks included.
string(REGEX REPLACE "// refused: [^\n]*" "" output "${output}")

set(number 0)
foreach(line IN LISTS lines)
  math(EXPR number "${number} + 1")
  if(line MATCHES "// refused: (.*)")
    set(words "${CMAKE_MATCH_1}")
    if(NOT output MATCHES "misuses.cpp:${number}:" OR NOT output MATCHES "${words}")
      message(FATAL_ERROR "${output}\nLine ${number} was not refused with \"${words}\"")
    endif()
  endif()
endforeach()
