// What a function may do while it is recorded, and what it may not.
#include <support/arrays.hpp>

namespace weft_test {
namespace {

using body = std::function<void(const tensor<float>&)>;

std::string outcome_inside(const device& dev, const body& action) {
  return outcome_of([&] {
    compile([&](const tensor<float>& x) {
      action(x);
      return x;
    })(ramp({1}, dev));
  });
}

TEST_CASE("a recorded value cannot be read", "[compile][messages]") {
  ON_EACH_DEVICE(dev);
  const auto captured = ramp({1}, dev);
  for (const body& reading : std::initializer_list<body>{
           [](const tensor<float>& x) { x.item(); },
           [](const tensor<float>& x) { sum(x).to_vector(); },
           [](const tensor<float>& x) { x.flip(0).unsqueeze(0).data(); },
           [](const tensor<float>& x) { x(0); },
           [&](const tensor<float>& /*x*/) { eval(captured * 2.0F).item(); }}) {
    CHECK(mentions(outcome_inside(dev, reading), {"error", "recorded", "cannot be read"}));
  }
}

TEST_CASE("a recorded function cannot write into memory", "[compile][messages]") {
  ON_EACH_DEVICE(dev);
  const auto captured = vector_of({4}, dev);
  for (const body& writing : std::initializer_list<body>{
           [](const tensor<float>& x) { x.assign(1); }, [](const tensor<float>& x) { x += x; },
           [&](const tensor<float>& x) { captured.copy_from(x); },
           [&](const tensor<float>& /*x*/) { captured.ref(0) = 1; }}) {
    CHECK(mentions(outcome_inside(dev, writing), {"error", "cannot write into memory"}));
  }
  CHECK(agrees(captured.assign(captured * 2.0F), {8}));
}

TEST_CASE("a recorded tensor is of no use after its function", "[compile][messages]") {
  ON_EACH_DEVICE(dev);
  tensor<float> leaked;
  REQUIRE(outcome_inside(dev, [&](const tensor<float>& x) { leaked = x * 2.0F; }) ==
          "nothing thrown");
  const auto same = compile([](const tensor<float>& x) { return x; });
  const auto adding = compile([&](const tensor<float>& x) { return x + leaked; });
  CHECK_FAILS(leaked.item(), "error", "after the function has returned");
  CHECK_FAILS(eval(leaked * 2.0F), "error", "after the function has returned");
  CHECK_FAILS(leaked.assign(1), "error", "after the function has returned");
  CHECK_FAILS(same(leaked), "error", "after the function has returned");
  CHECK_FAILS(adding(ramp({1}, dev)), "error", "after the function has returned");
}

TEST_CASE("a recorded function creates, copies and ranks as any other", "[compile]") {
  ON_EACH_DEVICE(dev);
  tensor<float> weights;
  const auto mixed = [&](const tensor<float>& x) {
    if (!weights.defined()) weights = freeze(ones<float>({6}, dev) * 2.0F);
    const tensor flat = x.transpose().reshape({6}).clone();
    const auto [a, b] = eval(flat * weights, flat - (ones<float>({1}) * 1.0F).to(dev));
    const auto best = topk(a + arange<float>(6, dev), 2);
    return std::tuple(best.values, best.indices, b.contiguous(), sum(zeros<float>({3}, dev)));
  };
  const auto [values, indices, less, nothing] = compile(mixed)(ramp({2, 3}, dev));
  CHECK(agrees(values, {15, 11}));
  CHECK(agrees(indices, {5, 3}));
  CHECK(agrees(less, {-1, 2, 0, 3, 1, 4}));
  CHECK(nothing.item() == 0);
  CHECK(agrees(weights, {2, 2, 2, 2, 2, 2}));
}

}  // namespace
}  // namespace weft_test
