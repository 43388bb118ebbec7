// Lists the devices that weft found, and says why best_device() chose the one that it did.
#include <cstdlib>
#include <iostream>

#include <weft/weft.hpp>

namespace compute = boost::compute;

compute::device hardware_of(const weft::device& dev) {
  return compute::command_queue(weft::opencl_queue(dev)).get_device();
}

void describe(const compute::device& hardware) {
  const bool is_gpu = (hardware.type() & compute::device::gpu) != 0;
  const bool shares_memory = hardware.get_info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE;
  std::cout << "          " << (is_gpu ? "a GPU" : "not a GPU") << ", on "
            << hardware.platform().name() << "\n          " << hardware.compute_units()
            << " compute units at " << hardware.clock_frequency() << " MHz, "
            << (hardware.global_memory_size() >> 20) << " MiB "
            << (shares_memory ? "shared with the host" : "of its own")
            << (hardware.supports_extension("cl_khr_fp64") ? "" : ", no double") << '\n';
}

void say_why_there_is_no_opencl() try { weft::opencl(); } catch (const weft::device_error& cause) {
  std::cout << cause.what() << '\n';
}

const char* reason_for(const weft::device& best) {
  const char* setting = std::getenv("WEFT_DEVICE");
  if (setting != nullptr && *setting != '\0') return "WEFT_DEVICE names it";
  if (best == weft::cpu()) return "no OpenCL GPU was found";
  return "it is the strongest GPU: own memory counts first, then compute units times clock";
}

int main() try {
  std::cout << "cpu       " << weft::cpu() << ", " << weft::num_threads() << " threads\n";
  const std::vector<weft::device> all = weft::devices();
  for (std::size_t i = 1; i < all.size(); ++i) {
    std::cout << "opencl:" << i - 1 << "  " << all[i] << '\n';
    describe(hardware_of(all[i]));
  }
  if (all.size() == 1) say_why_there_is_no_opencl();
  const weft::device best = weft::best_device();
  std::cout << "\nThe best is " << best << ", because " << reason_for(best) << ".\n";
} catch (const std::exception& failure) {
  std::cerr << "devices: " << failure.what() << '\n';
  return 1;
}
