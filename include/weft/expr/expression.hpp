// The typed elementwise expression, and how one is built from its operands.
#pragma once

#include <weft/expr/joint_shape.hpp>
#include <weft/expr/lazy.hpp>

namespace weft::detail {

template <int Inputs, int Scalars>
struct leaf_arrays {
  std::array<node_ref, Inputs> inputs;
  std::array<scalar_bits, Scalars> scalars;
  joint_shape shape;
};

// Collects the leaves of a new expression, and checks its operands against each other.
class leaf_writer {
 public:
  template <int Inputs, int Scalars>
  leaf_writer(const char* operation, leaf_arrays<Inputs, Scalars>& into)
      : operation_(operation),
        first_input_(into.inputs.data()),
        next_input_(first_input_),
        next_scalar_(into.scalars.data()),
        shape_(into.shape) {}

  // A scalar is converted to T. The leaves of a temporary expression are moved.
  template <class T, class X>
  WEFT_INLINE void add(X&& x) {
    if constexpr (scalar_like<X>) {
      *next_scalar_++ = scalar_bits(checked_scalar<T>(operation_, x));
    } else if constexpr (handle<X>) {
      const node_ref& input = checked_node(x, operation_);
      meet(joint_shape(input->shape()), *input->home);
      *next_input_++ = input;
    } else {
      meet(x.held.shape, *x.held.inputs[0]->home);
      for (auto& input : x.held.inputs) {
        if constexpr (std::is_reference_v<X>) {
          *next_input_++ = input;
        } else {
          *next_input_++ = std::move(input);
        }
      }
      for (const scalar_bits& scalar : x.held.scalars) *next_scalar_++ = scalar;
    }
  }

 private:
  WEFT_INLINE void meet(const joint_shape& shape, const backend& home) {
    if (next_input_ == first_input_) {
      shape_ = shape;
      return;
    }
    check_same_device(operation_, *(*first_input_)->home, home);
    shape_.meet(operation_, shape);
  }

  const char* operation_;
  node_ref* first_input_;
  node_ref* next_input_;
  scalar_bits* next_scalar_;
  joint_shape& shape_;
};

inline namespace WEFT_ISA {

// The last parameter lets argument-dependent lookup find weft's operators and functions.
template <class T, class Form, class Erased = lazy<T>>
struct expression : common_calls<expression<T, Form>, T, Erased> {
  using form = Form;

  expression() = default;
  expression(const expression&) = default;
  expression(expression&&) noexcept = default;
  ~expression() = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator)
  void operator=(const expression& other) { operator=<expression>(other); }
  template <class X>
  void operator=(const X& /*x*/) {
    static_assert(sizeof(X) == 0,
                  "an expression cannot be assigned to: declare a weft::tensor, or a weft::lazy to "
                  "keep it unevaluated");
  }
  // NOLINTEND(misc-unconventional-assign-operator)

  leaf_arrays<Form::inputs, Form::scalars> held;
};

// The form of an operand whose values are to be in T's working type.
template <class T, class X>
struct operand_form_finder {
  using type = held_in<working<T>, form_of<X>>;
};
template <class T, scalar_like X>
struct operand_form_finder<T, X> {
  using type = scalar_form<working<T>>;
};
template <class T, class X>
using operand_form = typename operand_form_finder<T, X>::type;

template <class Operation, class T, class... Xs>
using applied_form = operation_form<Operation, working<T>, operand_form<T, Xs>...>;

// An expression of type Result with the leaves of `xs`, whose scalars are of type T.
template <class Result, class Form, class T, class... Xs>
expression<Result, Form> gather(const char* operation, Xs&&... xs) {
  expression<Result, Form> made;
  leaf_writer writer(operation, made.held);
  (writer.add<T>(std::forward<Xs>(xs)), ...);
  if constexpr (std::same_as<Result, double>) {
    check_supported(operation, *made.held.inputs[0]->home, dtype::f64);
  }
  return made;
}

// The values of `x` as the floating type T computes with them: a half is not rounded.
template <floating T, tensor_like X>
auto computed_as(const char* operation, X&& x) {
  return gather<T, assigned_form<T, X>, T>(operation, std::forward<X>(x));
}

template <class X>
auto as_one_leaf(const X& x) {
  if constexpr (scalar_like<X>) {
    return x;
  } else {
    return lazy<value_of<X>>(x);
  }
}

// Applies Operation in the type T, giving values of type Result. With `Wraps`, integer results may
// leave that type's range and are brought back. A tree that grows too large starts anew, with its
// operands as leaves.
template <class Operation, class T, class Result = T, bool Wraps = false, class... Xs>
auto apply(const char* operation, Xs&&... xs) {
  using form = applied_form<Operation, T, Xs...>;
  if constexpr (form::inputs > max_formula_inputs || form::scalars > max_formula_scalars) {
    return detail::apply<Operation, T, Result, Wraps>(operation, as_one_leaf(xs)...);
  } else {
    return gather<Result, std::conditional_t<Wraps, wrapped_to<T, form>, form>, T>(
        operation, std::forward<Xs>(xs)...);
  }
}

// The three usual ways to type an operation.

template <class Operation, class... Xs>
auto apply_promoted(const char* operation, Xs&&... xs) {
  return detail::apply<Operation, promoted<Xs...>>(operation, std::forward<Xs>(xs)...);
}

template <class Operation, class... Xs>
auto apply_wrapping(const char* operation, Xs&&... xs) {
  return detail::apply<Operation, promoted<Xs...>, promoted<Xs...>, true>(operation,
                                                                          std::forward<Xs>(xs)...);
}

template <class Operation, class... Xs>
auto apply_floating(const char* operation, Xs&&... xs) {
  return detail::apply<Operation, made_floating<promoted<Xs...>>>(operation,
                                                                  std::forward<Xs>(xs)...);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
