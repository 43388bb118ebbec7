#include <dnnl.hpp>

#include "common/harness.hpp"

namespace bench {
namespace {

using description = dnnl::memory::desc;
using arguments = std::unordered_map<int, dnnl::memory>;
constexpr auto f32 = dnnl::memory::data_type::f32;

// Primitives that run one after another.
class sequence {
 public:
  const dnnl::engine engine{dnnl::engine::kind::cpu, 0};

  void add(const dnnl::primitive& step, const arguments& operands) {
    steps_.emplace_back(step, operands);
  }

  void add_reorder(const dnnl::memory& from, const dnnl::memory& to) {
    if (from != to) add(dnnl::reorder(from, to), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
  }

  dnnl::memory wrap(const operand& layout, void* memory) const {
    return {description(layout.shape, f32, layout.strides), engine, memory};
  }

  // `memory` itself, or new memory if its layout is not the one wanted.
  dnnl::memory laid_out(const dnnl::memory& memory, const description& wanted) const {
    return memory.get_desc() == wanted ? memory : dnnl::memory(wanted, engine);
  }

  void operator()() {
    for (const auto& [step, operands] : steps_) step.execute(stream_, operands);
    stream_.wait();
  }

 private:
  dnnl::stream stream_{engine};
  std::vector<std::pair<dnnl::primitive, arguments>> steps_;
};

description any_layout(const extents& shape) {
  return {shape, f32, dnnl::memory::format_tag::any};
}

// oneDNN's order is [groups, C_out, C_in, k...].
operand grouped_weights(const problem& work) {
  operand weights = work.inputs[1];
  std::swap(weights.shape[0], weights.shape[1]);
  std::swap(weights.strides[0], weights.strides[1]);
  if (const int groups = work.option("groups"); groups > 1) {
    weights.shape[1] /= groups;
    weights.strides.insert(weights.strides.begin(), weights.shape[1] * weights.strides[1]);
    weights.shape.insert(weights.shape.begin(), groups);
  }
  return weights;
}

// With `MayReorder`, oneDNN works in its favourite layout, and the conversions are timed too.
template <bool MayReorder>
job deconvolution(const problem& work, const workspace& memory) {
  sequence steps;
  const dnnl::memory x = steps.wrap(work.inputs[0], memory.inputs[0]);
  const dnnl::memory y = steps.wrap(work.output, memory.output);
  const dnnl::memory weights = steps.wrap(grouped_weights(work), memory.inputs[1]);
  arguments operands;
  description bias;
  if (work.inputs.size() > 2) {
    operands[DNNL_ARG_BIAS] = steps.wrap(work.inputs[2], memory.inputs[2]);
    bias = operands[DNNL_ARG_BIAS].get_desc();
  }

  const auto each_axis = [&](int value) { return extents(work.output.shape.size() - 2, value); };
  const dnnl::deconvolution_forward::primitive_desc plan(
      steps.engine, dnnl::prop_kind::forward_inference, dnnl::algorithm::deconvolution_direct,
      MayReorder ? any_layout(work.inputs[0].shape) : x.get_desc(),
      any_layout(weights.get_desc().get_dims()), bias,
      MayReorder ? any_layout(work.output.shape) : y.get_desc(), each_axis(work.option("stride")),
      each_axis(work.option("padding")),
      each_axis(work.option("padding") - work.option("output_padding")));
  operands[DNNL_ARG_SRC] = steps.laid_out(x, plan.src_desc());
  operands[DNNL_ARG_DST] = steps.laid_out(y, plan.dst_desc());
  operands[DNNL_ARG_WEIGHTS] = steps.laid_out(weights, plan.weights_desc());

  sequence packing = steps;
  packing.add_reorder(weights, operands[DNNL_ARG_WEIGHTS]);
  packing();

  steps.add_reorder(x, operands[DNNL_ARG_SRC]);
  steps.add(dnnl::deconvolution_forward(plan), operands);
  steps.add_reorder(operands[DNNL_ARG_DST], y);
  return {steps};
}

job prepare_onednn(const problem& work, const workspace& memory) {
  if (work.operation == "deconv") return deconvolution<false>(work, memory);
  sequence steps;
  const dnnl::memory a = steps.wrap(work.inputs[0], memory.inputs[0]);
  const dnnl::memory b = steps.wrap(work.inputs[1], memory.inputs[1]);
  const dnnl::memory c = steps.wrap(work.output, memory.output);
  const dnnl::matmul::primitive_desc plan(steps.engine, a.get_desc(), b.get_desc(), c.get_desc());
  steps.add(dnnl::matmul(plan), {{DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}, {DNNL_ARG_DST, c}});
  return {steps};
}

job sgemm(const problem& work, const workspace& memory) {
  const int m = work.option("m"), n = work.option("n"), k = work.option("k");
  return {[=] {
    dnnl::sgemm('N', 'N', m, n, k, 1, memory.input<float>(0), k, memory.input<float>(1), n, 0,
                memory.result<float>(), n);
  }};
}

std::string describe_onednn() {
  const dnnl::version_t* version = dnnl::version();
  return "oneDNN " + std::to_string(version->major) + "." + std::to_string(version->minor);
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"onednn", {"matmul", "deconv"}, prepare_onednn, describe_onednn},
          {"onednn_sgemm", {"matmul"}, sgemm, describe_onednn},
          {"onednn_reordered", {"deconv"}, deconvolution<true>, describe_onednn}};
}

}  // namespace bench
