#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <memory>
#include <stdexcept>

#include "common/harness.hpp"

namespace bench {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

// In its default mode, cuBLAS uses tensor cores for half and no TF32 for float.
cublasHandle_t handle() {
  static cublasHandle_t made = nullptr;
  if (made == nullptr) check(cublasCreate(&made));
  return made;
}

std::shared_ptr<void> on_gpu(const operand& layout, const void* from) {
  const auto bytes = static_cast<std::size_t>(layout.bytes());
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  std::shared_ptr<void> owner(memory, cudaFree);
  check(cudaMemcpy(memory, from, bytes, cudaMemcpyHostToDevice));
  return owner;
}

job prepare_cublas(const problem& work, const workspace& memory) {
  const int m = work.option("m"), n = work.option("n"), k = work.option("k");
  const auto a = on_gpu(work.inputs[0], memory.inputs[0]);
  const auto b = on_gpu(work.inputs[1], memory.inputs[1]);
  const auto c = on_gpu(work.output, memory.output);
  const cudaDataType element = work.output.element == type::f16 ? CUDA_R_16F : CUDA_R_32F;
  const auto bytes = static_cast<std::size_t>(work.output.bytes());
  // cuBLAS is column-major, so it is asked for the transposed product.
  const auto run = [=, one = 1.0F, zero = 0.0F] {
    check(cublasGemmEx(handle(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b.get(), element, n,
                       a.get(), element, k, &zero, c.get(), element, n, CUBLAS_COMPUTE_32F,
                       CUBLAS_GEMM_DEFAULT));
  };
  return {
      .run = run,
      .wait = [] { check(cudaStreamSynchronize(nullptr)); },
      .fetch = [=] { check(cudaMemcpy(memory.output, c.get(), bytes, cudaMemcpyDeviceToHost)); }};
}

std::string describe_cublas() {
  int version = 0;
  check(cublasGetVersion(handle(), &version));
  return "cuBLAS " + std::to_string(version / 10000) + "." + std::to_string(version / 100 % 100);
}

}  // namespace

std::vector<implementation> implementations() {
  return {{"cublas", {"matmul"}, prepare_cublas, describe_cublas}};
}

}  // namespace bench
