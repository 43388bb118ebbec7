// The usual epilogues of a convolution, applied to a tile of sums while it is still in registers.
//
// They are chains in which each step changes the running value: a bias, a scale, a residual, a
// clamp or a leaky ReLU, in any order and however they are cut into formulas. Each step rounds as
// its formula would, and may be stored as a further result. Any other epilogue is left to the
// evaluator.
#pragma once

#include <cmath>
#include <optional>

#include <weft/cpu/evaluator.hpp>
#include <weft/cpu/gemm/micro_kernel.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

// A tile's rows are pixels along x, and its columns are channels.
template <class W>
class tile_epilogue {
 public:
  // Nothing, unless `work` is such a chain over operands of W that have their channels last.
  static std::optional<tile_epilogue> of(const fused_work& work) {
    if (work.cell > 1 || !has_channel_rows(work.operands[0])) return {};
    tile_epilogue made;
    made.work_ = &work;
    value_source running{origin::heavy, 0};
    for (index_t i = 0; i < work.stages.size(); ++i) {
      if (!made.add_stores(running) || !made.add_steps(work.stages[i], running)) return {};
      running = {origin::stage, static_cast<std::uint8_t>(i)};
    }
    if (work.result != running || !made.add_stores(running)) return {};
    return made;
  }

  // One that has no steps, and is placed already.
  static tile_epilogue storing_to(W* first, index_t pitch) {
    tile_epilogue made;
    made.target_ = {first, pitch};
    return made;
  }

  // Then no output may be finished twice.
  bool reads_destination() const {
    const operand& target = work_->operands[0];
    return std::ranges::any_of(steps(), [&](const step& each) {
      return each.source != nullptr && each.source->memory == target.memory &&
             each.source->offset == target.offset;
    });
  }

  // With row 0 and column 0 at `first`.
  tile_epilogue from(const ints& first) const {
    tile_epilogue placed = *this;
    const auto place = [&](const operand& each) {
      return rows{data_of<W>(*each.memory, each.offset + dot(first, each.strides)),
                  each.strides[-1]};
    };
    placed.target_ = place(work_->operands[0]);
    for (std::size_t i = 0; i < count_; ++i) {
      if (steps_[i].source != nullptr) placed.steps_[i].values = place(*steps_[i].source);
    }
    return placed;
  }

  W* target(index_t row, index_t column) const { return target_.at(row, column); }
  index_t target_pitch() const { return target_.pitch; }

  // Starts to fetch what a tile will read, so that it is there once the sums are.
  WEFT_INLINE void fetch_operands(index_t row, index_t column) const {
    for (const step& each : steps()) {
      if (each.values.pitch == 0) continue;
      WEFT_UNROLL
      for (index_t i = 0; i < tile_rows; ++i) WEFT_PREFETCH(each.values.at(row + i, column));
    }
  }

  template <std::size_t Rows, std::size_t Vectors>
  WEFT_INLINE void finish(vector_tile<W, Rows, Vectors>& sums, index_t row, index_t column) const {
    using vector = batch<W>;
    const auto put = [](vector& x, W* to) WEFT_INLINE_LAMBDA { store(to, x); };
    for (const step& each : steps()) {
      const auto with_scalar = [&](const auto& change) WEFT_INLINE_LAMBDA {
        const vector scalar(each.scalar);
        WEFT_UNROLL
        for (std::size_t i = 0; i < Rows; ++i) {
          WEFT_UNROLL
          for (std::size_t v = 0; v < Vectors; ++v) sums[i][v] = change(sums[i][v], scalar);
        }
      };
      switch (each.what) {
        case action::add:
          visit(sums, each.values, row, column,
                [](vector& x, const W* y) WEFT_INLINE_LAMBDA { x = x + load(y); });
          break;
        case action::multiply:
          visit(sums, each.values, row, column,
                [](vector& x, const W* y) WEFT_INLINE_LAMBDA { x = opaque(x * load(y)); });
          break;
        case action::scale:
          with_scalar([](vector x, vector y) WEFT_INLINE_LAMBDA { return opaque(x * y); });
          break;
        case action::divide:
          with_scalar([](vector x, vector y) WEFT_INLINE_LAMBDA { return quotient(x, y); });
          break;
        case action::at_least:
          with_scalar([](vector x, vector y) WEFT_INLINE_LAMBDA {
            return to_batch<W>(
                WEFT_SELECT(to_builtin(y) > to_builtin(x), to_builtin(y), to_builtin(x)));
          });
          break;
        case action::at_most:
          with_scalar([](vector x, vector y) WEFT_INLINE_LAMBDA {
            return to_batch<W>(
                WEFT_SELECT(to_builtin(y) < to_builtin(x), to_builtin(y), to_builtin(x)));
          });
          break;
        case action::leak:
          with_scalar([](vector x, vector y)
                          WEFT_INLINE_LAMBDA { return xsimd::select(x < vector(W{0}), x * y, x); });
          break;
        case action::store: visit(sums, each.values, row, column, put); break;
      }
    }
    visit(sums, target_, row, column, put);
  }

  // The same for sums that lie in memory. The columns are whole vectors.
  WEFT_NOINLINE void finish(const W* sums, index_t pitch, interval some_rows,
                            interval columns) const {
    constexpr index_t together = 4;
    index_t row = some_rows.first;
    for (; row + together <= some_rows.end(); row += together, sums += together * pitch) {
      finish_strip<together>(sums, pitch, row, columns);
    }
    for (; row < some_rows.end(); ++row, sums += pitch) finish_strip<1>(sums, pitch, row, columns);
  }

 private:
  using origin = value_source::origin;

  enum class action : std::uint8_t { add, multiply, scale, divide, at_least, at_most, leak, store };

  struct rows {
    W* first = nullptr;
    index_t pitch = 0;

    W* at(index_t row, index_t column) const { return first + row * pitch + column; }
  };

  struct step {
    action what;
    W scalar;
    const operand* source;  // for add, multiply and store
    rows values;
  };

  // On a formula's stack: the running value, an operand, or else a scalar.
  struct term {
    bool is_running = false;
    const operand* source = nullptr;
    W scalar = 0;
  };

  tile_epilogue() = default;

  static bool has_channel_rows(const operand& each) {
    return each.type == dtype_of<W> && each.strides[1] == 1;
  }

  std::span<const step> steps() const { return {steps_.data(), count_}; }

  // An operand that is one value throughout counts as a scalar.
  std::optional<term> term_of(value_source input, value_source running) const {
    if (input == running) return term{.is_running = true};
    if (input.from != origin::operand) return {};
    const operand& read = work_->operands[input.index];
    if (has_channel_rows(read)) return term{.source = &read};
    const bool varies = std::ranges::any_of(read.strides, [](index_t each) { return each != 0; });
    if (varies || read.type != dtype_of<W>) return {};
    return term{.scalar = *data_of<W>(*read.memory, read.offset)};
  }

  bool add_stores(value_source running) {
    return std::ranges::all_of(work_->stores, [&](const further_store& each) {
      const operand& target = work_->operands[each.operand];
      return each.values != running ||
             (has_channel_rows(target) && append(action::store, {.source = &target}));
    });
  }

  bool add_steps(const stage& formula, value_source running) {
    std::array<term, 8> stack;
    std::size_t height = 0;
    const value_source* input = formula.inputs.data();
    const scalar_bits* scalar = formula.scalars;
    for (const instruction& each : formula.code->instructions) {
      if (each.type != dtype_of<W> || height == stack.size()) return false;
      if (each.what == instruction::action::apply) {
        height -= each.arity;
        if (!add_step(each.meaning, std::span(stack).subspan(height, each.arity))) return false;
        stack[height++] = {.is_running = true};
      } else if (each.what == instruction::action::scalar) {
        stack[height++] = {.scalar = scalar++->as<W>()};
      } else if (const std::optional<term> leaf = term_of(*input++, running)) {
        stack[height++] = *leaf;
      } else {
        return false;
      }
    }
    return stack[0].is_running;
  }

  bool add_step(opcode meaning, std::span<const term> arguments) {
    if (std::ranges::count(arguments, true, &term::is_running) != 1) return false;
    const bool comes_first = arguments[0].is_running;
    const term& other = comes_first ? arguments.back() : arguments[0];
    switch (meaning) {
      case opcode::add: return other.source != nullptr && append(action::add, other);
      case opcode::multiply:
        return append(other.source != nullptr ? action::multiply : action::scale, other);
      case opcode::divide:
        return comes_first && other.source == nullptr && append(action::divide, other);
      case opcode::relu: return append_limit(action::at_least, {});
      case opcode::maximum: return append_limit(action::at_least, other);
      case opcode::minimum: return append_limit(action::at_most, other);
      case opcode::clamp:
        return comes_first && append_limit(action::at_least, arguments[1]) &&
               append_limit(action::at_most, arguments[2]);
      case opcode::leaky_relu:
        return comes_first && other.source == nullptr && append(action::leak, other);
      default: return false;
    }
  }

  // The steps pass on only the running value's NaN.
  bool append_limit(action what, const term& limit) {
    return limit.source == nullptr && !std::isnan(limit.scalar) && append(what, limit);
  }

  bool append(action what, const term& with) {
    if (count_ == steps_.size()) return false;
    steps_[count_++] = {what, with.scalar, with.source, {}};
    return true;
  }

  // Calls change(vector, its place in `memory`).
  template <std::size_t Rows, std::size_t Vectors, class Change>
  WEFT_INLINE static void visit(vector_tile<W, Rows, Vectors>& tile, rows memory, index_t row,
                                index_t column, const Change& change) {
    W* place = memory.at(row, column);
    WEFT_UNROLL
    for (std::size_t i = 0; i < Rows; ++i, place += memory.pitch) {
      WEFT_UNROLL
      for (std::size_t v = 0; v < Vectors; ++v) change(tile[i][v], place + v * to_size(lanes<W>));
    }
  }

  template <std::size_t Rows>
  WEFT_INLINE void finish_strip(const W* sums, index_t pitch, index_t row, interval columns) const {
    const auto finish_vectors = [&]<std::size_t Vectors>(index_t at) WEFT_INLINE_LAMBDA {
      vector_tile<W, Rows, Vectors> tile;
      WEFT_UNROLL
      for (std::size_t i = 0; i < Rows; ++i) {
        tile[i] = load_row<Vectors>(sums + static_cast<index_t>(i) * pitch + at);
      }
      finish(tile, row, columns.first + at);
    };
    index_t at = 0;
    for (; at + 2 * lanes<W> <= columns.count; at += 2 * lanes<W>) {
      finish_vectors.template operator()<2>(at);
    }
    if (at < columns.count) finish_vectors.template operator()<1>(at);
  }

  const fused_work* work_ = nullptr;
  std::array<step, 8> steps_{};
  std::size_t count_ = 0;
  rows target_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
