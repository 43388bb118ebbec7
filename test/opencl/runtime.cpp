// Devices, the caller's own OpenCL objects, and drivers that fail.
//
// A process lists the platforms only once, so each case tagged [.alone] is run by itself.
#include <cstdlib>
#include <numeric>

#include <opencl/own_devices.hpp>
#include <system/child.hpp>

namespace weft_test {
namespace {

compute::buffer new_buffer(std::vector<float> values, cl_mem_flags flags = CL_MEM_READ_WRITE) {
  return compute::buffer(new_queue().get_context(), 4 * values.size(), flags | CL_MEM_COPY_HOST_PTR,
                         values.data());
}

// Choosing a device

TEST_CASE("devices are listed with the CPU first, and are the same on every call") {
  const std::vector<device> all = devices();
  REQUIRE(all.size() >= 2);
  CHECK(all[0] == cpu());
  CHECK(all[1] == opencl());
  CHECK(devices() == all);
  CHECK_FAILS(opencl(-1), "device_error: opencl: there is no OpenCL device -1");
  CHECK_FAILS(opencl(99), "device_error: opencl: there is no OpenCL device 99: found");
}

TEST_CASE("WEFT_DEVICE names the best device") {
  const auto best_with = [](const char* setting) {
    setenv("WEFT_DEVICE", setting, 1);
    return best_device();
  };
  CHECK(best_with("cpu") == cpu());
  CHECK(best_with("opencl") == opencl());
  CHECK(best_with("opencl:0") == opencl());
  CHECK_FAILS(best_with("opencl:99"), "device_error", "WEFT_DEVICE", "no OpenCL device 99");
  for (const char* bad : {"gpu", "opencl:", "opencl:0x", "opencl: 0", "opencl0", "CPU"}) {
    CHECK_FAILS(best_with(bad), "device_error", "WEFT_DEVICE", bad, "cpu, opencl or opencl:N");
  }
  unsetenv("WEFT_DEVICE");
}

TEST_CASE("no_platform", "[.alone]") {
  mock_driver driver;
  driver.fail("clGetPlatformIDs", -1001);
  CHECK(best_device() == cpu());
  CHECK(devices() == std::vector{cpu()});
  CHECK_FAILS(opencl(), "device_error: opencl", "found 0", "no platform is installed");
}

TEST_CASE("mixed_platforms", "[.alone]") {
  const auto gpu = [](cl_uint units, cl_bool is_integrated) {
    return device_claims()
        .claim(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU})
        .claim(CL_DEVICE_MAX_COMPUTE_UNITS, units)
        .claim(CL_DEVICE_MAX_CLOCK_FREQUENCY, cl_uint{1000})
        .claim(CL_DEVICE_HOST_UNIFIED_MEMORY, is_integrated);
  };
  mock_driver driver;
  driver.platforms = {
      {CL_INVALID_PLATFORM},
      {CL_DEVICE_NOT_FOUND},
      {CL_SUCCESS,
       {{gpu(999, CL_FALSE).claim(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_CPU})}}},
      {CL_SUCCESS, {{gpu(999, CL_FALSE).claim(CL_DEVICE_VERSION, "OpenCL 1.1 Mesa")}}},
      {CL_SUCCESS, {{gpu(96, CL_TRUE)}, {gpu(20, CL_FALSE)}, {gpu(40, CL_FALSE)}}},
      {CL_SUCCESS, {{gpu(80, CL_FALSE), false}}},
  };
  CHECK(best_device() == opencl(2));
  CHECK(devices() == std::vector{cpu(), opencl(0), opencl(1), opencl(2), opencl(4)});
  CHECK(works(best_device()));
  CHECK_FAILS(opencl(3), "device_error: opencl: Device Not Available");
  CHECK_FAILS(opencl(5), "found 5", "Invalid Platform", "older than OpenCL 1.2");
}

TEST_CASE("mixed_vendors", "[.alone]") {
  const auto gpu = [](const char* name, cl_uint vendor, cl_uint units, cl_uint megahertz) {
    return mock_device{device_claims()
                           .claim(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU})
                           .claim(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool{CL_FALSE})
                           .claim(CL_DEVICE_NAME, name)
                           .claim(CL_DEVICE_VENDOR_ID, vendor)
                           .claim(CL_DEVICE_MAX_COMPUTE_UNITS, units)
                           .claim(CL_DEVICE_MAX_CLOCK_FREQUENCY, megahertz)};
  };
  mock_driver driver;
  driver.platforms = {{CL_SUCCESS,
                       {gpu("Arc A380", 0x8086, 128, 2450), gpu("Arc A770", 0x8086, 512, 2400),
                        gpu("gfx1100", 0x1002, 48, 2500), gpu("H100", 0x10DE, 132, 1980)}}};
  // Each is passed over only while a stronger one opens.
  std::vector<mock_device>& cards = driver.platforms[0].devices;
  for (std::size_t best = 1; best < cards.size(); ++best) {
    for (std::size_t i = 0; i < cards.size(); ++i) cards[i].opens = i <= best;
    const device chosen = best_device();
    CHECK(chosen == opencl(static_cast<int64_t>(best)));
  }
}

TEST_CASE("wrong_answers", "[.alone]") {
  mock_driver driver;
  driver.claims.claim(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU});
  driver.drops_launches = true;
  CHECK(best_device() == cpu());
  CHECK(devices() == std::vector{cpu()});
  CHECK_FAILS(opencl(), "device_error", "is refused", "wrong answers");
  cl_platform_id platform = nullptr;
  REQUIRE(clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS);
  const compute::device id = compute::platform(platform).devices().at(0);
  CHECK_FAILS(from_opencl_queue(compute::command_queue(compute::context(id), id)), "is refused");

  driver.drops_launches = false;
  CHECK(best_device() == opencl());
}

// Passes by ending cleanly while the driver is still compiling the kernel.
TEST_CASE("queued_work_at_exit", "[.alone]") {
  static const tensor<float> global = doubled(ramp({1 << 20}, new_device()));
  CHECK(global.device().stats().kernels_launched == 1);
}

TEST_CASE("a forked child is refused OpenCL, and gets the CPU") {
  tensor<float> x = doubled(ramp({3}, new_device()));
  const auto child = [&] {
    const auto is_refused = [](const std::function<void()>& action) {
      return static_cast<bool>(mentions(outcome_of(action), {"device_error", "forked"}));
    };
    if (!is_refused([&] { doubled(x); }) || !is_refused([&] { x.to_vector(); })) return 1;
    if (!is_refused([&] { x.device().sync(); }) || !is_refused([] { opencl(); })) return 2;
    x = {};  // the device goes with its last tensor
    return best_device() == cpu() && devices().size() == 1 && works(cpu()) ? 0 : 3;
  };
  CHECK(status_of_child(child) == 0);
  CHECK(agrees(x, {0, 2, 4}));
}

// The caller's queues and buffers

TEST_CASE("a queue has one device, which lets go of it in the end") {
  const compute::command_queue queue = new_queue();
  const auto references = [&] { return queue.get_info<cl_uint>(CL_QUEUE_REFERENCE_COUNT); };
  const cl_uint before = references();
  {
    const device dev = from_opencl_queue(queue);
    CHECK(references() > before);
    CHECK(opencl_queue(dev) == queue.get());
    CHECK(from_opencl_queue(queue) == dev);
    CHECK(dev != opencl());
  }
  CHECK(references() == before);
  CHECK(from_opencl_queue(opencl_queue(opencl())) == opencl());
}

TEST_CASE("the caller's commands run in order with weft's, on a tensor's own buffer") {
  compute::command_queue queue(opencl_queue(opencl()));
  const tensor<float> x = doubled(ramp({4}, opencl()));
  auto [buffer, offset] = opencl_buffer(x.slice(0, 2, 4));
  REQUIRE(offset == 2);
  const float written = 50;
  queue.enqueue_write_buffer_async(compute::buffer(buffer), 4 * 2, 4, &written);
  CHECK(agrees(doubled(x), {0, 4, 100, 12}));
}

TEST_CASE("a borrowed buffer is read and written in place, and is retained") {
  tensor<float> view;
  {
    const compute::buffer buffer = new_buffer({0, 1, 2, 3, 4, 5});
    view = borrow<float>(opencl(), buffer.get(), {2, 2}, {-1, 3}, 2);
    CHECK(opencl_buffer(view).buffer == buffer.get());
    view.assign(view + view);
    CHECK(agrees(borrow<float>(opencl(), buffer.get(), {6}), {0, 2, 4, 3, 8, 10}));
  }
  CHECK(agrees(view, {4, 10, 2, 8}));
}

TEST_CASE("a sub-buffer overlaps its parent safely") {
  std::vector<float> values(20000);
  std::iota(values.begin(), values.end(), 0.0F);
  compute::buffer parent = new_buffer(values);
  const compute::buffer part = parent.create_subbuffer(CL_MEM_READ_WRITE, 4096, 4 * 16000);
  const auto source = borrow<float>(opencl(), parent.get(), {16000});
  const auto target = borrow<float>(opencl(), part.get(), {16000});
  target.assign(source + source);
  CHECK(matches(target, array_of(ramp({16000})) * 2));
}

TEST_CASE("queues and buffers that will not do are refused") {
  const device dev = opencl();
  const compute::buffer six = new_buffer({0, 1, 2, 3, 4, 5});
  CHECK_FAILS(from_opencl_queue(nullptr), "device_error: from_opencl_queue", "null");
  CHECK_FAILS(from_opencl_queue(new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)),
              "device_error: from_opencl_queue", "in-order");
  CHECK_FAILS(opencl_queue(cpu()), "device_error: opencl_queue: got the CPU");
  CHECK_FAILS(opencl_buffer(ramp({1})), "device_error: opencl_buffer: got the CPU");
  CHECK_FAILS(opencl_buffer(tensor<float>()), "error: opencl_buffer");
  CHECK_FAILS(borrow<float>(cpu(), six.get(), {6}), "device_error: borrow: got the CPU");
  CHECK_FAILS(borrow<float>(dev, nullptr, {6}), "device_error: borrow", "null");
  CHECK_FAILS(borrow<float>(dev, six.get(), {7}), "shape_error: borrow", "buffer of 6 float");
  CHECK_FAILS(borrow<float>(dev, six.get(), {6}, {1}, 1), "shape_error: borrow", "outside");
  CHECK_FAILS(borrow<float>(dev, six.get(), {3}, {-1}, 1), "shape_error: borrow", "outside");
  CHECK_FAILS(borrow<float>(dev, six.get(), {2, 3}, {1}), "shape_error: borrow", "2 strides");
  CHECK_FAILS(borrow<float>(dev, new_buffer({0}, CL_MEM_WRITE_ONLY).get(), {1}),
              "device_error: borrow", "CL_MEM_WRITE_ONLY");
  CHECK_FAILS(borrow<float>(dev, new_buffer({0}, CL_MEM_READ_ONLY).get(), {1}).assign(1),
              "error: assign", "CL_MEM_READ_ONLY");
  const compute::buffer foreign(compute::context(new_queue().get_device()), 4);
  CHECK_FAILS(borrow<float>(dev, foreign.get(), {1}), "device_error: borrow", "another context");
}

// Faults

TEST_CASE("a failed allocation empties the pool for one more try, and leaks nothing") {
  const std::string function = GENERATE("clCreateBuffer", "clEnqueueNDRangeKernel",
                                        "clEnqueueWriteBuffer", "clEnqueueReadBuffer");
  CAPTURE(function);
  mock_driver driver;
  {
    const device dev = new_device();
    const auto& pool = backend_of(dev).pool;
    CHECK(empty<float>({1 << 20}, dev).defined());
    REQUIRE(pool.idle_bytes() >= 4 << 20);
    driver.fail(function, CL_MEM_OBJECT_ALLOCATION_FAILURE, 1);
    CHECK(works(dev));
    CHECK(pool.idle_bytes() < 4 << 20);

    dev.trim();
    driver.fail(function, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    CHECK_FAILS(works(dev), "out_of_memory");
    CHECK(dev.stats().bytes_in_use == 0);
    driver.faults.clear();
    CHECK(works(dev));
  }
  CHECK(driver.references == 0);
}

TEST_CASE("a failed build reports the log, and is tried again later") {
  const scoped_variable uncached("WEFT_CACHE", "off");
  mock_driver driver;
  {
    const device dev = new_device();
    tensor<float> x = ramp({3}, dev);
    driver.garbles_source = true;
    CHECK_FAILS(x = x + x, "device_error: elementwise", "failed to build", "no_such_name");
    CHECK(agrees(x, {0, 1, 2}));
    CHECK(dev.stats().programs_built == 0);
    driver.garbles_source = false;
    CHECK(works(dev));
  }
  CHECK(driver.references == 0);
}

TEST_CASE("any other error of the driver is a device_error") {
  mock_driver driver;
  driver.fail("clEnqueueNDRangeKernel", CL_INVALID_OPERATION, 1);
  CHECK_FAILS(works(opencl()), "device_error: elementwise: Invalid Operation (OpenCL error -59)");
  driver.fail("clFinish", CL_INVALID_COMMAND_QUEUE, 1);
  CHECK_FAILS(opencl().sync(), "device_error: sync: Invalid Command Queue");
  CHECK(works(opencl()));
}

// Other machines' limits

TEST_CASE("double and oversized buffers are refused by a device that has neither") {
  mock_driver driver;
  driver.claims.claim(CL_DEVICE_EXTENSIONS, "").claim(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong{4000});
  const device dev = new_device();
  CHECK_FAILS(empty<double>({1}, dev), "device_error", "needs double");
  CHECK_FAILS(sum(cast<double>(ramp({3}, dev))).item(), "device_error", "needs double");
  CHECK_FAILS(empty<float>({1001}, dev), "out_of_memory", "4004 bytes");
  CHECK(empty<float>({1000}, dev).defined());
}

TEST_CASE("kernels fit small groups and few arguments") {
  mock_driver driver;
  SECTION("groups of one") {
    driver.claims.claim(CL_DEVICE_MAX_WORK_GROUP_SIZE, std::size_t{1});
  }
  SECTION("kernels that allow less than the device") {
    driver.kernel_group_limit = 48;
    driver.claims.claim(CL_DEVICE_MAX_PARAMETER_SIZE, std::size_t{64});
  }
  const auto x = ramp({40, 33}, new_device());
  CHECK(matches(doubled(x), array_of(x) * 2));
  CHECK(sum(x).item() == 1319 * 660);
}

TEST_CASE("one kernel's limit on groups leaves the other kernels theirs") {
  mock_driver driver;
  const auto x = ramp({40, 33}, new_device());
  driver.kernel_group_limit = 48;
  CHECK(sum(x).item() == 1319 * 660);
  CHECK(driver.last_group_size == 32);
  driver.kernel_group_limit = 0;
  CHECK(matches(doubled(x), array_of(x) * 2));
  CHECK(driver.last_group_size == 256);
}

TEST_CASE("kernels fuse a product and a sum only on a device that can") {
  const bool has_fma = GENERATE(false, true);
  mock_driver driver;
  driver.claims.claim(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config{has_fma ? CL_FP_FMA : 0U});
  const auto x = ramp({3}, new_device());
  CHECK(mentions(explain(x + x).text, {has_fma ? "HAS_FMA 1" : "HAS_FMA 0"}));
}

TEST_CASE("a GPU gets the largest tiles only if it is known to have the registers") {
  const cl_uint vendor = GENERATE(0x1002U, 0x8086U, 0x13B5U);
  mock_driver driver;
  driver.platform_name = "Another";
  driver.claims.claim(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU})
      .claim(CL_DEVICE_VENDOR_ID, vendor);
  const auto a = empty<float>({2048, 2048}, new_device());
  CHECK(mentions(explain(matmul(a, a)).text, {vendor == 0x1002 ? "128x64x16" : "128x32x16"}));
}

TEST_CASE("arguments are set when they change, or when a handle may mean another buffer") {
  mock_driver driver;
  const device dev = new_device();
  const tensor<float> x = ramp({3}, dev), y = ramp({3}, dev), other_y = ramp({3}, dev);
  const auto arguments_set = [&](const tensor<float>& into, float factor) {
    driver.calls.clear();
    into.assign(x * factor);
    CHECK(agrees(into, {0, factor, 2 * factor}));
    return driver.calls["clSetKernelArg"];
  };
  CHECK(arguments_set(y, 2) == 3);
  CHECK(arguments_set(y, 2) == 3);  // the first replay takes a kernel of its own
  CHECK(arguments_set(y, 2) == 0);
  CHECK(arguments_set(y, 3) == 1);
  CHECK(arguments_set(other_y, 3) == 1);

  const tensor<float> allocated = ramp({1000}, dev);
  CHECK(arguments_set(other_y, 3) == 3);
  const tensor<float> borrowed = borrow<float>(dev, new_buffer({0}).get(), {1});
  CHECK(arguments_set(other_y, 3) == 3);

  driver.fail("clSetKernelArg", CL_INVALID_VALUE, 1);
  CHECK_FAILS(y.assign(x * 4.0F), "device_error");
  CHECK(arguments_set(y, 4) == 3);
}

// NVIDIA's driver needs no flushes.
device device_of_no_vendor() {
  mock_driver driver;
  driver.platform_name = "Another";
  return new_device();
}

TEST_CASE("a repeated evaluation only enqueues, and new sizes seldom build") {
  const device dev = device_of_no_vendor();
  const auto x = ramp({1000}, dev);
  for (int size = 1; size <= 1000; ++size) doubled(x.slice(0, 0, size));
  CHECK(dev.stats().programs_built <= 3);
  doubled(x);

  mock_driver driver;
  doubled(x);
  CHECK(driver.calls == std::map<std::string, int>{{"clEnqueueNDRangeKernel", 1}, {"clFlush", 1}});
}

TEST_CASE("a long function's launches are flushed as they go, but not one by one") {
  const auto x = ramp({3}, device_of_no_vendor());
  const auto many = compile([](const tensor<float>& given) {
    std::vector<tensor<float>> results;
    results.reserve(40);
    for (int i = 0; i < 40; ++i) results.emplace_back(given.broadcast_to({i + 1, 3}) * i);
    return results;
  });
  many(x);
  mock_driver driver;
  many(x);
  CHECK(driver.calls["clEnqueueNDRangeKernel"] == 40);
  CHECK((driver.calls["clFlush"] == 3 || driver.calls["clFlush"] == 4));
}

}  // namespace
}  // namespace weft_test
