// The way past the planner, for one formula over tensors that are too small for threads and that
// can be seen as matrices.
#pragma once

#include <weft/cpu/backend.hpp>
#include <weft/cpu/piece.hpp>

namespace weft::detail::cpu {

class short_cut {
 public:
  // Returns whether it applied.
  [[gnu::noinline]] static bool try_to_run(const node& destination, const formula& code,
                                           std::span<const node_ref> inputs,
                                           const scalar_bits* scalars) {
    if (!destination.home->about.is_host || destination.packed != packing::dense) return false;
    const index_t count = destination.where.size();
    if (count == 0 || count > (code.is_cheap ? 32768 : 8192)) return false;
    bool all_lie_alike = true;
    for (const node_ref& input : inputs) {
      if (input->kind != node_kind::stored) return false;
      all_lie_alike &= input->shape() == destination.shape() &&
                       input->where.strides == destination.where.strides;
    }
    if (all_lie_alike && try_whole_vectors(destination, count, *code.cpu, inputs, scalars)) {
      return true;
    }
    short_cut view(count);
    if (!all_lie_alike && !view.find_two_axes(destination.where)) return false;
    return view.run(destination, *code.cpu, inputs, scalars);
  }

 private:
  static constexpr index_t stack_bytes = 32768;
  // Axes count from the end, as they do in broadcasting.
  static constexpr int no_axis = 0;

  explicit short_cut(index_t count) : columns_(count) {}

  static std::byte* start_of(const node& stored) {
    return data_of<std::byte>(*stored.memory, stored.where.offset * size_of(stored.type));
  }

  // The commonest case needs nothing but the loop.
  static bool try_whole_vectors(const node& destination, index_t count,
                                const compiled_formula& code, std::span<const node_ref> inputs,
                                const scalar_bits* scalars) {
    if ((count & (code.lanes - 1)) != 0 || destination.type != code.result_mover->working) {
      return false;
    }
    const index_t size = size_of(destination.type);
    std::byte* const target = start_of(destination);
    std::array<stream, max_formula_inputs> streams;
    stream* next = streams.data();
    for (const node_ref& input : inputs) {
      const std::byte* const source = start_of(*input);
      const bool meets = std::less<>{}(source, target + count * size) &&
                         std::less<>{}(target, source + count * size);
      if (input->type != destination.type || (meets && source != target)) return false;
      *next++ = {source, 0, size};
    }
    code.loop(streams.data(), scalars, {target, 0, false}, 1,
              count >> std::countr_zero(to_size(code.lanes)));
    return true;
  }

  bool find_two_axes(const layout& where) {
    for (int axis = -where.rank(); axis < 0; ++axis) {
      const index_t extent = where.shape.end()[axis];
      if (extent == 1) continue;
      const bool is_fastest = where.strides.end()[axis] == 1;
      if (!is_fastest && row_axis_ != no_axis) return false;
      (is_fastest ? column_axis_ : row_axis_) = axis;
      (is_fastest ? columns_ : rows_) = extent;
    }
    return true;
  }

  WEFT_INLINE plane plane_of(const node& stored) const {
    const layout& where = stored.where;
    const auto stride_along = [&](int axis) {
      return axis == no_axis || -axis > where.rank() || where.shape.end()[axis] == 1
                 ? 0
                 : where.strides.end()[axis];
    };
    return {start_of(stored), stride_along(row_axis_),
            column_axis_ == no_axis ? 1 : stride_along(column_axis_), stored.type};
  }

  // For an input that is read where it lies. The others are copied before anything is written.
  WEFT_INLINE bool could_be_overwritten(const plane& input, const plane& target) const {
    if (input.data == target.data && input.type == target.type &&
        input.row_stride == target.row_stride) {
      return false;
    }
    const std::byte* const first = input.from(input.row_stride < 0 ? rows_ - 1 : 0, 0).data;
    const std::byte* const last = input.from(input.row_stride < 0 ? 0 : rows_ - 1, columns_).data;
    return std::less<>{}(first, target.from(rows_ - 1, columns_).data) &&
           std::less<>{}(target.data, last);
  }

  [[gnu::noinline]] bool run(const node& destination, const compiled_formula& code,
                             std::span<const node_ref> inputs, const scalar_bits* scalars) const {
    alignas(64) std::array<std::byte, stack_bytes> buffers;
    index_t used = 0;
    const piece whole(rows_, columns_, code.lanes);
    const auto take_buffer = [&](const mover& holds, index_t count) {
      const index_t start =
          std::exchange(used, used + ((count * size_of(holds.working) + 63) & -64));
      return used <= stack_bytes ? buffers.data() + start : nullptr;
    };

    const plane target = plane_of(destination);
    std::byte* const result_buffer = take_buffer(
        *code.result_mover,
        whole.lies_ready(target) ? std::min(rows_ * code.lanes, whole.room()) : whole.room());
    if (result_buffer == nullptr) return false;
    std::array<stream, max_formula_inputs> streams;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const plane input = plane_of(*inputs[i]);
      const mover& widen = *code.input_movers[i];
      const bool lies_ready = whole.lies_ready(input);
      std::byte* const buffer = lies_ready ? nullptr : take_buffer(widen, whole.room());
      if (lies_ready ? could_be_overwritten(input, target) : buffer == nullptr) return false;
      whole.open(input, widen, buffer, streams[i]);
    }
    whole.compute_into(target, false, {code, {streams.data(), inputs.size()}, scalars},
                       *code.result_mover, result_buffer);

    return true;
  }

  int row_axis_ = no_axis;
  int column_axis_ = no_axis;
  index_t rows_ = 1;
  index_t columns_;
};

}  // namespace weft::detail::cpu
