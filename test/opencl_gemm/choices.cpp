// How the OpenCL GEMM chooses its tiles, its parts and its tensor-core level.
#include <opencl_gemm/inspection.hpp>
#include <support/variants.hpp>

namespace weft_test {
namespace {

using detail::dtype;

core::problem plain_problem(int64_t rows, int64_t columns, int64_t depth, dtype type) {
  const core::factor a{nullptr, type, 0, true, {true, false, 4, false}};
  const core::factor b{nullptr, type, 0, false, {true, false, 4, false}};
  return {"gemm", detail::working_type(type), 1, rows, columns, depth, a, b, 4, columns};
}

const core::means portable{core::engine::portable, 32 << 10};

TEST_CASE("every portable tile fits the least local memory of OpenCL") {
  const core::problem work = plain_problem(100, 100, 100, GENERATE(dtype::f32, dtype::f64));
  for (const core::tile& shape : core::tiles_of(portable)) {
    const core::schedule plan = core::make_schedule(inner_device(), portable, work, shape, 1);
    CHECK(plan.local.bytes <= portable.local_bytes);
    CHECK(plan.shape.k >= std::max(plan.shape.slices, 4));
  }
}

TEST_CASE("partial sums are bounded by the device, not by the depth") {
  const cl::device& dev = inner_device();
  const int64_t side = GENERATE(1, 100, 100'000);
  const core::problem work = plain_problem(side, side, 1'000'000'000, dtype::f32);
  const core::schedule plan = core::fastest_schedule(dev, portable, work);
  const int64_t wave = plan.shape.resident * dev.limits.compute_units;
  CHECK((plan.parts == 1 || plan.parts * core::tile_count(work, plan.shape) <= wave));
  if (side == 1) CHECK(plan.parts > 1);
}

TEST_CASE("work of any extents gets one tile for all its lengths") {
  const auto tile_for = [](int64_t rows, bool has_any_extents) {
    core::problem work = plain_problem(rows, 192, 576, dtype::f32);
    work.b.is_fixed = true;
    work.has_any_extents = has_any_extents;
    const core::tile shape = core::fastest_schedule(inner_device(), portable, work).shape;
    return std::array{shape.m, shape.n, shape.k};
  };
  CHECK(tile_for(3, false) != tile_for(30'000, false));
  CHECK(tile_for(3, true) == tile_for(30'000, true));
}

TEST_CASE("each compute capability promises its engines, up to the cap", "[levels]") {
  const auto best = [](int capability, int cap, dtype type) {
    const auto promised = core::promised_means(capability, cap, type, portable);
    return promised.empty() ? core::engine::portable : promised[0].best;
  };
  using core::engine;
  CHECK(best(0, cl::wgmma_level, dtype::f16) == engine::portable);
  CHECK(best(75, cl::wgmma_level, dtype::f16) == engine::portable);
  CHECK(best(86, cl::wgmma_level, dtype::f16) == engine::mma);
  CHECK(best(90, cl::wgmma_level, dtype::f16) == engine::wgmma);
  CHECK(best(120, cl::wgmma_level, dtype::f16) == engine::mma);
  CHECK(best(90, cl::mma_level, dtype::f16) == engine::mma);
  CHECK(best(90, cl::portable_level, dtype::f16) == engine::portable);
  CHECK(best(86, cl::wgmma_level, dtype::f32) == engine::portable);
  CHECK(best(90, cl::mma_level, dtype::f32) == engine::double_mma);
  CHECK(best(90, cl::portable_level, dtype::f32) == engine::portable);
}

TEST_CASE("only some cards of compute capability 9.0 are fast in double", "[levels]") {
  for (const char* name : {"NVIDIA H100 80GB HBM3", "NVIDIA H200 NVL", "NVIDIA GH200 480GB"}) {
    CHECK(cl::is_known_for_fast_double(name));
  }
  for (const char* name : {"NVIDIA H20", "NVIDIA H20-3e", "NVIDIA H800 PCIe"}) {
    CHECK_FALSE(cl::is_known_for_fast_double(name));
  }
}

TEST_CASE("an engine that gets one value wrong, or fails, is dropped", "[levels]") {
  const std::vector<float> right = core::trial_product::computed(inner_device(), portable);
  const auto promised = core::promised_means(90, cl::wgmma_level, dtype::f16, portable);
  const auto best_when_broken_from = [&](core::engine broken, auto fault) {
    const auto compute = [&](const core::means& with) {
      std::vector<float> sums = right;
      if (with.best >= broken) fault(sums);
      return sums;
    };
    return core::first_proven(promised, portable, compute).best;
  };
  const auto nothing = [](std::vector<float>&) {};
  const auto miscount = [](std::vector<float>& sums) { sums.back() += 1; };
  const auto poison = [](std::vector<float>& sums) { sums[77] = static_cast<float>(nan); };
  const auto refuse = [](std::vector<float>&) { throw device_error("no such instruction"); };
  using core::engine;
  CHECK(best_when_broken_from(engine::wgmma, nothing) == engine::wgmma);
  CHECK(best_when_broken_from(engine::wgmma, miscount) == engine::mma);
  CHECK(best_when_broken_from(engine::wgmma, refuse) == engine::mma);
  CHECK(best_when_broken_from(engine::mma, poison) == engine::portable);
  CHECK(best_when_broken_from(engine::mma, refuse) == engine::portable);
}

TEST_CASE("the trial of convolutions passes right sums, and no others", "[levels]") {
  std::vector<float> sums = core::trial_convolution::computed(inner_device(), portable);
  CHECK(core::trial_convolution::is_right(sums));
  sums.back() += 1;
  CHECK_FALSE(core::trial_convolution::is_right(sums));
}

TEST_CASE("a device that cannot build what it promised falls back, once", "[levels]") {
  cl::device& dev = inner_device();
  if (dev.limits.nvidia_capability > 0) return;
  const setting uncapped(cl::level_cap(), cl::wgmma_level);
  CHECK(core::proven_means(dev, 90, dtype::f16).best == core::engine::portable);
  const int64_t allocations = weft::opencl().stats().allocations;
  dev.pool.trim();
  CHECK(core::proven_means(dev, 90, dtype::f16).best == core::engine::portable);
  CHECK(weft::opencl().stats().allocations == allocations);
}

TEST_CASE("explain shows the best level under the cap, and all give one result",
          "[levels][tensor_cores]") {
  const device dev = weft::opencl();
  const forcing natural(weft::opencl(), natural_variant);
  const int cap = GENERATE(range(0, cl::level_cap() + 1));
  const setting capped(cl::level_cap(), cap);
  const int capability = inner_device().limits.nvidia_capability;
  const int highest = capability == 90 ? 2 : capability >= 80 ? 1 : 0;
  const std::array names{"gemm (portable", "gemm (mma,", "gemm (wgmma"};
  const tensor<half> large = empty<half>({2048, 2048}, dev);
  CHECK(
      mentions(kernels_of(matmul(large, large)), {names[detail::to_size(std::min(cap, highest))]}));
  const tensor<float> floats = empty<float>({2048, 2048}, dev);
  const bool has_double_mma =
      capability == 90 && inner_device().limits.has_fast_double && cap > cl::portable_level;
  CHECK(mentions(kernels_of(matmul(floats, floats)),
                 {has_double_mma ? "(mma in double" : "(portable"}));
  CHECK(multiplies(noise<half>({136, 72}, 1, dev), noise<half>({72, 264}, 2, dev)));
}

// Hidden, since it is for scripts/test-levels.
TEST_CASE("the device has tensor cores", "[.][tensor_cores]") {
  INFO(weft::opencl().name());
  CHECK(inner_device().limits.nvidia_capability >= 80);
}

TEST_CASE("PTX is retargeted and capped by its own comments", "[levels]") {
  std::string ptx =
      ".target sm_90, texmode_independent\n.entry k()\n.reqntid 256, 1, 1\n{\n"
      "// .minnctapersm 2\n// sm_90a: wgmma.fence;\n// sm_90a: wgmma.wait;\n}\n";
  core::enable_wgmma(ptx);
  core::limit_registers(ptx);
  CHECK(ptx ==
        ".target sm_90a, texmode_independent\n.entry k()\n.minnctapersm 2\n.reqntid 256, 1, 1\n{\n"
        "// .minnctapersm 2\nwgmma.fence;\nwgmma.wait;\n}\n");

  std::string other = ".target sm_86\n.entry k()\n{\n}\n";
  const std::string before = other;
  core::enable_wgmma(other);
  core::limit_registers(other);
  CHECK(other == before);
}

}  // namespace
}  // namespace weft_test
