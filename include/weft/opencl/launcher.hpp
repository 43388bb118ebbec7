// Where a pass's kernels go: to the device, or into a description of what would run.
#pragma once

#include <string>

#include <weft/opencl/device.hpp>

namespace weft::detail::opencl {

struct logged_launch {
  recipe kernel;
  list<cl_mem> buffers;
  list<scalar_bits> numbers;
  index_t groups = 0;
};

class launcher {
 public:
  enum class purpose : std::uint8_t { run, describe };

  launcher(device& target, purpose wanted) : dev(target), purpose_(wanted) {}

  // If so, nothing may be allocated, uploaded or cached.
  bool is_describing() const { return purpose_ == purpose::describe; }

  // Memory from the pool. It may be released as soon as its last kernel is launched.
  ref<storage> scratch(index_t bytes) const {
    return is_describing() ? make_ref<storage>(dev, bytes) : allocate_storage(dev, bytes);
  }

  void launch(const recipe& wanted, const kernel_arguments& arguments, index_t groups) {
    if (log != nullptr) {
      log->push_back({wanted, {}, {}, groups});
      log->back().buffers.assign(arguments.buffers.begin(), arguments.buffers.end());
      log->back().numbers.assign(arguments.numbers.begin(), arguments.numbers.end());
    }
    if (!is_describing()) return dev.launch(wanted, arguments, groups);
    names_ += join({names_.empty() ? "" : ", ", wanted.name});
    sources_ += generate_source(wanted);
  }

  // Follows the name of the kernel that was launched last, in a description.
  void remark(std::initializer_list<phrase> text) {
    if (is_describing()) names_ += " (" + join(text) + ")";
  }

  std::string description() const { return names_ + '\n' + sources_; }

  device& dev;
  list<logged_launch>* log = nullptr;  // if set, gets a copy of each launch

 private:
  purpose purpose_;
  std::string names_;
  std::string sources_;
};

}  // namespace weft::detail::opencl
