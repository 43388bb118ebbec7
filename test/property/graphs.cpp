// Cases of the planner: random graphs of matrices, whose nodes are shared, viewed and joined.
#include <algorithm>
#include <cmath>

#include <property/operations.hpp>
#include <reference/filters.hpp>
#include <reference/products.hpp>
#include <reference/reductions.hpp>

namespace property {
namespace {

// Values stay small integers, so every step is exact, in half too.
template <class T>
class graph {
 public:
  explicit graph(trial& t) : t_(t) {}

  void grow_and_check() {
    add_input(t_.shape(2, t_.sized(9, 40, 150), 10'000, false));
    for (index steps = t_.draw.pick({2, 4, 8, 16, 40}); steps > 0; --steps) {
      const index from = t_.draw.one_in(4) ? any_node() : nodes_.length() - 1;
      const node x = nodes_[from];
      t_.note("from node ", from, " of ", weft::ints(x.value.shape), ":");
      switch (t_.draw.between(0, 2)) {
        case 0: add_elementwise(x); break;
        case 1: add_view(x); break;
        default: add_heavy(x);
      }
    }
    t_.check(nodes_.back().expression, {nodes_.back().value});
  }

 private:
  struct node {
    weft::lazy<T> expression;
    array value;
  };

  index any_node() { return t_.draw.between(0, nodes_.length() - 1); }

  void add(const char* name, weft::lazy<T> expression, array value) {
    const auto is_large = [](double x) { return std::abs(x) > 40; };
    const bool is_clamped = std::any_of(value.values.begin(), value.values.end(), is_large);
    if (is_clamped) {
      expression = weft::clamp(expression, -9, 9);
      value = map(value, [](double x) { return std::clamp(x, -9.0, 9.0); });
    }
    t_.note("  node ", nodes_.size(), " is ", name, is_clamped ? ", clamped" : "");
    nodes_.push_back({std::move(expression), std::move(value)});
  }

  node add_input(const dims& shape) {
    const auto small = [&] { return static_cast<double>(t_.draw.between(-2, 2)); };
    const input& made = t_.make_input(t_.type, shape, {small});
    add("that input", made.as<T>(), made.data);
    return nodes_.back();
  }

  // An earlier node whose shape will do, or else a new input of the usual shape.
  node partner(const dims& usual, const std::function<bool(const dims&)>& will_do) {
    for (int tries = 0; tries < 6; ++tries) {
      const index other = any_node();
      if (!will_do(nodes_[other].value.shape)) continue;
      t_.note("  with node ", other);
      return nodes_[other];
    }
    return add_input(usual);
  }

  void add_elementwise(const node& x) {
    const dims& shape = x.value.shape;
    const node y = partner(shape, [&](const dims& other) {
      const auto broadcasts = [](index a, index b) { return a == b || a == 1 || b == 1; };
      return broadcasts(shape[0], other[0]) && broadcasts(shape[1], other[1]) &&
             reference::count(reference::broadcast_shape(shape, other)) <= most_elements;
    });
    if (t_.draw.one_in(3)) return add("a product", x.expression * y.expression, x.value * y.value);
    add("a difference", y.expression - x.expression, y.value + x.value * -1);
  }

  void add_view(const node& x) {
    const index rows = x.value.shape[0];
    const index columns = x.value.shape[1];
    const auto seen_as = [&](const dims& shape, const dims& strides, index first) {
      return reference::gather(x.value.values, shape, strides, first);
    };
    switch (t_.draw.between(0, rows > 1 ? 5 : 4)) {
      case 0:
        return add("reshaped", x.expression.reshape({columns, rows}),
                   {{columns, rows}, x.value.values});
      case 1:
        return add("flipped", x.expression.flip(1),
                   seen_as({rows, columns}, {columns, -1}, columns - 1));
      case 2:
        return add("every other row", x.expression.slice(0, 0, rows, 2),
                   seen_as({(rows + 1) / 2, columns}, {2 * columns, 1}, 0));
      case 3:
        return add("the last row, broadcast",
                   x.expression.select(0, -1).broadcast_to({rows, columns}),
                   seen_as({rows, columns}, {0, 1}, (rows - 1) * columns));
      case 5: {
        const dims shape{rows - 1, columns};
        return add("each row less the one before",
                   x.expression.slice(0, 1, rows) - x.expression.slice(0, 0, -1),
                   seen_as(shape, {columns, 1}, columns) + seen_as(shape, {columns, 1}, 0) * -1);
      }
      default: return add("transposed", x.expression.transpose(), permute(x.value, {1, 0}));
    }
  }

  void add_heavy(const node& x) {
    const dims& shape = x.value.shape;
    const index axis = t_.draw.between(0, 1);
    const index choice = t_.draw.between(x.value.size() > most_elements / 2 ? 3 : 0, 5);
    if (choice == 0) {
      const node y =
          partner(shape, [&](const dims& other) { return other[1 - axis] == shape[1 - axis]; });
      add("a concat", weft::concat({x.expression, y.expression}, axis),
          reference::concat(x.value, y.value, axis));
    } else if (choice == 1) {
      add("padded", weft::pad(x.expression, 1, 2, weft::border::constant, 5),
          reference::pad(x.value, 1, 1, 2, reference::edge::constant, 5));
    } else if (choice == 2) {
      const reference::scaled_axis sizes{shape[axis], t_.draw.between(1, 2 * shape[axis])};
      add("resized",
          weft::resize(x.expression, sizes.out,
                       {.mode = weft::interpolation::nearest, .axes = axis}),
          reference::resize(x.value, axis, sizes, {reference::filter::nearest}));
    } else if (choice == 3) {
      add("a maximum", weft::max(x.expression, axis, weft::keep_dims),
          reduce(x.value, {axis}, true, reference::max));
    } else {
      const node y = partner({shape[1], std::min(shape[0], shape[1])}, [&](const dims& other) {
        return other[0] == shape[1] && shape[0] * other[1] <= most_elements;
      });
      add("a matmul", weft::matmul(x.expression, y.expression),
          reference::matmul(x.value, y.value));
    }
  }

  static constexpr index most_elements = 10'000;

  trial& t_;
  reference::sequence<node> nodes_;
};

}  // namespace

void try_graph(trial& t) {
  with_one_of<half, float>(t.type, [&]<class T>() { graph<T>(t).grow_and_check(); });
}

}  // namespace property
