// routines.cpp is compiled once for each instruction set, and once on weft::compiled.
#pragma once

#include <string>

#include <weft/core.hpp>

namespace weft_test {

struct routines {
  std::string (*cpu_name)();
  weft::tensor<float> (*multiply_add)(const weft::tensor<float>&, const weft::tensor<float>&);
  weft::tensor<float> (*product)(const weft::tensor<float>&, const weft::tensor<float>&);
  weft::tensor<float> (*total)(const weft::tensor<float>&);
};

extern const routines baseline_routines;
extern const routines avx2_routines;
extern const routines compiled_routines;

}  // namespace weft_test
