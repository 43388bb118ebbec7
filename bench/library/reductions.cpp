#include "library/tensors.hpp"

namespace bench {
namespace {

template <class T>
job sum_square_of(const problem& work, const workspace& memory) {
  const auto x = input<T>(work, memory, 0);
  const int axis = work.option("axis");
  return assignment<float>(work, memory,
                           [=] { return weft::sum_square(x, axis, weft::keep_dims); });
}

job prepare_reductions(const problem& work, const workspace& memory) {
  if (work.inputs[0].element == type::f16) return sum_square_of<weft::half>(work, memory);
  if (work.operation == "sum_square") return sum_square_of<float>(work, memory);

  const auto x = input<float>(work, memory, 0);
  const int axis = work.option("axis");
  if (work.operation == "l2_normalize") {
    return assignment<float>(work, memory, [=] { return weft::l2_normalize(x, axis); });
  }
  const auto y = input<float>(work, memory, 1);
  return assignment<float>(work, memory,
                           [=] { return weft::sum_square(x - y, axis, weft::keep_dims); });
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"weft",
           {"sum_square", "squared_error", "l2_normalize"},
           prepare_reductions,
           describe_device}};
}

}  // namespace bench
