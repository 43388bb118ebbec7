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
                std::atomic<index_t>& programs_built)
      : context_(std::move(context)),
        id_(std::move(id)),
        options_(limits.rounds_division ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w"),
        programs_built_(programs_built) {}

  // The kernel lives as long as the cache.
  built_kernel& kernel_for(const recipe& wanted) {
    {
      const std::lock_guard lock(recipes_mutex_);
      if (const auto known = by_recipe_.find(wanted); known != by_recipe_.end()) {
        return *known->second;
      }
    }
    built_kernel& kernel = kernel_from_source(wanted);
    const std::lock_guard lock(recipes_mutex_);
    by_recipe_.emplace(wanted, &kernel);
    return kernel;
  }

 private:
  // Different recipes can give one source, as do equal formulas from two shared libraries.
  [[gnu::cold]] built_kernel& kernel_from_source(const recipe& wanted) {
    std::string source = generate_source(wanted);
    const std::lock_guard lock(sources_mutex_);
    auto known = by_source_.find(source);
    if (known == by_source_.end()) {
      compute::kernel built =
          translating_errors(wanted.name, [&] { return build(wanted, source); });
      known = by_source_.emplace(std::move(source), std::move(built)).first;
      ++programs_built_;
    }
    return known->second;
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
  // Two locks, so that a slow build does not hold up the kernels that are ready.
  std::mutex recipes_mutex_;
  std::unordered_map<recipe, built_kernel*, recipe_hash> by_recipe_;
  std::mutex sources_mutex_;
  std::unordered_map<std::string, built_kernel> by_source_;
};

}  // namespace weft::detail::opencl
