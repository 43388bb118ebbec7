// What a device says about itself. Kernels and tiles are chosen from this and the shape alone.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string_view>

#include <weft/base/process_wide.hpp>
#include <weft/base/system/compiler.hpp>
#include <weft/opencl/api.hpp>

namespace weft::detail::opencl {

// How much that is specific to NVIDIA may be used.
inline constexpr int portable_level = 0;
inline constexpr int mma_level = 1;
inline constexpr int wgmma_level = 2;

// Starts as WEFT_OPENCL_LEVEL, if that is set.
inline std::atomic<int>& level_cap() {
  return process_wide("OpenCL level", []() -> std::atomic<int> {
    const char* setting = std::getenv("WEFT_OPENCL_LEVEL");
    const std::string_view name = setting != nullptr ? setting : "";
    if (name == "portable") return portable_level;
    if (name == "mma") return mma_level;
    if (name == "wgmma" || name.empty()) return wgmma_level;
    fail<device_error>({"WEFT_OPENCL_LEVEL is '", name, "', but must be portable, mma or wgmma"});
  });
}

struct device_limits {
  bool is_gpu;
  bool shares_host_memory;
  bool rounds_division;    // can divide floats and take their roots with correct rounding
  bool has_fma;            // for float; without it, fma() is a long routine
  bool has_sub_groups;     // with shuffles, in OpenCL C 1.2
  bool has_fast_double;    // on tensor cores that outrun its float units
  bool has_few_registers;  // for each item: 128 words at best, and not 256
  bool has_tensor_maps;    // that kernels can fill in
  bool needs_flushes;      // to begin what is queued
  index_t compute_units;
  index_t group_size;  // the most work-items in a one-dimensional group
  index_t local_bytes;
  index_t argument_bytes;
  int nvidia_capability;  // 90 for compute capability 9.0, and 0 for other vendors
};

inline int nvidia_capability_of(const compute::device& id) {
  constexpr cl_device_info major = 0x4000;
  constexpr cl_device_info minor = 0x4001;
  if (!id.supports_extension("cl_nv_device_attribute_query")) return 0;
  // Other drivers for these cards answer the query too, but take no inline PTX.
  if (id.platform().name() != "NVIDIA CUDA") return 0;
  return static_cast<int>(10 * id.get_info<cl_uint>(major) + id.get_info<cl_uint>(minor));
}

// No query tells, and the H20 and the H800 are the same chip with most of that rate taken away.
// A timed trial would let the bits of a product depend on how busy the card was.
inline bool is_known_for_fast_double(std::string_view name) {
  return name.find("H100") != std::string_view::npos || name.find("H200") != std::string_view::npos;
}

// No query tells this either. Only AMD's and NVIDIA's GPUs are known to have more.
inline bool has_few_registers(const compute::device& id) {
  constexpr cl_uint amd = 0x1002;
  constexpr cl_uint nvidia = 0x10DE;
  const auto vendor = id.get_info<cl_uint>(CL_DEVICE_VENDOR_ID);
  return (id.type() & CL_DEVICE_TYPE_GPU) != 0 && vendor != amd && vendor != nvidia;
}

inline device_limits limits_of(const compute::device& id) {
  const auto item_sizes = id.get_info<std::vector<std::size_t>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  const auto float_features = id.get_info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
  const int capability = nvidia_capability_of(id);
  return {
      .is_gpu = (id.type() & CL_DEVICE_TYPE_GPU) != 0,
      .shares_host_memory = id.get_info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE,
      .rounds_division = (float_features & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
      .has_fma = (float_features & CL_FP_FMA) != 0,
      .has_sub_groups = id.supports_extension("cl_intel_subgroups"),
      .has_fast_double = is_known_for_fast_double(id.name()),
      .has_few_registers = has_few_registers(id),
      // Only tried from that version on. A wrong map would fault, and not just fail its trial.
      .has_tensor_maps = capability == 90 && id.driver_version() >= "580",
      .needs_flushes = capability == 0 || WEFT_IS_WINDOWS,
      .compute_units = id.compute_units(),
      .group_size = static_cast<index_t>(std::min(id.max_work_group_size(), item_sizes.at(0))),
      .local_bytes = static_cast<index_t>(id.local_memory_size()),
      .argument_bytes =
          static_cast<index_t>(id.get_info<std::size_t>(CL_DEVICE_MAX_PARAMETER_SIZE)),
      .nvidia_capability = capability,
  };
}

}  // namespace weft::detail::opencl
