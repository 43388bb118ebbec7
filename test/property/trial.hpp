// One case: it makes the inputs, then evaluates an expression somewhere and judges the result.
#pragma once

#include <deque>
#include <functional>
#include <sstream>
#include <string>

#include <property/caps.hpp>
#include <property/placement.hpp>

namespace property {

// The right values, and how far from each the arithmetic may land before the result is stored.
struct estimate {
  array value;
  array error = reference::full(value.shape, 0);
};

struct input {
  element type;
  placement where;
  line memory;  // the whole buffer, poisoned outside the elements
  array data;
  any_tensor buffer;
  any_tensor view;

  template <class T>
  const weft::tensor<T>& as() const {
    return std::get<weft::tensor<T>>(view);
  }
};

struct input_options {
  // By default the trial's: small integers if it is exact, else [-1, 1] or an integer type's range.
  std::function<double()> values = {};
  bool may_broadcast = true;
  bool may_freeze = false;
};

enum class size_class : uint8_t { tiny, small, large };

struct wrong_result : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class trial {
 public:
  trial(dice seeded, const weft::device& on, element main_type, size_class chosen_size,
        caps& limits);

  // The one that suits the size class.
  index sized(index tiny, index small, index large) const;
  // Now and then one extent is 0.
  dims shape(index rank, index longest, index budget, bool may_be_empty = true);
  // For the operations whose work is proportional to their input.
  dims memory_bound_shape(index rank, bool may_be_empty = true);
  // Some axes become 1, and leading ones may go.
  dims broadcastable_to(dims full);

  const input& make_input(element of, const dims& extents, const input_options& options = {});

  // Adds a line to the story that a failure prints.
  template <class... Pieces>
  void note(const Pieces&... pieces) {
    story_ << "  ";
    (story_ << ... << pieces) << '\n';
  }
  std::string story() const { return story_.str(); }

  // Evaluates into new memory, a poisoned buffer, or the memory of an input.
  template <class Expression>
  void check(const Expression& expression, const estimate& expected) {
    using T = typename Expression::value_type;
    const auto assign = [&](any_tensor destination) {
      if constexpr (std::is_same_v<T, half>) {
        if (auto* wide = std::get_if<weft::tensor<float>>(&destination)) {
          wide->assign(expression);
          return;
        }
      }
      std::get<weft::tensor<T>>(destination).assign(expression);
    };
    judge({element_of<T>, [&] { return any_tensor(weft::tensor<T>(expression)); }, assign,
           [&] { return weft::explain(expression).text; }},
          expected);
  }

  // Like check, mostly with elementwise work after it.
  template <class T>
  void check_with_epilogue(const weft::lazy<T>& expression, const estimate& expected);

  void compare(const any_tensor& actual, element stored, const estimate& expected) const;

  dice draw;
  const weft::device dev;
  const element type;
  const size_class size;
  // Extents are multiples of 8, and memory is dense and aligned.
  const bool tidy;
  // Floating inputs are small integers, whose sums and products have no rounding error.
  const bool exact;

 private:
  struct candidate {
    element type;
    std::function<any_tensor()> evaluate;
    std::function<void(any_tensor)> assign_to;
    std::function<std::string()> plan;
  };

  void judge(const candidate& result, const estimate& expected);
  void evaluate_and_compare(const candidate& result, const estimate& expected);
  void assign_and_compare(const candidate& result, const estimate& expected, element stored,
                          const placement& where, const any_tensor& buffer, line memory);
  double default_value(element of);
  line poisoned(element of, index length);

  caps& limits_;
  const bool wants_overlap_;
  bool has_frozen_ = false;
  std::deque<input> inputs_;
  std::ostringstream story_;
};

}  // namespace property
