// Times the library GEMM in the file that is named, and cublasGemmEx, on halves of the given size.
#include <cublas_v2.h>
#include <cuda.h>
#include <heddle/plans.h>

#include <random>

#include "best_time.h"

int main(int, char** words) {
  const int n = std::atoi(words[2]);
  std::vector<__half> values(size_t(n) * n);
  std::mt19937 bits;
  std::normal_distribution<float> normal;
  __half *a, *b, *c;
  for (__half** matrix : {&a, &b, &c}) {
    for (__half& value : values) value = normal(bits);
    cudaMalloc(matrix, 2 * values.size()),
        cudaMemcpy(*matrix, values.data(), 2 * values.size(), cudaMemcpyHostToDevice);
  }
  CUmodule module;
  HeddlePlan* plan;
  cublasHandle_t handle;
  if (cuModuleLoad(&module, words[1]) || heddleGetPlan(&plan, module, "gemm") || cublasCreate(&handle))
    return 1;
  const int64_t arguments[] = {0,          n, n, n,          1, int64_t(a), n,          0,
                               int64_t(b), n, 0, int64_t(c), n, 0,          0x3f800000, 0};
  const float one = 1, zero = 0;
  const auto directly = [&] {
    if (heddleRunPlan(plan, arguments, 16, nullptr)) std::exit(1);
  };
  const auto through_cublas = [&] {
    if (cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, CUDA_R_16F, n, a, CUDA_R_16F, n,
                     &zero, c, CUDA_R_16F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT))
      std::exit(1);
  };
  print_best_times(7, std::atoi(words[3]), {directly, through_cublas});
}
