// Reductions. Long lines are cut into parts, whose results are reduced in turn.
#pragma once

#include <weft/opencl/scaled_sum.hpp>

namespace weft::detail::opencl {

inline constexpr const char* reduce_text =
#include <weft/opencl/kernels/reduce.cl>
    ;
inline constexpr const char* reduce_scaled_text =
#include <weft/opencl/kernels/reduce_scaled.cl>
    ;

// The chunks that an item loads at once.
inline constexpr index_t reduction_batch = 4;

inline void reduce(launcher& on, const fused_work& input, const fused_work& output,
                   const sweep_geometry& lines, reducer combine) {
  const dtype type = result_type(input);
  sweep shares(on, input, lines, 8);
  shares.form_teams_and_parts(reduction_batch, 1);
  const auto reduce_into = [&](const fused_work& results) {
    kernel_call call(on, "reduce");
    shares.prepare(call, reduction_batch)
        .define("REDUCER", static_cast<index_t>(combine))
        .epilogue("store", results, shares.line_lanes(), type)
        .text(fold_text)
        .text(reduce_text);
    shares.launch(call);
  };
  if (shares.parts() == 1) return reduce_into(output);

  ints shape = output.shape;
  insert_at(shape, lines.kept_rank, shares.parts());
  const scratch_lines partials(on, type, shape, lines.along_memory);
  reduce_into(partials.writer);
  reduce(on, partials.reader, output, lines,
         combine == reducer::sum_square ? reducer::sum : combine);
}

// For one with a finisher. `input` is the values themselves, or scaled sums with `classes`.
inline void reduce_scaled(launcher& on, const fused_work& input, const fused_work* classes,
                          const fused_work& output, const sweep_geometry& lines,
                          const reduction& how) {
  const dtype type = result_type(input);
  sweep shares(on, input, lines, 8);
  shares.form_teams_and_parts(reduction_batch, 1);
  const auto reduce_into = [&](const fused_work& results, const fused_work* their_classes) {
    kernel_call call(on, "reduce_scaled");
    shares.prepare(call, reduction_batch)
        .define("FINISHER", static_cast<index_t>(how.finish))
        .define("READS_PARTS", classes != nullptr ? 1 : 0)
        .define("LEAVES_PARTS", their_classes != nullptr ? 1 : 0)
        .scalar("length", type, static_cast<double>(lines.length))
        .scalar("packing", type, sum_scaling(type).packing)
        .epilogue("store", results, shares.line_lanes(), type);
    if (classes != nullptr) call.prologue("load_classes", *classes, shares.element_lanes());
    if (their_classes != nullptr) {
      call.epilogue("store_classes", *their_classes, shares.line_lanes(), dtype::i32);
    }
    shares.launch(with_scaled_sums(call, type, how.combine, how.epsilon).text(reduce_scaled_text));
  };
  if (shares.parts() == 1) return reduce_into(output, nullptr);

  ints shape = output.shape;
  insert_at(shape, lines.kept_rank, shares.parts());
  const scratch_lines totals(on, type, shape, lines.along_memory);
  const scratch_lines their_classes(on, dtype::i32, shape, lines.along_memory);
  reduce_into(totals.writer, &their_classes.writer);
  reduce_scaled(on, totals.reader, &their_classes.reader, output, lines, how);
}

inline void run_reduction(launcher& on, fusion& work) {
  const sweep_geometry lines = arrange_sweep(work);
  const auto& how = work.op->as<reduction>();
  if (how.finish == finisher::none) {
    return reduce(on, work.prologue, work.epilogue, lines, how.combine);
  }
  reduce_scaled(on, work.prologue, nullptr, work.epilogue, lines, how);
}

}  // namespace weft::detail::opencl
