// Eigen's arrays, on one thread and with the rows shared among all.
#include <Eigen/Core>

#include "common/harness.hpp"
#include "peers/threads.hpp"

namespace bench {
namespace {

using by_rows = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Eigen::Index;

// `assign` takes a first row and a number of rows.
template <bool Threaded, class Assign>
job by_bands(Index rows, Assign assign) {
  if (!Threaded) return {[=]() mutable { assign(0, rows); }};
  return {[=, bands = thread_count()]() mutable {
#pragma omp parallel for
    for (Index band = 0; band < bands; ++band) {
      const Index first = rows * band / bands;
      assign(first, rows * (band + 1) / bands - first);
    }
  }};
}

template <bool Threaded>
job prepare_eigen(const problem& work, const workspace& memory) {
  const Index side = work.output.shape[0];
  const auto band = [side](float* matrix, Index first, Index rows) {
    return Eigen::Map<by_rows>(matrix + first * side, rows, side);
  };
  float *y = memory.result<float>(), *a = memory.input<float>(0), *b = memory.input<float>(1);
  float* c = memory.input<float>(work.inputs.size() - 1);

  if (work.operation == "activation") {
    return by_bands<Threaded>(side, [=](Index first, Index rows) {
      band(y, first, rows) = band(a, first, rows) * band(b, first, rows).logistic();
    });
  }
  if (work.operation == "broadcast") {
    // Row by row, since Eigen does not vectorise rowwise() with colwise().
    return by_bands<Threaded>(side, [=](Index first, Index rows) {
      for (Index i = first; i < first + rows; ++i) {
        band(y, i, 1) = (band(a, i, 1) * band(b, 0, 1) + c[i]).max(0.0F);
      }
    });
  }
  if (work.operation == "transposed") {
    return by_bands<Threaded>(side, [=](Index first, Index rows) {
      band(y, first, rows) =
          band(a, first, rows) + band(b, 0, side).transpose().middleRows(first, rows);
    });
  }
  if (work.operation == "strided") {
    return by_bands<Threaded>(side, [=](Index first, Index rows) {
      using every_second = Eigen::Stride<Eigen::Dynamic, 2>;
      band(y, first, rows) =
          band(a, first, rows) + Eigen::Map<by_rows, 0, every_second>(
                                     b + 2 * first * side, rows, side, every_second(2 * side, 2));
    });
  }
  return by_bands<Threaded>(side, [=](Index first, Index rows) {
    band(y, first, rows) = band(a, first, rows) * band(b, first, rows) + band(c, first, rows);
  });
}

std::string describe_eigen() {
#ifdef EIGEN_VERSION_STRING
  return "Eigen " EIGEN_VERSION_STRING;
#else
  return "Eigen 3." + std::to_string(EIGEN_MAJOR_VERSION);
#endif
}

}  // namespace

std::vector<implementation> implementations() {
  const std::vector<std::string> operations = {"contiguous", "activation", "broadcast",
                                               "transposed", "strided",    "tiny_contiguous"};
  return {{"eigen", operations, prepare_eigen<false>, describe_eigen},
          {"eigen_threads", operations, prepare_eigen<true>, describe_eigen}};
}

}  // namespace bench
