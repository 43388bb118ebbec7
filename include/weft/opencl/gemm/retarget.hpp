// NVIDIA's driver compiles OpenCL C for sm_90, which lacks wgmma. A built program's binary is PTX
// text, though, and the driver loads that again for sm_90a.
#pragma once

#include <string>
#include <string_view>

#include <weft/opencl/api.hpp>

namespace weft::detail::opencl::gemm {

// Changes the target, and uncomments the instructions that kernels/wgmma.cl hid.
inline std::string retargeted(std::string ptx) {
  constexpr std::string_view target = ".target sm_90";
  constexpr std::string_view hidden = "// sm_90a: ";
  const std::size_t found = ptx.find(target);
  if (found == std::string::npos || ptx.find(hidden) == std::string::npos) {
    fail<device_error>({"wgmma: the driver's binary is not the expected PTX for sm_90"});
  }
  if (ptx[found + target.size()] != 'a') ptx.insert(found + target.size(), "a");
  for (std::size_t at = 0; (at = ptx.find(hidden, at)) != std::string::npos;) {
    ptx.erase(at, hidden.size());
  }
  return ptx;
}

[[gnu::cold]] inline compute::program with_wgmma(const compute::program& built) {
  const std::vector<unsigned char> binary = built.binary();
  const std::string ptx = retargeted({binary.begin(), binary.end()});
  compute::program loaded = compute::program::create_with_binary(
      reinterpret_cast<const unsigned char*>(ptx.data()), ptx.size(), built.get_context());
  check("wgmma", clBuildProgram(loaded.get(), 0, nullptr, "", nullptr, nullptr));
  return loaded;
}

}  // namespace weft::detail::opencl::gemm
