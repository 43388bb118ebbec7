#include <cblas.h>

#include "common/harness.hpp"

namespace bench {
namespace {

template <class T, class Gemm, class Gemv>
job product_of(const problem& work, const workspace& memory, Gemm gemm, Gemv gemv) {
  const int m = work.option("m"), n = work.option("n"), k = work.option("k");
  const T *a = memory.input<T>(0), *b = memory.input<T>(1);
  T* c = memory.result<T>();
  if (m == 1) return {[=] { gemv(CblasRowMajor, CblasTrans, k, n, 1, b, n, a, 1, 0, c, 1); }};
  return {
      [=] { gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0, c, n); }};
}

job prepare_openblas(const problem& work, const workspace& memory) {
  if (work.output.element == type::f64)
    return product_of<double>(work, memory, cblas_dgemm, cblas_dgemv);
  return product_of<float>(work, memory, cblas_sgemm, cblas_sgemv);
}

std::string describe_openblas() {
  return openblas_get_config();
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"openblas", {"matmul"}, prepare_openblas, describe_openblas}};
}

}  // namespace bench
