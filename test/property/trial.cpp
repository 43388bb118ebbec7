// Inputs, destinations and the verdict.
#include <property/trial.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

#include <support/compare.hpp>

namespace property {
namespace {

// Storing a half rounds once more.
array error_when_stored(element type, const estimate& expected) {
  if (type != element::f16) return expected.error;
  return zip(expected.value, expected.error, [](double value, double error) {
    return error + std::max(0x1p-11 * (std::abs(value) + error), 0x1p-25);
  });
}

void require(const weft_test::verdict& outcome) {
  if (!outcome) throw wrong_result(outcome.complaint);
}

// Drops the generated source that follows each pass's two lines.
std::string kernels_in(const std::string& plan) {
  std::istringstream lines(plan);
  std::string kernels;
  for (std::string text, next; std::getline(lines, text);) {
    if (text.starts_with("pass ") && std::getline(lines, next)) {
      kernels.append("\n    ").append(text).append(": ").append(next);
    }
  }
  return kernels;
}

}  // namespace

trial::trial(dice seeded, const weft::device& on, element main_type, size_class chosen_size,
             caps& limits)
    : draw(seeded),
      dev(on),
      type(main_type),
      size(chosen_size),
      tidy(draw.one_in(3)),
      exact(draw.one_in(3)),
      limits_(limits),
      wants_overlap_(draw.one_in(5)) {}

index trial::sized(index tiny, index small, index large) const {
  return size == size_class::tiny ? tiny : size == size_class::small ? small : large;
}

dims trial::shape(index rank, index longest, index budget, bool may_be_empty) {
  dims extents = draw.extents(rank, longest, budget, tidy);
  if (may_be_empty && rank > 0 && draw.one_in(30)) extents[draw.between(0, rank - 1)] = 0;
  return extents;
}

dims trial::memory_bound_shape(index rank, bool may_be_empty) {
  const index budget = sized(600, 12'000, 400'000);
  return shape(rank, rank > 2 ? std::min<index>(budget, 1100) : budget, budget, may_be_empty);
}

dims trial::broadcastable_to(dims full) {
  for (index& extent : full) {
    if (draw.one_in(2)) extent = 1;
  }
  if (draw.one_in(2)) full.erase(full.begin(), full.begin() + draw.between(0, full.length()));
  return full;
}

double trial::default_value(element of) {
  if (of == element::boolean) return static_cast<double>(draw.between(0, 1));
  if (!is_floating(of)) return static_cast<double>(draw.between(-40'000, 40'000));
  return exact ? static_cast<double>(draw.between(-3, 3)) : draw.real(-1, 1);
}

line trial::poisoned(element of, index length) {
  limits_.allow_buffer(length);
  return reference::filled(length, is_floating(of) ? NAN : stored_as(of, 0x55));
}

const input& trial::make_input(element of, const dims& extents, const input_options& options) {
  const placement where(draw, extents, tidy, options.may_broadcast);
  // The spare room is for a destination that overlaps it.
  line memory = poisoned(of, where.buffer_size() * (wants_overlap_ ? 4 : 1));
  for (const index offset : reference::offsets(extents, where.strides(), where.offset())) {
    memory[offset] = stored_as(of, options.values ? options.values() : default_value(of));
  }
  const any_tensor buffer = upload(of, memory, dev);
  any_tensor view = where.view_of(buffer);
  const bool frozen = options.may_freeze && draw.one_in(2);
  if (frozen) {
    with_floating(of, [&]<class T>() { view = weft::freeze(std::get<weft::tensor<T>>(view)); });
    has_frozen_ = true;
  }
  note("input ", inputs_.size(), ": ", frozen ? "frozen " : "", name_of(of), " ",
       weft::ints(extents), ", strides ", weft::ints(where.strides()), ", offset ", where.offset());
  array data = reference::gather(memory, extents, where.strides(), where.offset());
  inputs_.push_back({of, where, std::move(memory), std::move(data), buffer, view});
  return inputs_.back();
}

void trial::compare(const any_tensor& actual, element stored, const estimate& expected) const {
  const array got = download(actual);
  if (got.shape != expected.value.shape) throw wrong_result("the result has the wrong shape");
  require(weft_test::within(got.values, expected.value.values,
                            error_when_stored(stored, expected).values));
}

void trial::assign_and_compare(const candidate& result, const estimate& expected, element stored,
                               const placement& where, const any_tensor& buffer, line memory) {
  note("destination: ", name_of(stored), " ", weft::ints(where.shape()), ", strides ",
       weft::ints(where.strides()), ", offset ", where.offset(),
       " (elements are numbered in its buffer)");
  result.assign_to(where.view_of(buffer));
  const array error = error_when_stored(stored, expected);
  line bounds = reference::filled(memory.length(), 0.0);
  const dims places = reference::offsets(where.shape(), where.strides(), where.offset());
  for (index i = 0; i < places.length(); ++i) {
    memory[places[i]] = expected.value.values[i];
    bounds[places[i]] = error.values[i];
  }
  require(weft_test::within(download(buffer).values, memory, bounds));
}

void trial::evaluate_and_compare(const candidate& result, const estimate& expected) {
  // The second evaluation finds the packed forms that the first one left.
  if (has_frozen_) compare(result.evaluate(), result.type, expected);

  const placement where(draw, expected.value.shape, tidy, false);
  const auto last = static_cast<index>(inputs_.size()) - 1;
  const index chosen = draw.one_in(2) ? last : draw.between(0, last);
  const input& shared = inputs_[static_cast<std::size_t>(chosen)];
  if (wants_overlap_ && shared.type == result.type) {
    const bool in_place =
        shared.where.shape() == where.shape() && !shared.where.is_broadcast() && !draw.one_in(3);
    if (in_place || where.buffer_size() <= shared.memory.length()) {
      note("the destination is in the buffer of input ", chosen);
      return assign_and_compare(result, expected, result.type, in_place ? shared.where : where,
                                shared.buffer, shared.memory);
    }
  }
  if (draw.one_in(3)) return compare(result.evaluate(), result.type, expected);
  const element stored = result.type == element::f16 && draw.one_in(3) ? element::f32 : result.type;
  const line memory = poisoned(stored, where.buffer_size());
  assign_and_compare(result, expected, stored, where, upload(stored, memory, dev), memory);
}

void trial::judge(const candidate& result, const estimate& expected) {
  try {
    evaluate_and_compare(result, expected);
  } catch (const wrong_result&) {
    note("plan, if evaluated into new memory:", kernels_in(result.plan()));
    throw;
  }
}

}  // namespace property
