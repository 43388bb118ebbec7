// Defines what devices.hpp declares.
#pragma once

#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <vector>

#include <weft/cpu/backend.hpp>
#include <weft/opencl/discovery.hpp>
#include <weft/ops/devices.hpp>

namespace weft {
namespace detail {

// Nothing, if the device was listed but does not work.
inline std::optional<device> try_to_open(opencl::discovery& found, index_t index) {
  try {
    return found.open("devices", index);
  } catch (const error&) {
    return std::nullopt;
  }
}

inline device device_from_setting(std::string_view setting) {
  constexpr std::string_view numbered = "opencl:";
  constexpr const char* operation = "best_device: WEFT_DEVICE";
  if (setting == "cpu") return weft::cpu();
  index_t index = 0;
  bool is_valid = setting == "opencl";
  if (setting.starts_with(numbered)) {
    const char* end = setting.data() + setting.size();
    const auto parsed = std::from_chars(setting.data() + numbered.size(), end, index);
    is_valid = parsed.ec == std::errc{} && parsed.ptr == end;
  }
  if (!is_valid) {
    fail<device_error>({operation, " is '", setting, "', but must be cpu, opencl or opencl:N"});
  }
  return opencl::discovery::instance(operation).open(operation, index);
}

}  // namespace detail

WEFT_ENTRY device opencl(std::int64_t index) {
  return detail::opencl::discovery::instance("opencl").open("opencl", index);
}

WEFT_ENTRY std::vector<device> devices() {
  std::vector<device> all{cpu()};
  if (detail::opencl::is_forked_child()) return all;
  auto& found = detail::opencl::discovery::instance("devices");
  for (std::int64_t index = 0; index < found.count(); ++index) {
    if (const auto opened = detail::try_to_open(found, index)) all.push_back(*opened);
  }
  return all;
}

WEFT_ENTRY device best_device() {
  const char* setting = std::getenv("WEFT_DEVICE");
  if (setting != nullptr && *setting != '\0') return detail::device_from_setting(setting);
  if (detail::opencl::is_forked_child()) return cpu();
  auto& found = detail::opencl::discovery::instance("best_device");
  for (const std::int64_t index : found.gpus_by_strength()) {
    if (const auto opened = detail::try_to_open(found, index)) return *opened;
  }
  return cpu();
}

}  // namespace weft
