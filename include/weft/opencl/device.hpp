// An OpenCL device behind one in-order queue: its buffers, transfers and kernel launches.
#pragma once

#include <memory>
#include <mutex>
#include <span>

#include <weft/opencl/fork.hpp>
#include <weft/opencl/index_errors.hpp>
#include <weft/opencl/program_cache.hpp>

namespace weft::detail::opencl {

// A kernel turned out to allow smaller groups than its device does.
struct group_too_large : device_error {
  group_too_large(const std::string& message, index_t most)
      : device_error(message), allowed(most) {}

  index_t allowed;
};

inline void release_buffer(cl_mem buffer) noexcept {
  if (may_call_driver()) clReleaseMemObject(buffer);
}

// For float, double or int64_t.
inline scalar_bits bits_as(dtype type, double value) {
  if (type == dtype::i64) return scalar_bits(static_cast<index_t>(value));
  return type == dtype::f64 ? scalar_bits(value) : scalar_bits(static_cast<float>(value));
}

// All that the device needs of a launch, beside its kernel and its arguments.
struct launch_shape {
  const char* name;
  index_t groups;
  index_t group_size;
  bool has_spilled;  // as its recipe says
  bool checks_indices;
};

class device : public backend {
 public:
  explicit device(const compute::command_queue& queue)
      : backend(properties_of(queue.get_device())),
        limits(limits_of(queue.get_device())),
        driver_(std::make_unique<driver_objects>(queue, limits, *this)) {}

  ~device() override {
    pool.trim();
    if (may_call_driver()) {
      clFinish(queue().get());
    } else {
      [[maybe_unused]] static const driver_objects* volatile abandoned;
      abandoned = driver_.release();
    }
  }

  const compute::command_queue& queue() const { return driver_->queue; }
  const compute::context& context() const { return driver_->context; }

  bool may_use_ptx() const { return limits.nvidia_capability > 0 && level_cap() > portable_level; }

  // Built on first use.
  ref<built_kernel> kernel_for(const recipe& wanted) {
    check_not_forked(wanted.name);
    return driver_->programs.kernel_for(wanted);
  }

  void launch(built_kernel& kernel, const launch_shape& wanted, const kernel_arguments& arguments) {
    if (!wanted.has_spilled) return launch_as_given(kernel, wanted, arguments);
    const compute::buffer spilled(
        constant_buffer(arguments.numbers.data(),
                        static_cast<index_t>(arguments.numbers.size_bytes())),
        false);
    list<cl_mem> buffers;
    buffers.assign(arguments.buffers.begin(), arguments.buffers.end());
    buffers.push_back(spilled.get());
    launch_as_given(kernel, wanted, {buffers, {}});
  }

  void flush() override {
    check_not_forked("eval");
    if (limits.needs_flushes) check("eval", clFlush(queue().get()));
  }

  void sync() override {
    check_not_forked("sync");
    check("sync", clFinish(queue().get()));
  }

  void check_indices() override {
    if (may_call_driver()) driver_->errors.throw_if_set(queue());
  }

  // For the kernels that check indices.
  cl_mem index_error_buffer() {
    cl_mem buffer = driver_->errors.buffer(context());
    note_new_buffer();
    return buffer;
  }

  void trim() override {
    if (may_call_driver()) clFinish(queue().get());  // what queued work uses could not be freed
    backend::trim();
  }

  void upload(void* buffer, index_t byte_offset, const void* from, index_t bytes) override {
    check_not_forked("upload");
    check("upload", with_room([&] {
            return clEnqueueWriteBuffer(queue().get(), static_cast<cl_mem>(buffer), CL_TRUE,
                                        to_size(byte_offset), to_size(bytes), from, 0, nullptr,
                                        nullptr);
          }));
  }

  void download(void* buffer, index_t byte_offset, void* to, index_t bytes) override {
    check_not_forked("download");
    check("download", with_room([&] {
            return clEnqueueReadBuffer(queue().get(), static_cast<cl_mem>(buffer), CL_TRUE,
                                       to_size(byte_offset), to_size(bytes), to, 0, nullptr,
                                       nullptr);
          }));
  }

  void* create_buffer(index_t bytes) override {
    check_not_forked("allocate");
    cl_int status = CL_SUCCESS;
    // That is how Arm's and Qualcomm's drivers are asked for memory that maps without a copy.
    const cl_mem_flags place = limits.shares_host_memory ? CL_MEM_ALLOC_HOST_PTR : 0;
    cl_mem made = clCreateBuffer(context().get(), CL_MEM_READ_WRITE | place, to_size(bytes),
                                 nullptr, &status);
    if (means_no_room(status) || status == CL_OUT_OF_RESOURCES) return nullptr;
    check("allocate", status);
    note_new_buffer();
    return made;
  }

  void destroy_buffer(void* buffer, index_t /*bytes*/) noexcept override {
    release_buffer(static_cast<cl_mem>(buffer));
  }

  // A copy of host memory, made without waiting for the queue. The caller releases it.
  cl_mem constant_buffer(const void* from, index_t bytes, cl_mem_flags access = CL_MEM_READ_ONLY) {
    check_not_forked("allocate");
    cl_mem made = nullptr;
    check("allocate", with_room([&] {
            cl_int status = CL_SUCCESS;
            made = clCreateBuffer(context().get(), access | CL_MEM_COPY_HOST_PTR, to_size(bytes),
                                  const_cast<void*>(from), &status);
            return status;
          }));
    note_new_buffer();
    return made;
  }

  // Must be called for every buffer before a kernel gets it: see built_kernel::set.
  void note_new_buffer() { ++buffers_seen_; }

  const device_limits limits;
  // For what kernels find out about the device, and their small tables. A value must not hold on to
  // the device.
  const cache findings{{.bytes = 4 << 20, .entries = 256}, this};

 protected:
  program_cache& programs() const { return driver_->programs; }

  // Drivers allocate a buffer when it is first used, so any command can run out of memory.
  template <class Command>
  cl_int with_room(const Command& command) {
    const cl_int status = command();
    if (!means_no_room(status) && status != CL_OUT_OF_RESOURCES) return status;
    pool.trim();
    clFinish(queue().get());  // a released buffer is freed once its commands are done
    return command();
  }

 private:
  // A loop that never reads a result would otherwise queue without bound.
  static constexpr index_t launches_between_marks = 2048;
  // A long function begins while the rest of it is queued.
  static constexpr index_t launches_between_flushes = 16;

  // Kept together so that a forked child can walk away from them.
  struct driver_objects {
    driver_objects(const compute::command_queue& commands, const device_limits& limits,
                   backend& owner)
        : queue(commands),
          context(commands.get_context()),
          programs(context, commands.get_device(), limits, owner) {}

    compute::command_queue queue;
    compute::context context;
    program_cache programs;
    std::mutex launch_mutex;  // a kernel's arguments are shared state until it is enqueued
    compute::event last_mark;
    index_errors errors;
  };

  static properties properties_of(const compute::device& id) {
    return {.name = id.name(),
            .has_double = id.supports_extension("cl_khr_fp64"),
            .largest_buffer = static_cast<index_t>(id.max_memory_alloc_size()),
            .most_idle_bytes = static_cast<index_t>(id.global_memory_size() / 4)};
  }

  void launch_as_given(built_kernel& kernel, const launch_shape& wanted,
                       const kernel_arguments& arguments) {
    compute::event overdue;
    const cl_int status = with_room([&] { return enqueue(kernel, wanted, arguments, overdue); });
    if (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_OUT_OF_RESOURCES) {
      check_group_size(kernel, wanted);
    }
    check(wanted.name, status);
    if (overdue.get() != nullptr) check(wanted.name, clWaitForEvents(1, &overdue.get()));
  }

  // Sets `overdue` to an old launch that should be waited for before queueing more.
  cl_int enqueue(built_kernel& kernel, const launch_shape& wanted,
                 const kernel_arguments& arguments, compute::event& overdue) {
    const std::lock_guard lock(driver_->launch_mutex);
    cl_int status = kernel.set(arguments, buffers_seen_);
    if (status != CL_SUCCESS) return status;

    const std::size_t local = to_size(wanted.group_size);
    const std::size_t global = local * to_size(wanted.groups);
    const index_t number = kernels_launched.total() + 1;
    const bool is_marked = number % launches_between_marks == 0;
    compute::event mark;
    status = clEnqueueNDRangeKernel(queue().get(), kernel.handle().get(), 1, nullptr, &global,
                                    &local, 0, nullptr, is_marked ? &mark.get() : nullptr);
    if (status != CL_SUCCESS) return status;
    kernels_launched.add_one();
    if (limits.needs_flushes && number % launches_between_flushes == 0) clFlush(queue().get());
    if (wanted.checks_indices) driver_->errors.note_launch();
    if (is_marked) overdue = std::exchange(driver_->last_mark, std::move(mark));
    return status;
  }

  WEFT_COLD void check_group_size(const built_kernel& kernel, const launch_shape& wanted) {
    const auto allowed = static_cast<index_t>(translating_errors(wanted.name, [&] {
      return kernel.handle().get_work_group_info<std::size_t>(queue().get_device(),
                                                              CL_KERNEL_WORK_GROUP_SIZE);
    }));
    if (allowed >= wanted.group_size) return;
    throw group_too_large(join({wanted.name, ": needs groups of ", wanted.group_size, ", but ",
                                about.name, " allows it only ", allowed}),
                          allowed);
  }

  std::unique_ptr<driver_objects> driver_;
  std::atomic<index_t> buffers_seen_{0};
};

// A small buffer that can be kept among a device's findings.
struct table_buffer : counted {
  table_buffer(device& dev, const void* from, index_t length,
               cl_mem_flags access = CL_MEM_READ_ONLY)
      : size(length), buffer(dev.constant_buffer(from, length, access)) {}
  ~table_buffer() override { release_buffer(buffer); }

  index_t bytes() const { return size; }

  index_t size;
  cl_mem buffer;
};

}  // namespace weft::detail::opencl
