// One device's built kernels, found by recipe.
#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include <weft/opencl/built_kernel.hpp>
#include <weft/opencl/limits.hpp>
#include <weft/opencl/source.hpp>

namespace weft::detail::opencl {

class program_cache {
 public:
  program_cache(compute::context context, compute::device id, const device_limits& limits,
                backend& owner)
      : context_(std::move(context)),
        id_(std::move(id)),
        options_(limits.rounds_division ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w"),
        programs_built_(owner.programs_built),
        by_source_({.bytes = 64 << 20, .entries = 1024}, &owner) {}

  ref<built_kernel> kernel_for(const recipe& wanted) {
    const auto index = by_source_.shortcut<recipe_index>([] { return make_ref<recipe_index>(); });
    {
      const std::lock_guard lock(index->mutex);
      const auto known = index->kernels.find(wanted);
      if (known != index->kernels.end()) return known->second;
    }
    ref<built_kernel> kernel = kernel_from_source(wanted);
    const std::lock_guard lock(index->mutex);
    index->kernels.emplace(wanted, kernel);
    return kernel;
  }

 private:
  // Has its own lock, so that a slow build does not hold up the kernels that are ready.
  struct recipe_index : counted {
    std::mutex mutex;
    std::unordered_map<recipe, ref<built_kernel>, recipe_hash> kernels;
  };

  // Different recipes can give one source, as do equal formulas from two shared libraries.
  [[gnu::cold]] ref<built_kernel> kernel_from_source(const recipe& wanted) {
    const std::string source = generate_source(wanted);
    const std::lock_guard lock(build_mutex_);
    return by_source_.get<built_kernel>(cache_key().add_text(source), [&] {
      auto built = make_ref<built_kernel>(
          translating_errors(wanted.name, [&] { return build(wanted, source); }));
      ++programs_built_;
      return built;
    });
  }

  compute::kernel build(const recipe& wanted, const std::string& source) const {
    compute::program program = compute::program::create_with_source(source, context_);
    const cl_int status = clBuildProgram(program.get(), 1, &id_.get(), options_, nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      fail<device_error>({wanted.name, ": ", id_.name(), " failed to build the kernel:\n",
                          program.get_build_info<std::string>(CL_PROGRAM_BUILD_LOG, id_)});
    }
    check(wanted.name, status);
    if (wanted.rewrite != nullptr) program = wanted.rewrite(program);
    return {program, wanted.name};
  }

  compute::context context_;
  compute::device id_;
  const char* options_;
  std::atomic<index_t>& programs_built_;
  std::mutex build_mutex_;
  cache by_source_;
};

}  // namespace weft::detail::opencl
