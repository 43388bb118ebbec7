// The devices under test.
#pragma once

#include <vector>

#include <weft/core.hpp>

namespace weft_test {

// Those in WEFT_TEST_DEVICES, a comma-separated list of cpu, opencl and opencl:N. The default is
// "cpu,opencl", or "cpu" in a core-only build. Throws if one is missing.
const std::vector<weft::device>& test_devices();

}  // namespace weft_test
