// Collects what one kernel needs, and launches it. No text is handled unless the program is new.
//
// A kernel's file defines its entry as `KERNEL { ... }`. Helper functions take `PARAMS` and are
// passed `ARGS`, which stand for the buffers and for `p`, the struct of sizes and scalars. Indices
// are `offset_t`, which has 32 bits while every size and offset given here is under 2^30.
// kernels/prelude.cl has the rest. All names must be string literals.
#pragma once

#include <bit>

#include <weft/opencl/launcher.hpp>

namespace weft::detail::opencl {

// The alignment in bytes of the widest accesses that cover `width` elements.
inline index_t access_bytes(dtype type, int width) {
  const index_t bytes = width * size_of(type);
  return std::min<index_t>(bytes & -bytes, 16);
}

// Whether the lanes could be moved as whole words, given a suitable offset.
inline bool has_aligned_strides(const operand& of, const ints& shape, lanes visit) {
  const index_t bytes = access_bytes(of.type, visit.width);
  if (visit.width == 1 || bytes < 4 || of.strides[visit.axis] != 1) return false;
  const index_t misfit = bytes / size_of(of.type) - 1;
  for (int axis = 0; axis < rank_of(shape); ++axis) {
    if (axis != visit.axis && shape[axis] > 1 && (of.strides[axis] & misfit) != 0) return false;
  }
  return true;
}

inline spacing spacing_of(const operand& of, const ints& shape, lanes visit) {
  if (of.strides[visit.axis] == 0) return spacing::broadcast;
  if (of.strides[visit.axis] != 1) return spacing::strided;
  const index_t start = of.memory->byte_offset_in_parent + of.offset * size_of(of.type);
  const bool starts_aligned = (start & (access_bytes(of.type, visit.width) - 1)) == 0;
  return starts_aligned && has_aligned_strides(of, shape, visit) ? spacing::aligned
                                                                 : spacing::consecutive;
}

// A prologue that only loads `from`.
inline fused_work loading(const operand& from, const ints& shape) {
  return {shape, {from}, {}, {value_source::origin::operand, 0}};
}

// An epilogue that only stores to `to`.
inline fused_work storing(const operand& to, const ints& shape) {
  return {shape, {to}, {}, {value_source::origin::heavy, 0}};
}

// The working type of what a prologue gives.
inline dtype result_type(const fused_work& work) {
  const bool is_plain = work.result.from == value_source::origin::operand;
  return is_plain ? working_type(work.operands[work.result.index].type)
                  : work.stages[work.result.index].code->result_type();
}

// The second half of a `divisor`: Granlund and Montgomery's multiplier and its shift, which are
// exact for dividends under 2^31.
inline index_t reciprocal_word(index_t value) {
  const auto by = static_cast<std::uint64_t>(std::min(value, index_t{1} << 30));
  const auto shift = static_cast<std::uint64_t>(std::bit_width(by - 1));
  const std::uint64_t multiplier = (((std::uint64_t{1} << shift) - by) << 32) / by + 1;
  return static_cast<index_t>(multiplier | shift << 32);
}

class kernel_call {
  using kind = ingredient::kind;

 public:
  kernel_call(launcher& on, const char* name) : on_(on) {
    recipe_.name = name;
    recipe_.fused.reserve(2);
    arguments_.buffers.reserve(8);
    arguments_.memories.reserve(8);
    arguments_.numbers.reserve(64);
  }

  // OpenCL C. The pieces follow the generated code, in the order given.
  kernel_call& text(const char* source) { return add({kind::text, source}); }

  // `#define name value`. Each new value builds a new program.
  kernel_call& define(const char* name, index_t value) {
    return add({kind::constant, name, dtype::i32, value});
  }

  // `typedef ... name`, as memory holds the type: half is ushort.
  kernel_call& type(const char* name, dtype is) { return add({kind::type, name, is}); }

  // `offset_t p.name`
  kernel_call& size(const char* name, index_t value) {
    push_size(value);
    return add({kind::size, name});
  }

  // `long p.name[]`, which is not empty.
  kernel_call& sizes(const char* name, std::span<const index_t> values) {
    for (const index_t value : values) push_size(value);
    return add({kind::sizes, name, dtype::i64, std::ssize(values)});
  }

  // `divisor p.name`, for divide() and peel(). The value is positive.
  kernel_call& divisor(const char* name, index_t value) {
    push_divisor(value);
    return add({kind::divisor, name});
  }

  // `p.name`, as float or double.
  kernel_call& scalar(const char* name, dtype is, double value) {
    arguments_.numbers.push_back(bits_as(is, value));
    return add({kind::scalar, name, is});
  }

  // `void name(PARAMS, offset_t flat, offset_t* at)` sets at[first] to at[last - 1] from a
  // row-major index into those axes. It does not wrap the first, so that can be checked for range.
  kernel_call& axes(const char* name, const ints& shape, int first, int last) {
    for (int axis = last - 1; axis > first; --axis) push_divisor(std::max<index_t>(shape[axis], 1));
    reaches(product(shape, first, last));
    return add({kind::axes, name, dtype::i32, first, last});
  }

  // `global const T* name`, of which the kernel stays within the first `elements`.
  kernel_call& reads(const char* name, const storage& memory, dtype of, index_t elements) {
    push_buffer(memory, elements);
    return add({kind::read_buffer, name, of});
  }

  // `global const uchar* name`, which no kernel writes. It may be null.
  kernel_call& reads_constants(const char* name, cl_mem buffer) {
    arguments_.buffers.push_back(buffer);
    arguments_.memories.push_back(nullptr);
    return add({kind::read_buffer, name, dtype::u8});
  }

  // `global T* name`
  kernel_call& writes(const char* name, const storage& memory, dtype of, index_t elements) {
    push_buffer(memory, elements);
    return add({kind::written_buffer, name, of});
  }

  // `global int* name`, for a buffer that is no tensor's. It may be null.
  kernel_call& writes_table(const char* name, cl_mem buffer) {
    arguments_.buffers.push_back(buffer);
    arguments_.memories.push_back(nullptr);
    return add({kind::written_buffer, name, dtype::i32});
  }

  // `offset_t checked_index(PARAMS, long index)`, for the text that is given after this.
  kernel_call& checks_indices(index_bounds bounds) {
    arguments_.has_index_errors = true;
    return writes_table("index_error", on_.index_errors())
        .size("indexer", static_cast<index_t>(bounds.operation))
        .size("least_index", bounds.least())
        .size("index_extent", bounds.extent)
        .text(index_errors_text);
  }

  // `void name(PARAMS, const offset_t* at, offset_t count, name_t* values)` computes the lanes
  // that start at the coordinates `at`, of which there are `name_rank`. Only the first `count`
  // lanes touch memory, and the rest are unspecified. A constant count leaves no branch behind.
  kernel_call& prologue(const char* name, const fused_work& work, lanes visit) {
    return add_fused({kind::prologue, name, result_type(work)}, work, visit);
  }

  // The same, but takes the heavy operation's values, of working_type(heavy), and stores results.
  kernel_call& epilogue(const char* name, const fused_work& work, lanes visit, dtype heavy) {
    return add_fused({kind::epilogue, name, working_type(heavy)}, work, visit);
  }

  // Declares a further index that offset_t has to hold.
  kernel_call& reaches(index_t index) {
    farthest_ = std::max(farthest_, magnitude(index));
    return *this;
  }

  kernel_call& edited_by(binary_editor edit) {
    recipe_.edit = edit;
    return *this;
  }

  // Uses up the call. Grids have one dimension, the only one that may pass 65,535 groups on every
  // device.
  void launch(index_t groups, index_t group_size) {
    arguments_.numbers.emplace_back();  // the struct's closing field
    reaches(groups * group_size);
    recipe_.ingredients.assign(ingredients_.data(), ingredients_.data() + ingredient_count_);
    recipe_.group_size = group_size;
    recipe_.has_wide_offsets =
        farthest_ >= narrow_limit || on_.dev.variants.choose(choice::wide_offsets, false);
    recipe_.has_aliases = on_.is_in_place;
    recipe_.has_spilled =
        8 * (arguments_.buffers.size() + arguments_.numbers.size()) > on_.dev.limits.argument_bytes;
    recipe_.may_use_ptx = on_.dev.may_use_ptx();
    recipe_.has_fma = on_.dev.limits.has_fma;
    recipe_.has_sub_groups = on_.dev.limits.has_sub_groups;
    if (groups == 0) return;
    on_.launch(recipe_, std::move(arguments_), groups);
  }

 private:
  // Leaves room for a tile to overshoot, and for the sum of two offsets.
  static constexpr index_t narrow_limit = index_t{1} << 30;

  kernel_call& add(ingredient next) {
    ingredients_.at(ingredient_count_++) = next;
    return *this;
  }

  // A kernel with 32-bit offsets reads the low half.
  void push_size(index_t value) {
    arguments_.numbers.emplace_back(value);
    reaches(value);
  }

  void push_divisor(index_t value) {
    push_size(value);
    arguments_.numbers.emplace_back(reciprocal_word(value));
  }

  void push_buffer(const storage& memory, index_t elements) {
    arguments_.buffers.push_back(static_cast<cl_mem>(memory.buffer()));
    arguments_.memories.push_back(&memory);
    reaches(elements);
  }

  operand_recipe push_operand(const operand& each, const ints& shape, lanes visit) {
    operand_recipe made{each.type, spacing_of(each, shape, visit), 0};
    push_buffer(*each.memory, range_of(shape, each.strides, each.offset).last);
    push_size(each.offset);
    for (int axis = 0; axis < rank_of(shape); ++axis) {
      const index_t stride = each.strides[axis];
      if (stride == 0 || (axis == visit.axis && stride == 1)) continue;
      made.strided_axes |= static_cast<std::uint16_t>(1U << axis);
      push_size(stride);
    }
    return made;
  }

  kernel_call& add_fused(ingredient function, const fused_work& work, lanes visit) {
    function.value = recipe_.fused.size();
    recipe_.fused.push_back({work.rank(), visit, work.result, {}, {}, work.stores});
    fused_recipe& made = recipe_.fused.back();
    made.operands.reserve(work.operands.capacity());
    for (const operand& each : work.operands) {
      made.operands.push_back(push_operand(each, work.shape, visit));
    }
    for (const stage& each : work.stages) {
      made.stages.push_back({each.code, each.inputs});
      for (index_t i = 0; i < each.code->scalars; ++i) {
        arguments_.scalars.push_back({arguments_.numbers.size(), each.first_scalar + i});
        arguments_.numbers.push_back(each.scalars[i]);
      }
    }
    reaches(product(work.shape));
    return add(function);
  }

  launcher& on_;
  recipe recipe_;
  // Collected here first: pushing each onto a list took an eighth of a call's time.
  std::array<ingredient, 128> ingredients_;
  std::size_t ingredient_count_ = 0;
  traced_arguments arguments_;
  index_t farthest_ = 0;
};

}  // namespace weft::detail::opencl
