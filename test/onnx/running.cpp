// What a model promises of its ports, its runs and its plans.
#include <sstream>
#include <thread>

#include <weft/onnx.hpp>

#include <support/files.hpp>
#include <support/test.hpp>
#include <support/variants.hpp>

#include "writer.hpp"

namespace {

using namespace onnx_writer;
using weft_test::agrees;

weft::onnx::model loaded(const bytes& graph, const weft::onnx::model_options& options = {}) {
  return weft::onnx::model(weft_test::scratch_folder().holding(model(graph)), options);
}

// y = x w, and the names of its ports would not do in a kernel's source.
bytes linear_layer(std::int64_t width, float weight) {
  const std::string size = std::to_string(width);
  return graph(
      {node("MatMul", {"x\"; */ {", "w"}, {"y\n#error"})}, {port("x\"; */ {", f32, {"rows", size})},
      {port("y\n#error", f32, {"rows", size})},
      {floats("w", {width, width}, std::vector(static_cast<std::size_t>(width * width), weight))});
}

weft::any_tensor run_only(const weft::onnx::model& net, const weft::any_tensor& x) {
  return net.run({{net.inputs().at(0).name, x}}).at(net.outputs().at(0).name);
}

// 0 to sum(x) - 1, times the first of x: its length depends on the data.
bytes counting() {
  return graph(
      {node("ReduceSum", {"x"}, {"total"}, {number_attribute("keepdims", 0)}),
       node("Range", {"zero", "total", "one"}, {"steps"}),
       node("Gather", {"x", "first"}, {"factor"}), node("Mul", {"steps", "factor"}, {"y"})},
      {port("x", f32, {"n"})}, {port("y", f32, {"m"})},
      {floats("zero", {}, {0}), floats("one", {}, {1}), integers("first", {}, {0})});
}

TEST_CASE("a model tells its ports, and holds its inputs against them") {
  const weft::onnx::model net = loaded(
      graph({node("Add", {"a", "b"}, {"sum"}) + field(3, "adder")},
            {port("a", f32, {"batch", "3"}), port("b", f32, {"batch", "1"}), port("w", f32, {"1"})},
            {port("sum", f32, {"batch", "3"})}, {floats("w", {1}, {0})}));
  REQUIRE(net.inputs().size() == 2);
  CHECK(net.inputs()[0] == weft::onnx::port{"a", weft::dtype::f32, {{-1, "batch"}, {3}}});
  CHECK((std::ostringstream() << net.outputs().at(0)).str() == "sum: float [batch, 3]");

  const auto a = weft::ones<float>({2, 3});
  const auto b = weft::ones<float>({2, 1});
  const char* const takes = "takes a: float [batch, 3], b: float [batch, 1]";
  CHECK_FAILS(net.run({{"a", a}}), "error", "'b' is missing", takes);
  CHECK_FAILS(net.run({{"a", b}, {"b", b}}), "shape_error", "'a' has shape [2, 1]", takes);
  CHECK_FAILS(net.run({{"a", a.select(0, 0)}, {"b", b}}), "shape_error", "'a' has shape [3]",
              takes);
  CHECK_FAILS(net.run({{"a", a > 0}, {"b", b}}), "error", "'a' holds bool", takes);
  CHECK_FAILS(net.run({{"a", a}, {"b", b}, {"c", b}}), "error", "'c'", takes);
  CHECK_FAILS(net.run({{"a", a}, {"b", weft::ones<float>({5, 1})}}), "shape_error", "Add 'adder'",
              "'b' [5, 1]", takes);
  CHECK_FAILS(weft::compile([&](const weft::tensor<float>& x) {
                return net.run({{"a", x}, {"b", b}}).at("sum").as<float>();
              })(a),
              "error", "inside a compiled function");
  CHECK(agrees(net.run({{"a", a}, {"b", b}}).at("sum").as<float>(), std::vector(6, 2.0)));
}

TEST_CASE("outputs are new and row-major, also those that are inputs or constants") {
  ON_EACH_DEVICE(dev);
  const weft::onnx::model net =
      loaded(graph({node("Transpose", {"x"}, {"turned"})}, {port("x", f32, {"2", "2"})},
                   {port("x", f32, {}), port("w", f32, {}), port("turned", f32, {})},
                   {floats("w", {1}, {7})}),
             {dev});
  const auto x = weft::from_values<float>({2, 2}, {1, 2, 3, 4}, dev).flip(0);
  for (int round = 0; round < 2; ++round) {
    const weft::tensor_map out = net.run({{"x", x}});
    CHECK(agrees(out.at("x").as<float>(), {3, 4, 1, 2}));
    CHECK(agrees(out.at("w").as<float>(), {7}));
    CHECK(agrees(out.at("turned").as<float>(), {3, 1, 4, 2}));
    for (const auto& [name, each] : out) {
      CHECK((each.device() == dev && each.as<float>().is_contiguous()));
      each.as<float>().assign(0);
    }
  }
}

TEST_CASE("a shape that comes again is replayed, and a new one packs no weights") {
  ON_EACH_DEVICE(dev);
  const weft::onnx::model net = loaded(linear_layer(256, 0.5F), {dev});
  const auto run = [&](std::int64_t rows) {
    const weft::device_stats before = dev.stats();
    CHECK(agrees(run_only(net, weft::ones<float>({rows, 256})).as<float>(),
                 std::vector(static_cast<std::size_t>(rows) * 256, 128.0)));
    return std::pair(dev.stats().plans_made - before.plans_made,
                     dev.stats().bytes_in_use - before.bytes_in_use);
  };
  run(40);
  CHECK(run(40).first == 0);
  CHECK(run(41).second < 4096);
}

TEST_CASE("where a length is free, a new one builds no program") {
  ON_EACH_DEVICE(dev);
  const weft_test::forcing natural(dev, weft_test::natural_variant);
  // The length is the rows of the convolution, and both the columns and the depth of a product.
  const weft::onnx::model net = loaded(
      graph({node("Conv", {"x", "w"}, {"sums"}, {list_attribute("pads", {1, 1})}),
             node("Transpose", {"sums"}, {"rows"}, {list_attribute("perm", {0, 2, 1})}),
             node("MatMul", {"rows", "x"}, {"scores"}), node("MatMul", {"x", "scores"}, {"mixed"}),
             node("CumSum", {"mixed", "last"}, {"y"})},
            {port("x", f32, {"1", "8", "n"})}, {port("y", f32, {"1", "8", "n"})},
            {floats("w", {8, 8, 3}, std::vector(192, 0.125F)), integers("last", {}, {2})}),
      {dev});
  const auto programs_for = [&](std::int64_t length) {
    const auto x = weft::ones<float>({1, 8, length});
    const std::int64_t before = dev.stats().programs_built;
    const weft::tensor<float> y = run_only(net, x).as<float>().to(weft::cpu());
    CHECK(y.to_vector().back() == static_cast<float>(8 * (3 * length - 2) * length));
    return dev.stats().programs_built - before;
  };
  programs_for(37);
  for (const std::int64_t length : {38, 40, 64, 101}) CHECK(programs_for(length) == 0);
}

TEST_CASE("a table that is padded to the length is not kept for each length") {
  const weft::onnx::model net = loaded(
      graph({node("Shape", {"x"}, {"length"}), node("Sub", {"length", "held"}, {"after"}),
             node("Concat", {"before", "after"}, {"pads"}, {number_attribute("axis", 0)}),
             node("Pad", {"table", "pads"}, {"padded"}), node("Add", {"x", "padded"}, {"y"})},
            {port("x", f32, {"1", "m"})}, {port("y", f32, {"1", "m"})},
            {floats("table", {1, 2}, {5, 7}), integers("held", {2}, {1, 2}),
             integers("before", {2}, {0, 0})}),
      {weft::cpu()});
  const std::int64_t before = weft::cpu().stats().bytes_in_use;
  for (std::int64_t length = 10'000; length < 10'010; ++length) {
    std::vector<float> expected(static_cast<std::size_t>(length), 1);
    expected[0] = 6;
    expected[1] = 8;
    CHECK(run_only(net, weft::ones<float>({1, length})).as<float>().to_vector() == expected);
  }
  CHECK(weft::cpu().stats().bytes_in_use - before < 10'000);
}

TEST_CASE("an extent may depend on the data") {
  ON_EACH_DEVICE(dev);
  const weft::onnx::model net = loaded(counting(), {dev});
  const auto x = weft::from_values<float>({2}, {2, 1});
  CHECK(agrees(run_only(net, x).as<float>(), {0, 2, 4}));
  x.ref(1) = -2;
  CHECK(run_only(net, x).shape() == weft::ints{0});
  x.ref(0) = 5;
  CHECK(agrees(run_only(net, x).as<float>(), {0, 5, 10}));
}

TEST_CASE("equal steps are taken once, and those that only look alike are not") {
  const auto sum = [](const std::string& axes, const std::string& name, std::int64_t keeps = 0) {
    return node("ReduceSum", {"x", axes}, {name}, {number_attribute("keepdims", keeps)});
  };
  const texts names{"down", "again", "kept", "across", "twice", "turned_twice", "gap"};
  texts outputs;
  for (const std::string& name : names) {
    outputs.push_back(port(name, name.ends_with("twice") ? i64 : f32, {}));
  }
  const weft::onnx::model net = loaded(
      graph({sum("zero", "down"), sum("nought", "again"), sum("zero", "kept", 1),
             sum("one", "across"), node("Transpose", {"x"}, {"t"}), node("Shape", {"x"}, {"s"}),
             node("Shape", {"t"}, {"u"}), node("Add", {"s", "s"}, {"twice"}),
             node("Add", {"u", "u"}, {"turned_twice"}), node("RandomUniformLike", {"x"}, {"a"}),
             node("RandomUniformLike", {"x"}, {"b"}), node("Sub", {"a", "b"}, {"gap"})},
            {port("x", f32, {"m", "n"})}, outputs,
            {integers("zero", {1}, {0}), integers("nought", {1}, {0}), integers("one", {1}, {1})}));
  const weft::tensor_map out = net.run({{"x", weft::arange<float>(6).reshape({2, 3})}});
  CHECK(agrees(out.at("down").as<float>(), {3, 5, 7}));
  CHECK(agrees(out.at("again").as<float>(), {3, 5, 7}));
  CHECK(out.at("kept").shape() == weft::ints{1, 3});
  CHECK(agrees(out.at("across").as<float>(), {3, 12}));
  CHECK(agrees(out.at("twice").as<float>(), {4, 6}));
  CHECK(agrees(out.at("turned_twice").as<float>(), {6, 4}));
  CHECK(weft::l2_norm(out.at("gap").as<float>()).item() > 0);

  const auto launches_for = [](const std::string& second) {
    const weft::onnx::model joined =
        loaded(graph({node("NonZero", {"x"}, {"a"}), node("NonZero", {"x"}, {"b"}),
                      node("Add", {"a", second}, {"y"})},
                     {port("x", f32, {"n"})}, {port("y", i64, {})}));
    const auto x = weft::ones<float>(3);
    const std::int64_t before = weft::cpu().stats().kernels_launched;
    CHECK(agrees(run_only(joined, x).as<float>(), {0, 2, 4}));
    return weft::cpu().stats().kernels_launched - before;
  };
  CHECK(launches_for("b") == launches_for("a"));
}

TEST_CASE("threads share a model") {
  const weft::onnx::model net = loaded(counting());
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& each : threads) {
      each = std::jthread([&right, net] {
        for (int n = 1; n <= 200; ++n) {
          const weft::tensor<float> y = run_only(net, weft::ones<float>(n % 50 + 1)).as<float>();
          right += y.size() == n % 50 + 1 && y(-1) == static_cast<float>(n % 50) ? 1 : 0;
        }
      });
    }
  }
  CHECK(right == 800);
}

TEST_CASE("in half, the weights take half the memory, and the ports keep their types") {
  ON_EACH_DEVICE(dev);
  const auto run_in = [&](bool half) {
    const std::int64_t before = dev.stats().bytes_in_use;
    const weft::onnx::model net = loaded(linear_layer(256, 0.1F), {.device = dev, .half = half});
    const std::int64_t held = dev.stats().bytes_in_use - before;
    const weft::any_tensor y = run_only(net, weft::ones<float>({1, 256}));
    CHECK(y.dtype() == weft::dtype::f32);
    CHECK(agrees(y.as<float>(), std::vector(256, 25.6), half ? 1e-3 : 1e-5));
    return held;
  };
  const std::int64_t in_half = run_in(true);
  CHECK(in_half > 0);
  CHECK(run_in(false) == 2 * in_half);
}

TEST_CASE("noise is new in every run") {
  ON_EACH_DEVICE(dev);
  const weft::onnx::model net =
      loaded(graph({node("RandomNormalLike", {"x"}, {"a"}), node("RandomNormalLike", {"x"}, {"b"}),
                    node("Sub", {"a", "b"}, {"y"})},
                   {port("x", f32, {"n"})}, {port("y", f32, {"n"})}),
             {dev});
  const auto draw = [&] {
    return run_only(net, weft::zeros<float>(10000)).as<float>().to(weft::cpu());
  };
  const weft::tensor<float> first = draw();
  CHECK(agrees(weft::mean(first * first), {2}, 0.05));
  CHECK(agrees(weft::mean(first * draw()), {0}, 0.1));
}

TEST_CASE("an index that is outside is an error") {
  ON_EACH_DEVICE(dev);
  const weft::onnx::model net =
      loaded(graph({node("GatherND", {"w", "x"}, {"y"})}, {port("x", i64, {"2"})},
                   {port("y", f32, {})}, {floats("w", {2, 2}, {1, 2, 3, 4})}),
             {dev});
  const auto at = [&](std::int64_t i, std::int64_t j) {
    return run_only(net, weft::from_values<std::int64_t>({2}, {i, j})).as<float>().item();
  };
  CHECK_FAILS(at(0, 2), "error", "outside");
  CHECK(at(-1, 0) == 3);
}

TEST_CASE("a long loop is planned in pieces") {
  const bytes body = graph({node("Add", {"sum", "x"}, {"next"})},
                           {port("i", i64, {}), port("go", boolean, {}), port("sum", f32, {"1"})},
                           {port("go", boolean, {}), port("next", f32, {"1"})});
  const weft::onnx::model net = loaded(
      graph({node("Loop", {"trips", "", "x"}, {"y"}, {graph_attribute("body", body)})},
            {port("x", f32, {"1"})}, {port("y", f32, {"1"})}, {integers("trips", {}, {12000})}));
  CHECK(run_only(net, weft::ones<float>(1)).as<float>().item() == 12001);
}

}  // namespace
