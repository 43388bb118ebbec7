// cumsum: arranges the work for kernels/scan.cl.
//
// A team scans a line one tile at a time. If lines are too few to fill the device, each tile is a
// part with a team of its own, which needs the sum of the parts before it. On NVIDIA's devices it
// looks back at their totals as they appear. Elsewhere the input is read twice.
#pragma once

#include <weft/opencl/scratch.hpp>
#include <weft/opencl/sweep.hpp>

namespace weft::detail::opencl {

inline constexpr const char* team_scan_text =
#include <weft/opencl/kernels/team_scan.cl>
    ;
inline constexpr const char* look_back_text =
#include <weft/opencl/kernels/look_back.cl>
    ;
inline constexpr const char* scan_text =
#include <weft/opencl/kernels/scan.cl>
    ;

class scanner {
 public:
  // The lines lie along the last axis.
  scanner(launcher& on, const fused_work& input, bool along_memory)
      : on_(on),
        input_(input),
        type_(result_type(input)),
        is_across_(!along_memory),
        visit_{input.rank() - (is_across_ ? 2 : 1), static_cast<int>(16 / size_of(type_))},
        grid_(input.shape),
        group_(on.group_size(is_across_ ? 256 : 128)) {
    // A line's last chunk may be short.
    if (wants_any_extents(input) || (is_across_ && grid_[visit_.axis] % visit_.width != 0) ||
        !has_aligned_strides(main_operand(input), grid_, visit_)) {
      visit_.width = 1;
    }
    grid_[visit_.axis] = ceil_div(grid_[visit_.axis], visit_.width);
    teams_ = product(grid_, 0, input.rank() - 1);
    form_teams();
  }

  void scan_into(const fused_work& output) const {
    kernel_call call(on_, "scan");
    call.epilogue("store", output, visit_, type_);
    if (parts_ == 1) return launch(call, stage::whole_lines);
    if (on_.dev.variants.choose(choice::look_back, on_.dev.limits.nvidia_capability > 0)) {
      const index_t words = 1 + posted_totals() * (size_of(type_) / 4 + 1);
      const ref<storage> board = zeroed_scratch(on_, words);
      return launch(call.writes("board", *board, dtype::i32, words), stage::look_back);
    }
    ints shape = input_.shape;
    shape[-1] = parts_;
    const lanes by_line{input_.rank() - 2, lines_per_team()};
    const scratch_lines totals(on_, type_, shape, !is_across_);
    const scratch_lines bases(on_, type_, shape, !is_across_);
    kernel_call first(on_, "scan_totals");
    launch(first.epilogue("store", totals.writer, by_line, type_), stage::leave_totals);
    scanner(on_, totals.reader, !is_across_).scan_into(bases.writer);
    launch(call.prologue("load_bases", bases.reader, by_line), stage::add_bases);
  }

 private:
  // As in scan.cl.
  enum class stage : std::uint8_t { whole_lines, look_back, leave_totals, add_bases };

  int lines_per_team() const { return is_across_ ? visit_.width : 1; }
  index_t groups_per_part() const { return ceil_div(teams_, group_ / team_); }

  void form_teams() {
    const index_t chunks = grid_[-1];
    // Large tiles keep memory busy while others wait at barriers or look back.
    batch_ = chunks > (is_across_ ? 256 : 1024) ? 16 : chunks > (is_across_ ? 4 : 32) ? 8 : 2;
    // A CPU gains nothing from that, and takes seconds to compile it.
    if (!on_.dev.limits.is_gpu || wants_any_extents(input_)) batch_ = 4;
    // Neighbouring items have to use whole cache lines: across lines those are in several teams.
    const index_t side_by_side =
        is_across_ ? std::min(power_of_two_from(teams_), 128 / (visit_.width * size_of(type_))) : 1;
    team_ = std::min(power_of_two_from(ceil_div(chunks, batch_)), ceil_div(group_, side_by_side));
    const bool splits = on_.dev.variants.choose(
        choice::split_lines, groups_per_part() < 4 * on_.dev.limits.compute_units);
    // Tests get several parts from short lines.
    if (on_.dev.variants.choose(choice::split_lines, false)) team_ = std::min<index_t>(team_, 4);
    parts_ = splits && team_ > 1 ? ceil_div(chunks, team_ * batch_) : 1;
  }

  index_t posted_totals() const {
    index_t count = 0;
    for (index_t level = parts_; level > 1; level = ceil_div(level, team_)) count += level;
    return count * teams_ * lines_per_team();
  }

  void launch(kernel_call& call, stage which) const {
    call.define("STAGE", static_cast<index_t>(which))
        .define("LANES", visit_.width)
        .define("BATCH", batch_)
        .define("IS_ACROSS", is_across_ ? 1 : 0)
        .define("IS_RAGGED", input_.shape[visit_.axis] % visit_.width != 0 ? 1 : 0)
        .define("IS_FLOATING", is_floating(type_) ? 1 : 0)
        .divisor("team", team_)
        .size("teams", teams_)
        .size("teams_per_group", group_ / team_)
        .size("chunks", grid_[-1])
        .size("length", input_.shape[-1])
        .size("parts", parts_)
        .divisor("neighbours", is_across_ ? group_ / team_ : team_)
        .divisor("groups_per_part", groups_per_part())
        .axes("locate_team", grid_, 0, input_.rank() - 1)
        .prologue("load", input_, visit_)
        .text(team_scan_text);
    if (which == stage::look_back) call.text(look_back_text);
    call.text(scan_text).launch(groups_per_part() * parts_, group_);
  }

  launcher& on_;
  const fused_work& input_;
  dtype type_;
  bool is_across_;
  lanes visit_;
  ints grid_;  // the input's shape, counted in chunks
  index_t group_;
  index_t teams_ = 0;
  index_t team_ = 1;
  index_t batch_ = 1;
  index_t parts_ = 1;
};

inline void run_scan(launcher& on, fusion& work) {
  const sweep_geometry lines = arrange_sweep(work);
  scanner(on, work.prologue, lines.along_memory).scan_into(work.epilogue);
}

}  // namespace weft::detail::opencl
