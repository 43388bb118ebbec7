// Reductions. Long lines are cut into parts, whose results are reduced in turn.
#pragma once

#include <weft/opencl/sweep.hpp>

namespace weft::detail::opencl {

inline constexpr const char* reduce_text =
#include <weft/opencl/kernels/reduce.cl>
    ;

inline void reduce(launcher& on, const fused_work& input, const fused_work& output,
                   const sweep_geometry& lines, reducer combine) {
  const dtype type = result_type(input);
  sweep shares(on, input, lines, 8);
  constexpr index_t batch = 4;
  shares.form_teams_and_parts(batch, 1);
  const auto reduce_into = [&](const fused_work& results) {
    kernel_call call(on, "reduce");
    shares.prepare(call, batch)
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

inline void run_reduction(launcher& on, pass& work) {
  const sweep_geometry lines = arrange_sweep(work);
  reduce(on, work.prologue, work.epilogue, lines,
         static_cast<const reduction_node&>(*work.heavy).combine);
}

}  // namespace weft::detail::opencl
