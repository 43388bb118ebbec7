// The trial that a level must pass before it convolves halves. It has a halo where there can be
// one, since that reads local memory as no product does.
#pragma once

#include <weft/opencl/gemm/convolution.hpp>
#include <weft/opencl/gemm/levels.hpp>

namespace weft::detail::opencl::gemm {

// A padded 3x3 layer with its channels last, which fills no patch or slab evenly.
class trial_convolution {
 public:
  static constexpr const char* name = "convolution";

  static std::vector<float> computed(device& dev, const means& with) {
    const ref<storage> x = upload_halves(dev, side * side, inputs, trial_product::a_at);
    const ref<storage> w = upload_halves(dev, 9 * inputs, outputs, trial_product::b_at);
    return floats_written(dev, side * side * outputs, [&](launcher& on, storage* y) {
      fusion work;
      work.direct = {{{x.get(), dtype::f16, 0, {0, 1, 0, side * inputs, inputs}}, {}},
                     {{w.get(), dtype::f16, 0, {0, 1, outputs, 0, 3 * tap, tap}}, {}}};
      work.epilogue = storing({y, dtype::f32, 0, {0, 1, 0, side * outputs, outputs}},
                              {1, outputs, 1, side, side});
      const convolution_axis axis{.input = side, .output = side, .kernel = 3, .padding = 1};
      convolution_geometry geometry{false, 1, 1, inputs, outputs, {{{}, axis, axis}}};
      add_windows(geometry, 64);
      run_implicit_gemm(on, with, work, window_set(work, geometry, with.chunk()), with_halo);
    });
  }

  static bool is_right(const std::vector<float>& sums) {
    for (index_t i = 0; i < side * side * outputs; ++i) {
      if (sums[to_size(i)] != static_cast<float>(sum_at(i / outputs, i % outputs))) return false;
    }
    return true;
  }

 private:
  static constexpr index_t side = 11;
  static constexpr index_t inputs = 56;
  static constexpr index_t outputs = 24;
  static constexpr index_t tap = inputs * outputs;

  static schedule with_halo(const device& dev, const means& with, const problem& work) {
    const list<tile> tiles = halo_tiles_for(with, work);
    return tiles.empty() ? fastest_schedule(dev, with, work)
                         : make_schedule(dev, with, work, tiles[0], 1);
  }

  static index_t sum_at(index_t pixel, index_t output) {
    index_t sum = 0;
    for (index_t depth = 0; depth < 9 * inputs; ++depth) {
      const index_t y = pixel / side + depth / inputs / 3 - 1;
      const index_t x = pixel % side + depth / inputs % 3 - 1;
      if (y < 0 || y >= side || x < 0 || x >= side) continue;
      sum += trial_product::a_at(y * side + x, depth % inputs) * trial_product::b_at(depth, output);
    }
    return sum;
  }
};

}  // namespace weft::detail::opencl::gemm
