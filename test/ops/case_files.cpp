// Runs the deconvolution cases of clDNN and the node cases of ONNX.
//
// A file has one JSON object a line: `name`, `op`, `options`, `inputs`, `expected` and `tolerance`.
// A tensor has a `dtype`, a `shape` and row-major `values`. Its `order` lists the axes from slowest
// to fastest in memory, and its `margin` the unused elements on both sides of each axis. A list of
// tensors is joined along axis 0.
#include <fstream>

#include <nlohmann/json.hpp>

#include <support/arrays.hpp>

namespace weft_test {
namespace {

using nlohmann::json;

ints ints_at(const json& object, const char* key, const ints& otherwise = {}) {
  return object.contains(key) ? ints(object.at(key).get<std::vector<int64_t>>()) : otherwise;
}

template <class Enum>
Enum choice_at(const json& options, const char* key,
               const std::vector<std::pair<std::string, Enum>>& choices) {
  for (const auto& [name, value] : choices) {
    if (options.value(key, name) == name) return value;
  }
  throw std::runtime_error(std::string("unknown ") + key);
}

reference::array array_in(const json& described) {
  const ints shape = ints_at(described, "shape");
  const auto values = described.at("values").get<std::vector<double>>();
  return {{shape.begin(), shape.end()}, {values.begin(), values.end()}};
}

template <class T = float>
tensor<T> tensor_in(const json& described, const device& dev) {
  if (described.is_array()) {
    std::vector<tensor<T>> parts;
    for (const json& part : described) parts.push_back(tensor_in<T>(part, dev));
    return concat(parts, 0);
  }
  const reference::array data = array_in(described);
  const ints margin = ints_at(described, "margin", reference::filled<int64_t>(data.rank(), 0));
  ints padded = data.shape;
  for (int axis = 0; axis < data.rank(); ++axis) padded[axis] += 2 * margin[axis];
  const ints order = ints_at(described, "order", reference::iota(data.rank()));
  tensor<T> view = stored_in(order, full<T>(padded, NAN)).to(dev);
  for (int axis = 0; axis < data.rank(); ++axis) {
    view = view.slice(axis, margin[axis], margin[axis] + data.shape[axis]);
  }
  view.copy_from(make<T>(data.shape, data.values));
  return view;
}

template <class T>
lazy<T> deconv_in(const json& inputs, const json& options, const device& dev) {
  const ints padding = ints_at(options, "padding");
  return deconv(tensor_in<T>(inputs.at("x"), dev), tensor_in(inputs.at("w"), dev),
                inputs.contains("bias") ? tensor_in(inputs.at("bias"), dev) : tensor<float>(),
                {.stride = ints_at(options, "stride"),
                 .padding = padding,
                 .padding_end = ints_at(options, "padding_end", padding),
                 .output_padding = ints_at(options, "output_padding", 0),
                 .dilation = ints_at(options, "dilation", 1),
                 .groups = options.value("groups", 1),
                 .weight_order = choice_at<weight_order>(
                     options, "weight_order",
                     {{"in_out", weight_order::in_out}, {"out_in", weight_order::out_in}})});
}

resize_options scaling_in(const json& options) {
  using enum interpolation;
  using enum sampling;
  return {.mode = choice_at<interpolation>(
              options, "mode", {{"linear", linear}, {"nearest", nearest}, {"cubic", cubic}}),
          .sampling = choice_at<sampling>(
              options, "sampling",
              {{"center", center}, {"top_left", top_left}, {"align_corners", align_corners}}),
          .rounding = choice_at<rounding>(options, "rounding",
                                          {{"automatic", rounding::automatic},
                                           {"half_up", rounding::half_up},
                                           {"half_down", rounding::half_down},
                                           {"floor", rounding::floor},
                                           {"ceil", rounding::ceil}}),
          .border = choice_at<border>(
              options, "border", {{"replicate", border::replicate}, {"exclude", border::exclude}}),
          .antialias = options.value("antialias", false),
          .cubic_a = options.value("cubic_a", -0.75),
          .axes = ints_at(options, "axes")};
}

lazy<float> expression_in(const json& one, const device& dev) {
  const auto op = one.at("op").get<std::string>();
  const json& options = one.at("options");
  const auto input = [&](const char* name) { return tensor_in(one.at("inputs").at(name), dev); };
  if (op == "deconv") return deconv_in<float>(one.at("inputs"), options, dev);
  if (op == "matmul") return matmul(input("a"), input("b"));
  if (op == "gemm") {
    return gemm(options.value("alpha", 1.0), input("a"), input("b"), options.value("beta", 1.0),
                input("c"));
  }
  const tensor<float> x = input("x");
  if (op == "conv") {
    return conv(x, input("w"),
                {.stride = ints_at(options, "stride"),
                 .padding = ints_at(options, "padding"),
                 .padding_end = ints_at(options, "padding_end"),
                 .dilation = ints_at(options, "dilation"),
                 .groups = options.value("groups", 1)});
  }
  if (op == "resize") return resize(x, ints_at(options, "sizes"), scaling_in(options));
  if (op == "rescale") {
    return rescale(x, options.at("factors").get<std::vector<double>>(), scaling_in(options));
  }
  const ints axes = ints_at(options, "axes");
  const bool keep = options.value("keep_dims", false);
  if (op == "l2_normalize") return l2_normalize(x, axes);
  if (op == "l2_norm") return keep ? l2_norm(x, axes, keep_dims) : l2_norm(x, axes);
  if (op == "sum_square") return keep ? sum_square(x, axes, keep_dims) : sum_square(x, axes);
  throw std::runtime_error("unknown operation " + op);
}

template <class T>
void check_case(const json& one, const tensor<T>& result) {
  const json& expected = one.at("expected");
  CHECK(matches(result, array_in(expected), one.at("tolerance").get<double>()));
  if (expected.contains("order")) CHECK(lies_in(ints_at(expected, "order"), result));
}

int run_cases(const std::filesystem::path& path, const device& dev) {
  std::ifstream file(path);
  int count = 0;
  for (std::string text; std::getline(file, text); ++count) {
    const json one = json::parse(text);
    INFO(one.at("name").get<std::string>());
    if (one.at("expected").at("dtype") == "f16") {
      check_case<half>(one, deconv_in<half>(one.at("inputs"), one.at("options"), dev));
    } else {
      check_case<float>(one, expression_in(one, dev));
    }
  }
  return count;
}

TEST_CASE("clDNN's deconvolutions match exactly", "[deconv][cases]") {
  ON_EACH_DEVICE(dev);
  CHECK(run_cases(data_folder() / "cldnn_deconv.jsonl", dev) == 25);
}

TEST_CASE("ONNX's node cases pass", "[cases][shared]") {
  ON_EACH_DEVICE(dev);
  if (const auto shared = shared_folder()) {
    CHECK(run_cases(*shared / "cases/onnx.jsonl", dev) == 81);
  }
}

}  // namespace
}  // namespace weft_test
