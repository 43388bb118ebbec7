// Sums of products, straight from their definitions.
#include <reference/products.hpp>

#include <utility>

namespace reference {
namespace {

dims spatial(const dims& shape) {
  return {shape.begin() + 2, shape.end()};
}

// Position `sparse` and tap `tap` meet position sparse * stride + tap * dilation - padding, which
// is `dense`. The sparse side is a convolution's output, and a deconvolution's input.
struct meeting {
  index sparse, tap, dense;
};

std::vector<meeting> meetings(const dims& sparse, const dims& taps, const dims& dense,
                              const window& how) {
  std::vector<meeting> outer{{0, 0, 0}};
  for (index axis = 0; axis < taps.length(); ++axis) {
    std::vector<meeting> inner;
    for (const meeting& start : outer) {
      for (index i = 0; i < sparse[axis]; ++i) {
        for (index k = 0; k < taps[axis]; ++k) {
          const index j = i * how.stride[axis] + k * how.dilation[axis] - how.padding[axis];
          if (j < 0 || j >= dense[axis]) continue;
          inner.push_back({start.sparse * sparse[axis] + i, start.tap * taps[axis] + k,
                           start.dense * dense[axis] + j});
        }
      }
    }
    outer = std::move(inner);
  }
  return outer;
}

array convolve(const array& x, const array& w, const window& how, bool transposed, bool out_in) {
  const dims in = spatial(x.shape);
  const dims taps = spatial(w.shape);
  dims shape{x.shape[0], out_in ? w.shape[0] : w.shape[1] * how.groups};
  for (index axis = 0; axis < in.length(); ++axis) {
    const index reach = (taps[axis] - 1) * how.dilation[axis] + 1;
    const index padding = how.padding[axis] + how.padding_end[axis];
    shape.push_back(transposed ? (in[axis] - 1) * how.stride[axis] + reach - padding +
                                     how.output_padding[axis]
                               : (in[axis] + padding - reach) / how.stride[axis] + 1);
  }
  const dims out = spatial(shape);
  std::vector<meeting> pairs =
      transposed ? meetings(in, taps, out, how) : meetings(out, taps, in, how);
  // From here on, `dense` is the input's position.
  if (transposed) {
    for (meeting& pair : pairs) std::swap(pair.sparse, pair.dense);
  }

  array y = full(shape, 0);
  const index group_in = x.shape[1] / how.groups;
  const index group_out = shape[1] / how.groups;
  for (index n = 0; n < shape[0]; ++n) {
    for (index o = 0; o < shape[1]; ++o) {
      for (index i = 0; i < group_in; ++i) {
        const index c = o / group_out * group_in + i;
        const index filter = out_in ? o * group_in + i : c * group_out + o % group_out;
        const double* weights = w.values.data() + filter * count(taps);
        const double* from = x.values.data() + (n * x.shape[1] + c) * count(in);
        double* to = y.values.data() + (n * shape[1] + o) * count(out);
        for (const meeting& pair : pairs) to[pair.sparse] += from[pair.dense] * weights[pair.tap];
      }
    }
  }
  return y;
}

}  // namespace

array matmul(array a, array b) {
  const bool a_is_vector = a.rank() == 1;
  const bool b_is_vector = b.rank() == 1;
  if (a_is_vector) a.shape.insert(a.shape.begin(), 1);
  if (b_is_vector) b.shape.push_back(1);
  const index rows = a.shape[a.rank() - 2];
  const index depth = a.shape.back();
  const index columns = b.shape.back();
  const dims batch =
      broadcast_shape({a.shape.begin(), a.shape.end() - 2}, {b.shape.begin(), b.shape.end() - 2});
  const auto batch_of = [&](index height, index width) {
    dims shape = batch;
    shape.insert(shape.end(), {height, width});
    return shape;
  };
  a = broadcast(a, batch_of(rows, depth));
  b = broadcast(b, batch_of(depth, columns));
  array c = full(batch_of(rows, columns), 0);
  for (index i = 0; i < count(batch) * rows; ++i) {
    for (index k = 0; k < depth; ++k) {
      const double left = a.values[i * depth + k];
      const double* right = b.values.data() + (i / rows * depth + k) * columns;
      for (index j = 0; j < columns; ++j) c.values[i * columns + j] += left * right[j];
    }
  }
  if (a_is_vector) c.shape.erase(c.shape.end() - 2);
  if (b_is_vector) c.shape.pop_back();
  return c;
}

array conv(const array& x, const array& w, const window& how) {
  return convolve(x, w, how, false, true);
}

array deconv(const array& x, const array& w, const window& how, bool out_in) {
  return convolve(x, w, how, true, out_in);
}

array per_channel(array values, index rank) {
  values.shape.resize(static_cast<std::size_t>(rank - 1), 1);
  return values;
}

}  // namespace reference
