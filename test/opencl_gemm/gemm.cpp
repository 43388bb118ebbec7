// The OpenCL kernels of products and convolutions: every tile and route, what they cost in launches
// and memory, and the choice of tensor-core level. Cases tagged [kernels] also run under Oclgrind.
#include <weft/opencl/backend.hpp>
#include <weft/weft.hpp>

#include <reference/products.hpp>
#include <support/arrays.hpp>
#include <support/variants.hpp>

namespace weft_test {
namespace {

namespace cl = weft::detail::opencl;
namespace core = cl::gemm;
using detail::dtype;

// Sets one of the library's switches for a scope.
class setting {
 public:
  setting(std::atomic<int>& target, int value) : target_(target), before_(target.exchange(value)) {}
  ~setting() { target_ = before_; }
  setting(const setting&) = delete;
  setting& operator=(const setting&) = delete;

 private:
  std::atomic<int>& target_;
  int before_;
};

cl::device& inner_device() {
  return static_cast<cl::device&>(backend_of(weft::opencl()));
}

template <class Expression>
std::string kernels_of(const Expression& expression) {
  const std::string text = explain(expression).text;
  const std::size_t line = text.find('\n') + 1;
  return text.substr(line, text.find('\n', line) - line);
}

// The sums of small integers are exact, so long as they are not stored as half.
template <class T>
verdict multiplies(const tensor<T>& a, const tensor<T>& b) {
  const tensor<detail::working<T>> sums = matmul(a, b);
  return matches(sums, reference::matmul(array_of(a), array_of(b)));
}

// Over two spatial axes.
template <class T>
verdict deconvolves(const tensor<T>& x, const tensor<T>& w, int64_t stride, int64_t padding,
                    int64_t groups = 1) {
  const tensor<float> sums = deconv(x, w, {.stride = stride, .padding = padding, .groups = groups});
  const reference::window how{
      {stride, stride}, {padding, padding}, {padding, padding}, {0, 0}, {1, 1}, groups};
  return matches(sums, reference::deconv(array_of(x), array_of(w), how, false));
}

TEST_CASE("every tile multiplies, with each factor read along either axis", "[kernels]") {
  const device dev = weft::opencl();
  const int variant = GENERATE(range(0, 10), 11);
  CAPTURE(variant);
  const forcing forced(weft::opencl(), variant);
  // Whole chunks and ragged ones take turns.
  const int64_t ragged = variant / 2 % 2;
  const int64_t m = 20 + ragged, n = 36 - ragged, k = 40 + ragged;
  if (variant % 2 == 0) {
    CHECK(multiplies(noise({m, k}, 1, dev), noise({k, n}, 2, dev)));
  } else {
    CHECK(multiplies(noise({k, m}, 1, dev).transpose(), noise({n, k}, 2, dev).transpose()));
  }
}

TEST_CASE("half and double go through the same core", "[kernels]") {
  const device dev = weft::opencl();
  CHECK(multiplies(noise<half>({2, 1, 9, 24}, 1, dev), noise<half>({3, 24, 7}, 2, dev)));
  if (backend_of(dev).about.has_double) {
    CHECK(multiplies(noise<double>({9, 21}, 1, dev), noise<double>({21, 8}, 2, dev)));
  }
}

TEST_CASE("deconvolutions are right by every route", "[kernels]") {
  const device dev = weft::opencl();
  const int variant = GENERATE(4, 6, 10);
  CAPTURE(variant);
  const forcing forced(weft::opencl(), variant);
  // Four windows of unequal depth, and then windows that no tap reaches.
  const tensor<float> x = stored_in(channels_last, noise({2, 8, 5, 4}, 1, dev));
  CHECK(deconvolves(x, noise({8, 4, 3, 3}, 2, dev), 2, 1, 2));
  CHECK(deconvolves(noise({1, 5, 4, 3}, 1, dev), noise({5, 3, 2, 2}, 2, dev), 3, 0));
}

TEST_CASE("a convolution with one tap is a product, if its positions are evenly spaced",
          "[kernels]") {
  const device dev = weft::opencl();
  const forcing natural(dev, natural_variant);
  const tensor<float> x = noise({2, 12, 5, 4}, 1, dev);
  const tensor<float> w = noise({12, 20, 1, 1}, 2, dev);
  for (const tensor<float>& dense : {x, stored_in(channels_last, x)}) {
    CHECK(kernels_of(deconv(dense, w)).starts_with("gemm"));
    CHECK(deconvolves(dense, w, 1, 0));
  }
  CHECK(mentions(kernels_of(deconv(x.slice(3, 0, 3), w)), {"implicit_gemm"}));
  CHECK(deconvolves(x.slice(3, 0, 3), w, 1, 0));
}

TEST_CASE("a deconvolution with few taps for its phases goes tap by tap", "[kernels]") {
  const device dev = weft::opencl();
  const auto x = noise({1, 4, 2, 2}, 1, dev);
  const auto w = noise({4, 2, 2, 1}, 2, dev);
  CHECK(mentions(kernels_of(deconv(x, w, {.stride = 13, .groups = 2})), {"by_taps"}));
  CHECK(deconvolves(x, w, 13, 0, 2));
}

TEST_CASE("an infinite weight meets no border by any route", "[kernels]") {
  const device dev = weft::opencl();
  const int variant = GENERATE(4, 6, 10);
  CAPTURE(variant);
  const forcing forced(weft::opencl(), variant);
  reference::line w = array_of(noise({8, 4, 3, 3}, 2)).values;
  w[0] = w[w.length() - 1] = inf;
  const tensor<float> x = stored_in(channels_last, noise({2, 8, 5, 4}, 1, dev));
  CHECK(deconvolves(x, make({8, 4, 3, 3}, w, dev), 2, 0, 2));
}

TEST_CASE("a repeated product follows new memory, offsets, scalars and overlap") {
  const device dev = weft::opencl();
  const tensor<float> b = noise({8, 8}, 2, dev);
  const auto check = [&](tensor<float> y, const tensor<float>& a, float scale,
                         const tensor<float>& c) {
    const reference::array expected =
        reference::matmul(array_of(a), array_of(b)) * scale + array_of(c);
    y.assign(matmul(a, b) * scale + c);
    CHECK(matches(y, expected));
  };
  const tensor<float> stack = noise({2, 8, 8}, 1, dev);
  const tensor<float> y = noise({8, 8}, 3, dev);
  const tensor<float> c = noise({8, 8}, 4, dev);
  check(y, stack.select(0, 0), 2, c);
  check(y, noise({8, 8}, 5, dev), 2, c);
  check(y, stack.select(0, 1), 2, c);
  check(y, stack.select(0, 1), 3, c);
  check(y, b, 3, b);
  check(y, c, 3, b);
  check(y, c, 3, y);
  check(y, c, 3, c);
}

TEST_CASE("a repeated deconvolution follows its weights and options, and lets go of them") {
  const device dev = weft::opencl();
  const int64_t bytes_before = dev.stats().bytes_in_use;
  const bool is_frozen = GENERATE(false, true);
  const int64_t channels = GENERATE(1, 5);
  for (std::uint32_t seed = 1; seed <= 2; ++seed) {
    tensor<float> w = noise({channels, channels, 2, 2}, seed, dev);
    if (is_frozen) w = freeze(w);
    for (std::uint32_t round = 0; round < 3; ++round) {
      const tensor<float> x = noise({1, channels, 4, 3}, round, dev);
      CHECK(deconvolves(x, w, 3, 0));
      CHECK(deconvolves(x, w.flip(2), 3, 0));
      CHECK(deconvolves(x, w, 3, 1));
    }
  }
  CHECK(dev.stats().bytes_in_use == bytes_before);
}

TEST_CASE("float sums keep their range, Inf and NaN at every level", "[tensor_cores]") {
  const device dev = weft::opencl();
  const setting capped(cl::level_cap(), GENERATE(range(0, cl::level_cap() + 1)));
  const forcing forced(weft::opencl(), 0);
  const double all_bits = 0x1.fffffep0;
  const std::vector<double> column{all_bits, 0x1p127, 0x1p-126, inf, nan, 1};
  const tensor<float> sums = matmul(make({6, 1}, column, dev), make({1, 2}, {1, 2}, dev));
  const std::vector<double> expected{all_bits, 2 * all_bits, 0x1p127, inf, 0x1p-126, 0x1p-125,
                                     inf,      inf,          nan,     nan, 1,        2};
  CHECK(agrees(sums, expected));
}

TEST_CASE("float sums are no less accurate on tensor cores", "[tensor_cores]") {
  const tensor<float> a = weft::random_uniform<float>({96, 2048}, -1, 1, 1, weft::opencl());
  const tensor<float> b = weft::random_uniform<float>({2048, 80}, -1, 1, 2, weft::opencl());
  const reference::array exact = reference::matmul(array_of(a), array_of(b));
  const auto error_at = [&](int level) {
    const setting cap(cl::level_cap(), level);
    const std::vector<float> sums = matmul(a, b).to_vector();
    double squares = 0;
    int64_t place = 0;
    for (const float sum : sums) squares += std::pow(sum - exact.values[place++], 2);
    return std::sqrt(squares / static_cast<double>(sums.size()));
  };
  CHECK(error_at(cl::wgmma_level) <= error_at(cl::portable_level));
}

TEST_CASE("a halo serves any rank, layout and dilation, and ragged edges", "[tensor_cores]") {
  const device dev = weft::opencl();
  const bool has_halos = inner_device().limits.nvidia_capability == 90 && cl::level_cap() == 2;
  const int variant = GENERATE_COPY(range(0, has_halos ? 8 : 1));
  CAPTURE(variant);
  const forcing forced(dev, variant);
  const auto check = [&](const tensor<half>& x, const tensor<half>& w, int64_t dilation) {
    const int64_t groups = x.shape()[1] / w.shape()[1];
    const auto sums = conv(x, w, {.padding = 2, .dilation = dilation, .groups = groups});
    CHECK((kernels_of(sums).find("halo") != std::string::npos) == has_halos);
    const auto each = [&](int64_t value) { return reference::filled(x.rank() - 2, value); };
    const reference::window how{each(1), each(2), each(2), each(0), each(dilation), groups};
    CHECK(matches(tensor<float>(sums), reference::conv(array_of(x), array_of(w), how)));
  };
  const auto halves = [&](const weft::ints& shape) { return noise<half>(shape, 1, dev); };
  check(halves({2, 19, 11, 80}).permute({0, 3, 1, 2}), freeze(halves({36, 40, 3, 3})), 2);
  if (!has_halos) return;
  check(halves({3, 21, 9, 18}), halves({5, 21, 3, 2}), 1);
  check(halves({2, 300, 50}).transpose(), halves({132, 50, 3}), 5);
  check(halves({1, 3, 9, 10, 24}).permute({0, 4, 1, 2, 3}), halves({8, 24, 2, 3, 3}), 1);
}

TEST_CASE("on NVIDIA's cards the parts of small tiles need no second launch", "[tensor_cores]") {
  const device dev = weft::opencl();
  const forcing split(dev, 7);
  const tensor<float> a = noise({70, 900}, 1, dev), b = noise({900, 44}, 2, dev);
  const std::string kernels = kernels_of(matmul(a, b));
  CHECK(mentions(kernels, {"3 parts"}));
  CHECK((kernels.find("combine_parts") == std::string::npos) == inner_device().may_use_ptx());
  // Each launch has to leave the count of arrivals as it found it.
  for (std::uint32_t seed = 1; seed <= 3; ++seed) CHECK(multiplies(noise({70, 900}, seed, dev), b));
}

TEST_CASE("bulk copies serve any order, batch and place, and edges", "[tensor_cores]") {
  const device dev = weft::opencl();
  const bool has_maps = inner_device().limits.has_tensor_maps && cl::level_cap() == 2;
  const int variant = GENERATE(0, 1, 3, 4, 5, 7);  // those with bulk copies
  if (!has_maps && variant > 0) return;
  CAPTURE(variant);
  const forcing forced(dev, variant);
  // The result is so narrow that some boxes are wholly outside.
  const tensor<half> a = noise<half>({3, 72, 200}, 1, dev), b = noise<half>({3, 200, 40}, 2, dev);
  CHECK((kernels_of(matmul(a, b)).find("bulk") != std::string::npos) == has_maps);
  CHECK(multiplies(a, b));
  if (!has_maps) return;
  CHECK(multiplies(b.transpose(), a.transpose()));
  for (const int64_t which : {0, 2}) {
    CHECK(multiplies(a.select(0, which).slice(1, 8, 197), b.select(0, 1).slice(0, 3, 192)));
  }
}

TEST_CASE("tensor cores may get a convolution's input with its channels last", "[tensor_cores]") {
  const device dev = weft::opencl();
  const forcing realigning(dev, 3);
  const tensor<half> x = noise<half>({2, 16, 9, 7}, 1, dev), w = noise<half>({4, 8, 3, 3}, 2, dev);
  const auto sums = conv(x, w, {.stride = 2, .groups = 2});
  const bool takes_halves = inner_device().limits.nvidia_capability >= 80 && cl::level_cap() > 0;
  CHECK((kernels_of(sums).find("elementwise") != std::string::npos) == takes_halves);
  const reference::window how{{2, 2}, {0, 0}, {0, 0}, {0, 0}, {1, 1}, 2};
  CHECK(matches(tensor<float>(sums), reference::conv(array_of(x), array_of(w), how)));
}

TEST_CASE("a sum's bits do not depend on where its tensors start", "[tensor_cores]") {
  const device dev = weft::opencl();
  const auto product_from = [&](int64_t start) {
    const auto placed = [&](const tensor<half>& values) {
      tensor<half> moved = empty<half>({start + values.size()}, dev)
                               .slice(0, start, start + values.size())
                               .reshape(values.shape());
      moved.copy_from(values);
      return moved;
    };
    const tensor<half> a = placed(random_uniform<half>({264, 520}, -1, 1, 1, cpu()));
    const tensor<half> b = placed(random_uniform<half>({520, 72}, -1, 1, 2, cpu()));
    const tensor<float> sums = matmul(a, b);
    return sums.to_vector();
  };
  CHECK(product_from(0) == product_from(1));
}

TEST_CASE("thin groups take direct kernels, and others the implicit GEMM") {
  const device dev = weft::opencl();
  const forcing natural(weft::opencl(), natural_variant);
  const tensor<float> x = empty<float>({1, 16, 40, 40}, dev);
  CHECK(kernels_of(conv(x, empty<float>({16, 1, 3, 3}, dev), {.groups = 16})) == "depthwise");
  CHECK(kernels_of(conv(x, empty<float>({8, 2, 3, 3}, dev), {.groups = 8})) ==
        "direct_convolution");
  CHECK(mentions(kernels_of(conv(x, empty<float>({16, 16, 3, 3}, dev))),
                 {"pack_weights", "implicit_gemm ("}));
}

TEST_CASE("frozen weights are packed once, and others every time") {
  const device dev = weft::opencl();
  const forcing natural(weft::opencl(), natural_variant);
  const tensor<float> x = noise({1, 5, 4, 3}, 1, dev);
  tensor<float> w = noise({5, 3, 2, 2}, 2, dev);
  const tensor<float> frozen = freeze(w);
  const auto launches = [&](const tensor<float>& weights) {
    const int64_t before = dev.stats().kernels_launched;
    CHECK(deconvolves(x, weights, 3, 0));
    return dev.stats().kernels_launched - before;
  };
  const int64_t with_packing = launches(frozen);
  CHECK(launches(frozen) == with_packing - 1);
  CHECK(launches(w) == with_packing);
  w.copy_from(noise(w.shape(), 3, dev));
  CHECK(launches(w) == with_packing);
}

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
