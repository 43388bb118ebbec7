// Random networks with views, shared values, several results and any layouts. They must give the
// reference's values statement by statement, compiled, and compiled without each pass in turn.
#include <cstdlib>
#include <random>

#include <reference/filters.hpp>
#include <reference/products.hpp>
#include <reference/reductions.hpp>
#include <support/arrays.hpp>

namespace weft_test {
namespace {

using reference::array;

constexpr std::array pass_names{"round early",    "drop copies",     "share equal work",
                                "fold padding",   "fold scale",      "fold enlargement",
                                "merge products", "fold constants",  "choose layouts",
                                "fold shuffle",   "hoist maps",      "place",
                                "fuse",           "store together",  "schedule",
                                "plan memory",    "overwrite inputs"};

// Every value has four axes, and holds small integers, so that each step is exact in half too.
template <class T>
class random_graph {
 public:
  random_graph(std::uint32_t seed, const device& dev) : dice_(seed), dev_(dev) {
    const ints shape{pick({1, 1, 2}), pick({1, 3, 4, 8, 8, 16}), between(1, 6), pick({2, 5, 8})};
    for (int i = 0; i < 2; ++i) {
      arguments.push_back(in_any_layout(noise<T>(shape, draw(), dev)));
      values_.push_back(array_of(arguments.back()));
    }
    for (int64_t steps = pick({1, 3, 6, 12, 24}); steps > 0; --steps) grow();
    results_ = {last()};
    while (one_in(2)) results_.push_back(any());
  }

  std::vector<tensor<T>> run(const std::vector<tensor<T>>& given) const {
    known_values known(given.begin(), given.end());
    for (const step& each : steps_) {
      const lazy<T> made = each.compute(known);
      known.push_back(each.is_stored ? lazy<T>(eval(made)) : made);
    }
    std::vector<tensor<T>> results;
    results.reserve(results_.size());
    for (const std::size_t id : results_) results.push_back(eval(known[id]));
    return results;
  }

  verdict agrees_with(const std::vector<tensor<T>>& results) const {
    for (std::size_t i = 0; i < results_.size(); ++i) {
      if (verdict outcome = matches(results.at(i), values_[results_[i]]); !outcome) return outcome;
    }
    return {};
  }

  std::vector<tensor<T>> arguments;
  std::string story;

 private:
  using known_values = std::vector<lazy<T>>;
  using computation = std::function<lazy<T>(const known_values&)>;

  struct step {
    computation compute;
    bool is_stored;
  };

  std::uint32_t draw() { return static_cast<std::uint32_t>(dice_()); }
  int64_t between(int64_t low, int64_t high) { return low + draw() % (high - low + 1); }
  bool one_in(int64_t count) { return between(1, count) == 1; }
  int64_t pick(std::initializer_list<int64_t> choices) {
    return choices.begin()[draw() % choices.size()];
  }
  std::size_t last() const { return values_.size() - 1; }
  std::size_t any() { return draw() % values_.size(); }

  ints any_order() {
    ints order{0, 1, 2, 3};
    for (int i = 3; i > 0; --i) std::swap(order[i], order[between(0, i)]);
    return order;
  }

  tensor<T> in_any_layout(const tensor<T>& x) {
    const tensor<T> laid_out =
        one_in(2) ? x : stored_in(one_in(2) ? channels_last : any_order(), x);
    return one_in(5) ? laid_out.flip(3) : laid_out;
  }

  tensor<T> captured(const ints& shape) {
    const tensor<T> made = noise<T>(shape, draw(), dev_);
    return one_in(5) ? made : freeze(made);
  }

  // An earlier value with the same extents, but for those along `free_axis`.
  std::size_t partner(std::size_t id, int64_t free_axis = -1) {
    for (int tries = 0; tries < 8; ++tries) {
      const std::size_t other = any();
      reference::dims shape = values_[other].shape;
      if (free_axis >= 0) shape[free_axis] = values_[id].shape[free_axis];
      if (shape == values_[id].shape) return other;
    }
    return id;
  }

  std::size_t add(const std::string& name, const computation& compute, array value) {
    const bool is_large =
        std::ranges::any_of(value.values, [](double x) { return std::abs(x) > 20; });
    const computation clamped = [=](const known_values& known) {
      return clamp(compute(known), -7, 7);
    };
    if (is_large) value = map(value, [](double x) { return std::clamp(x, -7.0, 7.0); });
    steps_.push_back({is_large ? clamped : compute, one_in(2)});
    story += detail::join({values_.size(), ": ", name, is_large ? ", clamped" : "",
                           steps_.back().is_stored ? ", stored " : " ", ints(value.shape), "\n"});
    values_.push_back(std::move(value));
    return last();
  }

  void grow() {
    const std::size_t id = one_in(3) ? any() : last();
    story += detail::join({"from ", id, ", "});
    switch (between(0, values_[id].size() > 2000 ? 2 : 7)) {
      case 0: return add_elementwise(id);
      case 1: return add_view(id);
      case 2: return add_reduction(id);
      case 3: return add_concats(id);
      case 4: return add_products(id);
      default: return add_layer(id);
    }
  }

  void add_elementwise(std::size_t id) {
    const array x = values_[id];
    const std::size_t other = partner(id);
    if (one_in(2)) {
      add(
          "relu", [=](const known_values& v) { return relu(v[id]); },
          map(x, [](double each) { return std::max(each, 0.0); }));
      return;
    }
    add(
        detail::join({"less ", other}), [=](const known_values& v) { return v[id] - v[other]; },
        x + values_[other] * -1);
  }

  void add_view(std::size_t id) {
    const array x = values_[id];
    const auto& shape = x.shape;
    const reference::dims rows{shape[1] * shape[2] * shape[3], shape[2] * shape[3], shape[3], 1};
    const int64_t axis = between(0, 3);
    if (one_in(3)) {
      const ints order = any_order();
      add(
          "permuted", [=](const known_values& v) { return v[id].permute(order); },
          permute(x, {order.begin(), order.end()}));
    } else if (one_in(2)) {
      reference::dims folded = shape;
      folded[axis] *= std::exchange(folded[(axis + 1) % 4], 1);
      if (one_in(2)) folded = {shape[0], shape[2], shape[1], shape[3]};
      add("reshaped", [=](const known_values& v) { return v[id].reshape(folded); },
          {folded, x.values});
    } else {
      const int64_t by = pick({1, 2, -1});
      const int64_t first = by < 0 ? shape[axis] - 1 : between(0, shape[axis] - 1);
      reference::dims cut = shape;
      reference::dims strides = rows;
      cut[axis] = by < 0 ? shape[axis] : (shape[axis] - first + by - 1) / by;
      strides[axis] *= by;
      add(
          "sliced", [=](const known_values& v) { return v[id].slice(axis, first, by * 9999, by); },
          reference::gather(x.values, cut, strides, first * rows[axis]));
    }
  }

  void add_reduction(std::size_t id) {
    const array x = values_[id];
    const int64_t axis = between(0, 3);
    const array highest = reduce(x, {axis}, true, reference::max);
    if (one_in(3)) {
      const int64_t k = between(1, x.shape[axis]);
      add(
          "topk", [=](const known_values& v) { return topk(v[id], k, axis).values; },
          reference::largest(x, k, axis));
    } else {
      add(
          "less its maximum",
          [=](const known_values& v) { return v[id] - max(v[id], axis, keep_dims); },
          x + highest * -1);
    }
  }

  // Joins again and again, as a dense block does.
  void add_concats(std::size_t id) {
    const int64_t axis = one_in(2) ? 1 : between(0, 3);
    std::vector<std::size_t> ids{id};
    array joined = values_[id];
    for (int64_t rounds = between(1, 3); rounds > 0 && joined.size() < 2000; --rounds) {
      const std::size_t other = partner(id, axis);
      const bool in_front = one_in(4);
      ids.insert(in_front ? ids.begin() : ids.end(), other);
      joined = in_front ? reference::concat(values_[other], joined, axis)
                        : reference::concat(joined, values_[other], axis);
      const auto join_all = [=](const known_values& v) {
        known_values parts;
        for (const std::size_t each : ids) parts.push_back(v[each]);
        return concat(parts, axis);
      };
      add_elementwise(
          add(detail::join({"joined with ", other, " along ", axis}), join_all, joined));
    }
  }

  void add_products(std::size_t id) {
    const array x = values_[id];
    std::vector<std::size_t> made;
    for (int i = 0; i < 3; ++i) {
      const tensor<T> w = captured({8, x.shape[3]}).transpose();
      const tensor<T> bias = captured({8});
      made.push_back(add(
          "a projection", [=](const known_values& v) { return matmul(v[id], w) - bias; },
          reference::matmul(x, array_of(w)) + array_of(bias) * -1));
    }
    for (std::size_t i = 1; i < 3 && x.shape[2] <= 16; ++i) {
      const std::size_t left = i == 1 ? made[0] : last();
      const std::size_t right = made[i];
      const array other = i == 1 ? permute(values_[right], {0, 1, 3, 2}) : values_[right];
      add(
          "a product",
          [=](const known_values& v) {
            return matmul(v[left], i == 1 ? v[right].transpose() : v[right]);
          },
          reference::matmul(values_[left], other));
    }
  }

  std::size_t add_enlargement(std::size_t id) {
    array x = values_[id];
    const ints sizes{x.shape[2] * between(1, 3), x.shape[3] * between(1, 2) + (one_in(6) ? 1 : 0)};
    for (const int64_t axis : {2, 3}) {
      x = reference::resize(x, axis, {x.shape[axis], sizes[axis - 2]},
                            {reference::filter::nearest});
    }
    const resize_options nearest{.mode = interpolation::nearest};
    return add(
        "enlarged", [=](const known_values& v) { return resize(v[id], sizes, nearest); }, x);
  }

  std::size_t add_padding(std::size_t id) {
    array x = values_[id];
    const ints before{between(0, 2), between(0, 2)};
    const ints after{between(0, 2), between(0, 2)};
    const int fill = one_in(4) ? 1 : 0;
    for (const int64_t axis : {2, 3}) {
      x = reference::pad(x, axis, before[axis - 2], after[axis - 2], reference::edge::constant,
                         fill);
    }
    return add(
        "padded",
        [=](const known_values& v) { return pad(v[id], before, after, border::constant, fill); },
        x);
  }

  void add_layer(std::size_t id) {
    if (one_in(2)) id = one_in(2) ? add_enlargement(id) : add_padding(id);
    const array x = values_[id];
    const int64_t outputs = pick({2, 4, 8, 16});
    const int64_t size = pick({1, 3, 3});
    const int64_t stride = pick({1, 1, 2});
    const int64_t margin = size / 2;
    const tensor<T> w = captured({outputs, x.shape[1], size, size});
    const tensor<T> scale = captured({outputs, 1, 1});
    const bool is_scaled = one_in(3);
    array y = reference::conv(
        x, array_of(w), {{stride, stride}, {margin, margin}, {margin, margin}, {0, 0}, {1, 1}});
    if (is_scaled) y = y * array_of(scale) + array_of(scale) * -1;
    const auto layer = [=](const known_values& v) -> lazy<T> {
      const lazy<T> sums = conv(v[id], w, {.stride = stride, .padding = margin});
      return is_scaled ? lazy<T>(sums * scale - scale) : sums;
    };
    id = add(is_scaled ? "a scaled layer" : "a layer", layer, y);
    if (outputs % 4 != 0 || !one_in(3)) return;
    add(
        "shuffled", [=](const known_values& v) { return pixel_shuffle(v[id], 2); },
        reference::pixel_shuffle(values_[id], 2));
  }

  std::mt19937 dice_;
  device dev_;
  std::vector<array> values_;
  std::vector<step> steps_;
  std::vector<std::size_t> results_;
};

template <class T>
void try_random_graph(std::uint32_t seed, const device& dev) {
  const random_graph<T> graph(seed, dev);
  INFO("seed " << seed << "\n" << graph.story);
  const auto body = [&](const std::vector<tensor<T>>& given) { return graph.run(given); };
  const std::vector<tensor<T>> plain = body(graph.arguments);
  REQUIRE(graph.agrees_with(plain));

  const auto compiled = compile(body);
  const std::vector<tensor<T>> first = compiled(graph.arguments);
  REQUIRE(graph.agrees_with(first));
  REQUIRE(graph.agrees_with(compiled(graph.arguments)));
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const ints order = detail::memory_order(plain[i].shape(), plain[i].strides());
    REQUIRE(lies_in(order, first[i]));
  }
  // On OpenCL every variation builds programs, so the passes take turns.
  for (std::size_t i = 0; i < pass_names.size(); ++i) {
    if (dev != cpu() && i != seed % pass_names.size()) continue;
    INFO("without " << pass_names[i]);
    REQUIRE(graph.agrees_with(compiled_function(body, pass_names[i])(graph.arguments)));
  }
}

TEST_CASE("random graphs agree however they are run", "[compile][long]") {
  ON_EACH_DEVICE(dev);
  const char* const setting = std::getenv("WEFT_RANDOM_GRAPHS");
  const auto count = setting != nullptr ? std::stoul(setting) : dev == cpu() ? 1000 : 4;
  for (std::uint32_t seed = 0; seed < count; ++seed) {
    seed % 2 == 0 ? try_random_graph<float>(seed, dev) : try_random_graph<half>(seed, dev);
  }
}

}  // namespace
}  // namespace weft_test
