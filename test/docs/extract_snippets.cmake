# cmake -DROOT=<checkout> -DPAGES=<page;...> -DOUTPUT=<file> -P extract_snippets.cmake
#
# Puts every ```cpp block of the pages into one source file. Its #include lines go to the top. A
# block with a main, or that opens a namespace, template, struct or class, stands at file scope;
# any other becomes the body of a function, which is also run unless the line above the block is
# <!-- compiled only -->. A ```text block straight after it is what it must print.

cmake_minimum_required(VERSION 3.21)

set(includes "")
set(definitions "")
set(table "")
set(number 0)

# Moves the text before `mark` from `rest` to `piece`, and counts the lines.
macro(take_until mark piece)
  string(FIND "${rest}" "${mark}" end)
  if(end EQUAL -1)
    message(FATAL_ERROR "${page}:${line}: the block is not closed")
  endif()
  string(SUBSTRING "${rest}" 0 ${end} ${piece})
  string(LENGTH "${mark}" mark_length)
  math(EXPR end "${end} + ${mark_length}")
  string(SUBSTRING "${rest}" ${end} -1 rest)
  string(REGEX REPLACE "[^\n]" "" newlines "${${piece}}${mark}")
  string(LENGTH "${newlines}" newline_count)
  math(EXPR line "${line} + ${newline_count}")
endmacro()

foreach(page IN LISTS PAGES)
  file(READ ${ROOT}/${page} rest)
  set(line 1)
  while(rest MATCHES "```cpp\n")
    take_until("```cpp\n" prose)
    set(place "#line ${line} \"${ROOT}/${page}\"\n")
    set(title "${page}:${line}")
    take_until("```" code)
    math(EXPR number "${number} + 1")

    string(REGEX MATCHALL "#include [^\n]*" lines "${code}")
    list(APPEND includes ${lines})
    string(REGEX REPLACE "#include [^\n]*" "" code "${code}")
    if("\n${code}" MATCHES "\n(int main|namespace |template |struct |class )")
      string(REPLACE "int main(" "void main_${number}(" code "${code}")
      string(APPEND definitions "${place}${code}\n")
      continue()
    endif()

    string(APPEND definitions "void snippet_${number}() {\n${place}${code}}\n")
    set(printed "nullptr")
    if(rest MATCHES "^\n+```text\n")
      take_until("```text\n" gap)
      take_until("```" text)
      set(printed "R\"page(${text})page\"")
    endif()
    if(NOT prose MATCHES "<!-- compiled only -->\n *$")
      string(APPEND table "  {\"${title}\", snippet_${number}, ${printed}},\n")
    endif()
  endwhile()
endforeach()

list(REMOVE_DUPLICATES includes)
list(JOIN includes "\n" includes)
file(WRITE ${OUTPUT} "${includes}\n${definitions}const std::vector<snippet> snippets{\n${table}};\n")
