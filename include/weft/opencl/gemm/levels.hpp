// Finds out which tensor-core level a device really has. The upper levels rest on behaviour that
// the driver does not advertise, so each must first get a small product exactly right.
#pragma once

#include <vector>

#include <weft/opencl/gemm/product.hpp>

namespace weft::detail::opencl::gemm {

// What a compute capability promises for factors of `type`, the best first.
inline list<means> promised_means(int capability, int cap, dtype type, const means& portable) {
  // The driver reports 48 KiB of local memory, but may give a static array more.
  constexpr index_t roomy = 96 << 10;
  constexpr index_t roomiest = 225 << 10;
  list<means> promised;
  if (capability < 80 || cap < mma_level) return promised;
  if (type != dtype::f16) {
    // The instruction is new there. means_for() asks only if it is fast too.
    if (capability == 90) promised.push_back({engine::double_mma, roomy});
    return promised;
  }
  if (capability == 90 && cap >= wgmma_level) promised.push_back({engine::wgmma, roomiest});
  promised.push_back({engine::mma, roomy});
  promised.push_back({engine::mma, portable.local_bytes});
  return promised;
}

inline ref<storage> upload_halves(device& dev, index_t rows, index_t columns,
                                  index_t (*value_at)(index_t, index_t)) {
  std::vector<half> values;
  values.reserve(to_size(rows * columns));
  for (index_t i = 0; i < rows * columns; ++i) {
    values.emplace_back(static_cast<float>(value_at(i / columns, i % columns)));
  }
  ref<storage> memory = allocate_storage(dev, rows * columns * bytes_of<half>);
  dev.upload(memory->buffer(), 0, values.data(), rows * columns * bytes_of<half>);
  return memory;
}

// What launch(launcher, memory) leaves there. Those that it skips are no whole numbers.
template <class Launch>
std::vector<float> floats_written(device& dev, index_t count, const Launch& launch) {
  const ref<storage> memory = allocate_storage(dev, count * bytes_of<float>);
  std::vector<float> values(to_size(count), -0.5F);
  dev.upload(memory->buffer(), 0, values.data(), count * bytes_of<float>);
  launcher on(dev, launcher::purpose::run);
  launch(on, memory.get());
  dev.download(memory->buffer(), 0, values.data(), count * bytes_of<float>);
  return values;
}

// Small integers whose products and sums are exact, in no pattern that a wrong layout would keep.
class trial_product {
 public:
  static constexpr const char* name = "product";
  static constexpr index_t m = 136;
  static constexpr index_t n = 264;
  static constexpr index_t k = 328;

  static index_t a_at(index_t row, index_t depth) { return (row * 131 + depth * depth) % 13 - 6; }
  static index_t b_at(index_t depth, index_t column) {
    return (depth * 71 + column * column) % 11 - 5;
  }

  // By the engine's largest tile.
  static std::vector<float> computed(device& dev, const means& with) {
    const ref<storage> a = upload_halves(dev, m, k, a_at);
    const ref<storage> b = upload_halves(dev, k, n, b_at);
    return floats_written(dev, m * n, [&](launcher& on, storage* d) {
      fusion work;
      work.direct = {{{a.get(), dtype::f16, 0, {k, 1}}, {m, k}},
                     {{b.get(), dtype::f16, 0, {n, 1}}, {k, n}}};
      work.epilogue = storing({d, dtype::f32, 0, {n, 1}}, {m, n});
      const problem trial = product_problem(with, work, {0, 1, m, n, k}, dtype::f32);
      launch_product(on, work, trial, make_schedule(dev, with, trial, tiles_of(with).front(), 1));
    });
  }

  static bool is_right(const std::vector<float>& sums) {
    // a repeats after 13 rows, and b after 11 columns.
    std::array<std::array<index_t, 11>, 13> expected{};
    for (index_t row = 0; row < 13; ++row) {
      for (index_t column = 0; column < 11; ++column) {
        index_t& sum = expected[to_size(row)][to_size(column)];
        for (index_t depth = 0; depth < k; ++depth) sum += a_at(row, depth) * b_at(depth, column);
      }
    }
    for (index_t i = 0; i < m * n; ++i) {
      const index_t sum = expected[to_size(i / n % 13)][to_size(i % n % 11)];
      if (sums[to_size(i)] != static_cast<float>(sum)) return false;
    }
    return true;
  }
};

// The first of `promised` with which `compute` gives the trial's answer, or else `portable`.
template <class Trial = trial_product, class Compute>
means first_proven(const list<means>& promised, const means& portable, const Compute& compute) {
  for (const means& candidate : promised) {
    try {
      if (Trial::is_right(compute(candidate))) return candidate;
    } catch (const device_error&) {
      continue;  // it failed to build or to launch, which is an answer too
    }
  }
  return portable;
}

// `type` is f16 if all factors are, and else f32. A trial runs once for each device and cap.
// What will not be run `may_guess` its outcome instead of waiting for it.
template <class Trial = trial_product>
means proven_means(device& dev, int capability, dtype type, bool may_guess = false) {
  struct finding : counted {
    explicit finding(means proven) : found(proven) {}
    static index_t bytes() { return bytes_of<means>; }
    means found;
  };
  const means portable = portable_means(dev);
  const int cap = level_cap();
  if (capability < 80 || cap == portable_level) return portable;
  cache_key key;
  key.add({capability, cap, size_of(type)}).add_text(Trial::name);
  const list<means> promised = promised_means(capability, cap, type, portable);
  if (may_guess && !dev.findings.find<finding>(key))
    return promised.empty() ? portable : promised[0];
  const auto prove = [&] {
    return make_ref<finding>(first_proven<Trial>(
        promised, portable, [&](const means& with) { return Trial::computed(dev, with); }));
  };
  return dev.findings.get<finding>(std::move(key), prove)->found;
}

}  // namespace weft::detail::opencl::gemm
