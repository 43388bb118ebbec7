// Follows a program with placeholders for its varying tensors, until a segment has to end. All that
// is known by then, the work on shapes above all, is done on the way.
#pragma once

#include <weft/onnx/known_results.hpp>
#include <weft/onnx/segment.hpp>

namespace weft::detail::onnx {

// Says which node it was, and keeps the error's type.
template <class Work>
void naming_errors(const step& at, const Work& work) {
  const auto prefixed = [&](const error& cause) {
    const std::string_view op = at.op->name;
    return join({op.substr(op.find(':') + 1), " ", at.name, ": ", cause.what()});
  };
  try {
    work();
  } catch (const shape_error& cause) {
    throw shape_error(prefixed(cause));
  } catch (const device_error& cause) {
    throw device_error(prefixed(cause));
  } catch (const out_of_memory& cause) {
    throw out_of_memory(prefixed(cause));
  } catch (const error& cause) {
    throw error(prefixed(cause));
  }
}

class tracer {
 public:
  tracer(const program& code, const flow& paths, backend& device)
      : code_(code), paths_(paths), device_(device), slots_(code.constants.size()) {}

  void hold(const holdings& values) {
    for (const auto& [at, held] : values) slots_[to_size(at)] = held;
  }

  ref<segment> trace(index_t start, const std::set<const storage*>& constants) {
    ref<segment> made = make_ref<segment>();
    follow(start, *made);
    segment_results results(device_);
    if (made->reason == segment::ending::outputs) {
      for (const slot each : code_.outputs) results.add_output(at(each));
    } else {
      keep_what_is_needed(*made, results);
    }
    results.plan_into(*made, constants, code_.has_free_lengths());
    return made;
  }

 private:
  // Bounds the memory that a long loop's graph takes.
  static constexpr index_t most_steps = 1 << 15;

  const value& at(slot held) const {
    return slots_[to_size(held)] ? slots_[to_size(held)] : code_.constant(held);
  }

  std::vector<value> inputs_of(const step& next) const {
    std::vector<value> inputs(next.inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (next.inputs[i] != none) inputs[i] = at(next.inputs[i]);
    }
    return inputs;
  }

  void follow(index_t start, segment& made) {
    index_t count = 0;
    for (made.end = start; made.end < std::ssize(code_.steps); ++count) {
      const step& next = code_.steps[to_size(made.end)];
      const call given = call_for(next, inputs_of(next), device_);
      const auto varies = [](const value& each) { return each && each.varies(); };
      if (next.when() == role::random ||
          (next.when() == role::at_once && std::ranges::any_of(given.inputs, varies))) {
        made.reason = segment::ending::at_once;
      } else if (next.when() == role::label && count > most_steps) {
        made.reason = segment::ending::pause;
      } else {
        naming_errors(next, [&] { take(next, given, made); });
      }
      if (made.reason != segment::ending::outputs) return;
    }
  }

  void take(const step& next, const call& given, segment& made) {
    try {
      if (next.when() == role::branch && (!given.has(0) || given.known(0).integer() == 0)) {
        made.end = paths_.target_of(next);
        return;
      }
      if (next.when() == role::move) {
        // A loop's counter is computed now, or each test of it would count from the start.
        for (std::size_t i = 0; i < next.outputs.size(); ++i) {
          slots_[to_size(next.outputs[i])] =
              given[i].varies() || given[i].is_sequence() ? given[i] : given[i].settle();
        }
      } else if (next.is_control()) {
        known_ = {};  // or a loop's rounds would pile up
      } else {
        known_.run(next, given,
                   [&](slot output, const value& result) { slots_[to_size(output)] = result; });
      }
      ++made.end;
    } catch (const needs_input& need) {
      given[need.position].node();
      made.reason = segment::ending::reading;
      made.wanted = next.inputs[need.position];
    }
  }

  void keep_what_is_needed(segment& made, segment_results& results) const {
    for (slot each = 0; each < std::ssize(slots_); ++each) {
      if (!slots_[to_size(each)] || !paths_.is_needed(each, made.end)) continue;
      results.add_held(made.held.emplace_back(each, slots_[to_size(each)]).second);
    }
    for (auto& [each, held] : made.held) {
      held = results.as_held(held);
      const index_t count = held.is_sequence() ? std::ssize(held.items()) + 1 : 1;
      made.own_bytes += count * 2 * bytes_of<node>;
      if (!held.is_sequence() && held.known() == knowledge::by_shapes) {
        made.own_bytes +=
            std::min(held.node()->memory->bytes(), held.size() * size_of(held.type()));
      }
    }
  }

  const program& code_;
  const flow& paths_;
  backend& device_;
  std::vector<value> slots_;
  known_results known_;
};

}  // namespace weft::detail::onnx
