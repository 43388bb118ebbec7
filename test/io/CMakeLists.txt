weft_add_test(io HEADERS_ALONE ONE_UNIT SOURCES npy.cpp saving.cpp)

find_package(nlohmann_json QUIET)
if(nlohmann_json_FOUND)
  target_sources(weft_test_io PRIVATE safetensors.cpp)
  target_link_libraries(weft_test_io PRIVATE nlohmann_json::nlohmann_json)
else()
  message(STATUS "The .safetensors tests are left out: they need nlohmann-json")
endif()
