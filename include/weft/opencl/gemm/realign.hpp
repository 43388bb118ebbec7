// Tensor cores are fed by 16-byte copies. A large product is faster if a factor that does not allow
// them, as with an odd row length, is first copied to memory that does.
#pragma once

#include <weft/opencl/elementwise.hpp>
#include <weft/opencl/gemm/problem.hpp>

namespace weft::detail::opencl::gemm {

// `shape` is the factor's, and `uses` says how many sums each of its elements enters. If it pays,
// this points `of` at a copy, and returns that.
inline ref<storage> realign(launcher& on, operand& of, ints shape, const factor& read,
                            int chunk_axis, index_t uses) {
  constexpr index_t most_bytes = 128 << 20;
  constexpr index_t least_uses = 256;
  constexpr index_t least_work = index_t{1} << 29;  // which outweighs a launch
  if (read.access.piece > 2) return {};
  for (int axis = 0; axis < rank_of(shape); ++axis) {
    if (of.strides[axis] == 0 && axis != chunk_axis) shape[axis] = 1;
  }
  ints padded = shape;
  // Lines start at a line of the cache, unless that would make most of them padding.
  padded[chunk_axis] = round_up(shape[chunk_axis], shape[chunk_axis] > 256 ? 64 : 8);
  const index_t bytes = product(padded) * size_of(of.type);
  const bool pays = uses >= least_uses && product(shape) >= least_work / uses;
  if (bytes > most_bytes || !on.dev.variants.choose(choice::realign_factor, pays)) return {};

  ints order = all_axes(rank_of(shape));
  std::rotate(order.begin() + chunk_axis, order.begin() + chunk_axis + 1, order.end());
  operand copy{nullptr, of.type, 0, dense_layout(padded, order).strides};
  const auto make = [&] { return copy_to_scratch(on, of, shape, copy, bytes); };
  cache_key key;
  key.add({of.offset, chunk_axis}).add_list(shape).add_list(of.strides);
  ref<storage> memory =
      of.memory->frozen && !on.is_describing() ? on.packed_form(*of.memory, key, make) : make();
  for (int axis = 0; axis < rank_of(shape); ++axis) {
    if (shape[axis] == 1 && axis != chunk_axis) copy.strides[axis] = 0;
  }
  copy.memory = memory.get();
  of = copy;
  return memory;
}

}  // namespace weft::detail::opencl::gemm
