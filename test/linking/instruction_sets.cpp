// Files compiled for different instruction sets keep their own kernels, and share tensors.
#include <linking/routines.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

// Its square needs 25 bits, so only a fused multiply-add, which SSE2 lacks, keeps the last.
constexpr double wide = 1 + 0x1p-12;
constexpr double rounded_square = 1 + 0x1p-11;

auto row() {
  return make({1, 2}, {-rounded_square, wide}).broadcast_to({8, 2});
}

auto column() {
  return make({2, 1}, {1, wide}).broadcast_to({2, 32});
}

TEST_CASE("each file runs the kernels of its own instruction set", "[linking]") {
  const auto a = vector_of(std::vector(32, wide));
  const auto b = vector_of(std::vector(32, -rounded_square));

  CHECK(mentions(baseline_routines.cpu_name(), {"sse2"}));
  CHECK(matches(baseline_routines.multiply_add(a, b), reference::full({32}, 0)));
  CHECK(matches(baseline_routines.product(row(), column()), reference::full({8, 32}, 0)));

  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
  CHECK(mentions(avx2_routines.cpu_name(), {"avx2"}));
  CHECK(matches(avx2_routines.product(row(), column()), reference::full({8, 32}, 0x1p-24)));
  const auto x = ramp({37});
  CHECK(baseline_routines.total(avx2_routines.multiply_add(x, x)).item() == 16872);
  CHECK(avx2_routines.total(baseline_routines.multiply_add(x, x)).item() == 16872);
}

TEST_CASE("files with and without weft::compiled work together", "[linking]") {
  const auto x = ramp({37});
  CHECK(baseline_routines.total(compiled_routines.multiply_add(x, x)).item() == 16872);
  CHECK(compiled_routines.total(baseline_routines.multiply_add(x, x)).item() == 16872);

  // Both are built for SSE2, but only one of them runs its own kernels.
  const bool has_fma = compiled_routines.cpu_name().find("sse") == std::string::npos;
  CHECK(matches(compiled_routines.product(row(), column()),
                reference::full({8, 32}, has_fma ? 0x1p-24 : 0)));
}

}  // namespace
}  // namespace weft_test
