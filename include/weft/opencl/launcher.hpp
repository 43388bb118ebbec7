// Where a pass's kernels go: to the device, or into a description of what would run.
#pragma once

#include <string>

#include <weft/opencl/device.hpp>

namespace weft::detail::opencl {

// What a launcher did, for those who want to do it again.
struct launch_log {
  // A buffer that never changes, and what keeps it alive.
  struct constant {
    cl_mem buffer;
    ref<counted> owner;
  };
  // One of the numbers that is a formula's scalar.
  struct scalar {
    index_t place;
    const scalar_bits* source;
  };

  bool is_constant(cl_mem buffer) const {
    const auto holds_it = [&](const constant& each) { return each.buffer == buffer; };
    return buffer == nullptr || std::ranges::any_of(constants, holds_it);
  }

  index_t launches = 0;
  list<constant> constants;
  // The rest is of the first launch.
  ref<built_kernel> kernel;
  recipe made_from;
  list<cl_mem> buffers;
  list<scalar_bits> numbers;
  list<scalar> scalars;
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

  void launch(recipe wanted, const kernel_arguments& arguments, list<launch_log::scalar> scalars,
              index_t groups) {
    if (is_describing()) {
      names_ += join({names_.empty() ? "" : ", ", wanted.name});
      sources_ += generate_source(wanted);
      return;
    }
    ref<built_kernel> kernel = dev.kernel_for(wanted);
    dev.launch(*kernel, wanted, arguments, groups);
    if (log == nullptr || ++log->launches > 1) return;
    log->kernel = std::move(kernel);
    log->made_from = std::move(wanted);
    log->buffers.assign(arguments.buffers.begin(), arguments.buffers.end());
    log->numbers.assign(arguments.numbers.begin(), arguments.numbers.end());
    log->scalars = std::move(scalars);
    log->groups = groups;
  }

  void note_constant(cl_mem buffer, ref<counted> owner) const {
    if (log != nullptr) log->constants.push_back({buffer, std::move(owner)});
  }

  // Follows the name of the kernel that was launched last, in a description.
  void remark(std::initializer_list<phrase> text) {
    if (is_describing()) names_ += " (" + join(text) + ")";
  }

  std::string description() const { return names_ + '\n' + sources_; }

  device& dev;
  launch_log* log = nullptr;

 private:
  purpose purpose_;
  std::string names_;
  std::string sources_;
};

}  // namespace weft::detail::opencl
