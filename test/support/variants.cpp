#include <support/variants.hpp>

#include <cstdlib>
#include <string>

namespace weft_test {

int usual_variant() {
  const char* const text = std::getenv("WEFT_FORCE_VARIANT");
  return text != nullptr && *text != '\0' ? std::stoi(text) : natural_variant;
}

void force_variant(const weft::device& dev, int variant) {
  using enum weft::detail::choice;
  const auto force = [&](std::initializer_list<weft::detail::choice> all, std::int64_t answer) {
    for (const weft::detail::choice each : all) {
      backend_of(dev).variants.force(each,
                                     variant == natural_variant ? weft::detail::none : answer);
    }
  };
  force({unpacked_product, winograd, reduce_along_lines, permute_taps, depthwise, staged_transfer,
         tiled_elementwise, split_lines, large_teams, share_source_rows},
        variant % 2);
  force({product_by_panels, filter_before_mixing, realign_factor, large_blocks, hold_line,
         sort_by_merging, filter_axes_apart},
        variant / 2 % 2);
  force({bypass_caches, across_small_planes, small_products, depthwise_by_lines}, variant / 3 % 2);
  force({attention_by_rows, overwrite_inputs}, variant / 2 % 2);
  force({split_keys}, variant % 3 == 1 ? 1 : 0);
  force({look_back, scatter_by_lines, local_bins}, variant / 2 % 2);
  force({pointwise, depthwise_3x3}, variant % 4 != 1 ? 1 : 0);
  force({few_outputs}, variant % 3 != 0 ? 1 : 0);
  force({special_resampler}, variant / 4 % 2);
  force({all_threads}, variant / 6 % 2);
  force({fused_norm}, variant != 4 ? 1 : 0);
  force({gemm_tile}, variant);
  force({halo}, variant < 8 ? 1 : 0);
  force({bulk_copies}, variant % 4 != 2 ? 1 : 0);
  force({split_k}, variant % 3 == 1 ? 1 : 0);
  force({convolution_by_taps, direct_convolution}, variant == 10 ? 1 : 0);
  force({wide_offsets}, variant == 11 ? 1 : 0);
  if (variant == 11) force({direct_convolution}, weft::detail::none);
}

}  // namespace weft_test
