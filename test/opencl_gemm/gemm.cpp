// The OpenCL kernels of products and convolutions: every tile and route, and what they cost in
// launches and memory. Cases tagged [kernels] also run under Oclgrind.
#include <opencl_gemm/inspection.hpp>
#include <support/variants.hpp>

namespace weft_test {
namespace {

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

}  // namespace
}  // namespace weft_test
