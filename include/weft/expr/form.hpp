// A form is the type of an elementwise expression: its tree of operations, with no data. It yields
// both the CPU loop and the instructions from which OpenCL source is written.
//
// Forms know only the four working types, so one loop serves half and float, or all narrow
// integers. A bool is 0 or 1 in whichever working type it was computed.
#pragma once

#include <weft/cpu/formula_loop.hpp>
#include <weft/cpu/mover.hpp>

namespace weft::detail {
inline namespace WEFT_ISA {

template <class W>
struct input_form {
  using type = W;
  static constexpr int inputs = 1, scalars = 0, length = 1;
  static constexpr bool is_cheap = true;

  WEFT_INLINE static auto compute(cpu::leaf_reader& leaves) { return leaves.input<W>(); }
  static constexpr void list_steps(instruction*& next) {
    *next++ = {instruction::action::input, dtype_of<W>, 0, ""};
  }
  static constexpr void list_movers(const cpu::mover**& next) { *next++ = &cpu::mover_of<W>; }
};

template <class W>
struct scalar_form {
  using type = W;
  static constexpr int inputs = 0, scalars = 1, length = 1;
  static constexpr bool is_cheap = true;

  WEFT_INLINE static auto compute(cpu::leaf_reader& leaves) { return leaves.scalar<W>(); }
  static constexpr void list_steps(instruction*& next) {
    *next++ = {instruction::action::scalar, dtype_of<W>, 0, ""};
  }
  static constexpr void list_movers(const cpu::mover**& /*next*/) {}
};

// What the two kinds of inner node share.
template <bool IsCheap, class... Arguments>
struct branch_form {
  static constexpr int inputs = (Arguments::inputs + ...);
  static constexpr int scalars = (Arguments::scalars + ...);
  static constexpr int length = (Arguments::length + ... + 1);
  static constexpr bool is_cheap = (Arguments::is_cheap && ... && IsCheap);

  static constexpr void list_steps(instruction*& next, dtype result, const char* opencl,
                                   opcode meaning = opcode::other) {
    (Arguments::list_steps(next), ...);
    *next++ = {instruction::action::apply, result, sizeof...(Arguments), opencl, meaning};
  }
  static constexpr void list_movers(const cpu::mover**& next) {
    (Arguments::list_movers(next), ...);
  }
};

// One of operations.hpp, on arguments of the working type W.
template <class Operation, class W, class... Arguments>
struct operation_form : branch_form<Operation::is_cheap, Arguments...> {
  using type = W;

  WEFT_INLINE static cpu::lane_group<W> compute(cpu::leaf_reader& leaves) {
    // Braces fix the order of evaluation.
    return on({Arguments::compute(leaves)...}, std::index_sequence_for<Arguments...>{});
  }

  static constexpr void list_steps(instruction*& next) {
    const bool has_own_spelling = !floating<W> && Operation::opencl_for_integers != nullptr;
    operation_form::branch_form::list_steps(
        next, dtype_of<W>, has_own_spelling ? Operation::opencl_for_integers : Operation::opencl,
        Operation::meaning);
  }

 private:
  template <std::size_t... I>
  WEFT_INLINE static cpu::lane_group<W> on(
      const std::array<cpu::lane_group<W>, sizeof...(I)>& arguments,
      std::index_sequence<I...> /*each*/) {
    if constexpr (sizeof(W) == sizeof(float)) {
      return {rounded(Operation::on(arguments[I][0]...))};
    } else {
      return {rounded(Operation::on(arguments[I][0]...)),
              rounded(Operation::on(arguments[I][1]...))};
    }
  }

  // Keeps the compiler from fusing a product into the next operation's sum. It could do that only
  // within a formula, so a value would depend on where its expression was cut.
  WEFT_INLINE static cpu::batch<W> rounded(const cpu::batch<W>& result) {
    return floating<W> ? cpu::opaque(result) : result;
  }
};

// One of conversions.hpp, to the element type T.
template <template <class, class> class Conversion, class T, class Argument>
struct conversion_form : branch_form<true, Argument> {
  using type = working<T>;
  using conversion = Conversion<T, typename Argument::type>;

  WEFT_INLINE static cpu::lane_group<type> compute(cpu::leaf_reader& leaves) {
    return conversion::on(Argument::compute(leaves));
  }

  static constexpr void list_steps(instruction*& next) {
    conversion_form::branch_form::list_steps(next, dtype_of<T>, conversion::opencl);
  }
};

}  // namespace WEFT_ISA
}  // namespace weft::detail
