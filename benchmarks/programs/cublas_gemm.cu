// What pipelined.cu or wmma.cu computes, as the variable LIKE says, by cuBLAS. It has their harness, so the
// same inputs, hash and timing.
#include <cublas_v2.h>

#include <cstring>

#include "harness.h"

template <class Result>
int run(Shape s, cudaDataType type, bool is_b_transposed, float alpha, float beta) {
  half *a = random_matrix<half>(size_t(s.m) * s.k, 1), *b = random_matrix<half>(size_t(s.n) * s.k, 2);
  Result* c = random_matrix<Result>(size_t(s.m) * s.n, 3);
  cublasHandle_t handle;
  cublasCreate(&handle);
  return report(s, c, [&] {  // Its matrices go by columns, so it makes the transpose.
    cublasGemmEx(handle, is_b_transposed ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, s.n, s.m, s.k, &alpha, b,
                 CUDA_R_16F, is_b_transposed ? s.k : s.n, a, CUDA_R_16F, s.k, &beta, c, type, s.n,
                 CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  });
}

int main(int argc, char** argv) {
  const Shape s = shape_from(argc, argv);
  const char* like = getenv("LIKE");
  if (like && !strcmp(like, "wmma")) return run<float>(s, CUDA_R_32F, false, 0.5f, 0.25f);
  return run<half>(s, CUDA_R_16F, true, 1, 0);
}
