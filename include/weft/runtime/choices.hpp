// The choices between kernels that are all right for the work in hand. A device makes each by a
// rule on shapes, unless a test has forced it.
#pragma once

#include <array>
#include <atomic>

#include <weft/base/arithmetic.hpp>

namespace weft::detail {

// Each is yes or no, unless it says otherwise.
enum class choice : std::uint8_t {
  // On the CPU
  all_threads,
  bypass_caches,
  unpacked_product,
  product_by_panels,
  winograd,
  few_outputs,
  depthwise_3x3,
  convolution_by_taps,
  reduce_along_lines,
  special_resampler,  // for bytes, Pillow's lines or pooling, where one suits
  permute_taps,
  filter_before_mixing,
  across_small_planes,  // of a pooling
  small_products,
  depthwise_by_lines,
  attention_by_rows,
  overwrite_inputs,  // when a function is planned
  // On both
  split_keys,  // of attention
  depthwise,
  pointwise,
  fused_norm,  // and not its composite, when the expression is built
  wide_offsets,
  // On OpenCL
  staged_transfer,
  tiled_elementwise,
  gemm_tile,  // a position among the tiles, which wraps round
  split_k,    // with a forced tile
  halo,       // likewise
  bulk_copies,
  realign_factor,
  direct_convolution,
  large_blocks,  // of a depthwise layer
  split_lines,
  large_teams,
  hold_line,
  sort_by_merging,
  share_source_rows,
  filter_axes_apart,
  look_back,  // in a scan
  scatter_by_lines,
  local_bins,
  count,
};

class choices {
 public:
  bool choose(choice which, bool preferred) const {
    const index_t answer = forced(which);
    return answer == none ? preferred : answer != 0;
  }

  // `none`, if it is left to the rule.
  index_t forced(choice which) const {
    return answers_[static_cast<std::size_t>(which)].load(std::memory_order_relaxed) - 1;
  }

  void force(choice which, index_t answer) {
    if (answers_[static_cast<std::size_t>(which)].exchange(answer + 1) != answer + 1) ++changes_;
  }

  // What was chosen before this rose may no longer hold.
  index_t changes() const { return changes_.load(std::memory_order_relaxed); }

 private:
  std::array<std::atomic<index_t>, static_cast<std::size_t>(choice::count)> answers_{};  // plus 1
  std::atomic<index_t> changes_{0};
};

}  // namespace weft::detail
