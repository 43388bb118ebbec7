// How a step on the CPU can write its result over one of its inputs. Elementwise work and norms do
// so element for element. A convolution goes band by band, with its result starting a little before
// its input, so that a band overwrites only rows that have had their last reader.
#pragma once

#include <weft/compiler/lower.hpp>
#include <weft/graph/convolution.hpp>
#include <weft/graph/reduction.hpp>

namespace weft::detail::compiler {

// Along a convolution's first spatial axis.
struct band {
  index_t first_input, first_output;
  convolution_axis axis;
};

inline std::size_t first_spatial_axis(const fusion& work) {
  return to_size(spatial_rank + 2 - work.epilogue.rank());
}

// None, unless it is a convolution whose rows follow each other in its input and in its result.
WEFT_COLD inline list<band> bands_of(const fusion& work) {
  if (work.kind() != node_kind::convolution) return {};
  const auto& layer = work.op->as<convolution>();
  const direct_operand& input = work.direct[0];
  const ints& shape = work.epilogue.shape;
  const auto has_rows_apart = [](const operand& of, const ints& extents) {
    return of.strides[2] * extents[2] == product(extents) &&
           packing_of({extents, of.strides}) == packing::dense && std::ranges::min(of.strides) >= 0;
  };
  if (layer.transposed || rank_of(shape) != rank_of(input.shape) || shape[2] < 8 ||
      !has_rows_apart(input, input.shape) || !has_rows_apart(work.destination(), shape)) {
    return {};
  }
  const convolution_axis whole = layer.axes[first_spatial_axis(work)];
  const index_t count = std::clamp<index_t>(whole.output / 32, 8, 32);
  list<band> bands;
  for (index_t i = 0; i < count; ++i) {
    convolution_axis part = whole;
    const index_t first_output = whole.output * i / count;
    const index_t first_tap = first_output * whole.stride - whole.padding;
    part.output = whole.output * (i + 1) / count - first_output;
    part.padding = std::max<index_t>(-first_tap, 0);
    const index_t end = first_tap + (part.output - 1) * whole.stride + whole.reach();
    part.input = std::min(end, whole.input) - (first_tap + part.padding);
    if (part.input <= 0) return {};
    bands.push_back({first_tap + part.padding, first_output, part});
  }
  return bands;
}

// `primitives` gets the one that it refers to.
WEFT_COLD inline fusion on_band(fusion work, const band& rows,
                                list<ref<const primitive>>& primitives) {
  convolution layer = work.op->as<convolution>();
  layer.axes[first_spatial_axis(work)] = rows.axis;
  primitives.push_back(make_primitive(layer, work.op->host_kernel));
  work.op = primitives.back().get();
  work.direct[0].shape[2] = rows.axis.input;
  work.direct[0].offset += rows.first_input * work.direct[0].strides[2];
  work.epilogue.shape[2] = rows.axis.output;
  for (operand& each : work.epilogue.operands) each.offset += rows.first_output * each.strides[2];
  return work;
}

struct overwrite {
  const operand* input;
  const ints* shape;
  index_t lead_bytes;  // by which the result starts before the input; above 0, it goes in bands
};

WEFT_COLD inline index_t lead_bytes_of(const fusion& work, const list<band>& bands) {
  constexpr index_t alignment = 128;
  const operand& input = work.direct[0];
  const operand& result = work.destination();
  index_t lead = 0;
  for (const band& each : bands) {
    const index_t written = (each.first_output + each.axis.output) * result.strides[2];
    const index_t passed = each.first_input * input.strides[2];
    lead = std::max(lead, written * size_of(result.type) - passed * size_of(input.type));
  }
  return round_up(std::max<index_t>(lead, 1), alignment);
}

// Those that cost nothing come first.
WEFT_COLD inline list<overwrite> ways_to_overwrite(const fusion& work) {
  const operand& result = work.destination();
  const ints& shape = work.epilogue.shape;
  const auto is_read_once = [&](const operand& input) {
    index_t uses = 0;
    fusion::visit_operands(
        work, [&](const operand& each, const ints&, bool) { uses += each.slot == input.slot; });
    return uses == 1;
  };
  list<overwrite> ways;
  const auto add_those_in_step = [&](const fused_work& side, index_t first) {
    for (index_t i = first; i < side.operands_read(); ++i) {
      const operand& each = side.operands[i];
      if (side.shape == shape && each.type == result.type && is_read_once(each) &&
          same_steps(shape, each.strides, result.strides)) {
        ways.push_back({&each, &shape, 0});
      }
    }
  };
  const node_kind kind = work.kind();
  const bool is_norm = kind == node_kind::normalization &&
                       work.op->as<normalization>().method >= normalizer::z_score;
  if (is_norm) add_those_in_step(work.prologue, 0);
  if (kind == node_kind::map || !has_prologue(kind)) add_those_in_step(work.epilogue, 1);
  if (const list<band> bands = bands_of(work); !bands.empty() && is_read_once(work.direct[0])) {
    ways.push_back({&work.direct[0], &work.direct[0].shape, lead_bytes_of(work, bands)});
  }
  return ways;
}

}  // namespace weft::detail::compiler
