// cuBLAS's C functions for the routines.
#include "routines.h"

using namespace heddle::blas;

#define __HEDDLE_BLAS(name, parameters, ...)                 \
  cublasStatus_t cublas##name parameters {                   \
    return status_of([&] { Routines(handle).__VA_ARGS__; }); \
  }
#include "heddle/blas_calls.h"

namespace {

// What the Ex calls of level 1 compute in, and scale by.
cudaDataType execution_type_of(cudaDataType type) {
  require_supported(size_of(type) && type != CUDA_R_8I && type != CUDA_R_32I);
  return size_of(type) == 2 ? CUDA_R_32F : type;
}

cudaDataType real_type_of(cudaDataType type) {
  return type == CUDA_C_32F ? CUDA_R_32F : type == CUDA_C_64F ? CUDA_R_64F : type;
}

}  // namespace

cublasStatus_t cublasAxpyEx(cublasHandle_t handle, int n, const void* alpha, cudaDataType alpha_type,
                            const void* x, cudaDataType x_type, int incx, void* y, cudaDataType y_type,
                            int incy, cudaDataType execution) {
  return status_of([&] {
    const Routines routines(handle);
    require_supported(x_type == y_type && alpha_type == execution && execution == execution_type_of(x_type));
    routines.axpy(n, {alpha, alpha_type}, {x, x_type, incx}, {y, y_type, incy});
  });
}

cublasStatus_t cublasScalEx(cublasHandle_t handle, int n, const void* alpha, cudaDataType alpha_type, void* x,
                            cudaDataType x_type, int incx, cudaDataType execution) {
  return status_of([&] {
    const Routines routines(handle);
    require_supported(alpha_type == execution && execution == execution_type_of(x_type));
    routines.scal(n, {alpha, alpha_type}, {x, x_type, incx});
  });
}

cublasStatus_t cublasDotEx(cublasHandle_t handle, int n, const void* x, cudaDataType x_type, int incx,
                           const void* y, cudaDataType y_type, int incy, void* result,
                           cudaDataType result_type, cudaDataType execution) {
  return status_of([&] {
    const Routines routines(handle);
    require_supported(x_type == y_type && result_type == x_type && execution == execution_type_of(x_type));
    routines.dot(n, {x, x_type, incx}, false, {y, y_type, incy}, {result, result_type});
  });
}

cublasStatus_t cublasNrm2Ex(cublasHandle_t handle, int n, const void* x, cudaDataType x_type, int incx,
                            void* result, cudaDataType result_type, cudaDataType execution) {
  return status_of([&] {
    const Routines routines(handle);
    require_supported(result_type == real_type_of(x_type) &&
                      execution == real_type_of(execution_type_of(x_type)));
    routines.reduce(Reduction::norm, n, {x, x_type, incx}, {result, result_type});
  });
}

#define PRODUCT cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k

cublasStatus_t cublasSgemmEx(PRODUCT, const float* alpha, const void* a, cudaDataType a_type, int lda,
                             const void* b, cudaDataType b_type, int ldb, const float* beta, void* c,
                             cudaDataType c_type, int ldc) {
  if (a_type == CUDA_C_32F) return CUBLAS_STATUS_NOT_SUPPORTED;
  return cublasGemmEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type,
                      ldc, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

cublasStatus_t cublasGemmEx(PRODUCT, const void* alpha, const void* a, cudaDataType a_type, int lda,
                            const void* b, cudaDataType b_type, int ldb, const void* beta, void* c,
                            cudaDataType c_type, int ldc, cublasComputeType_t compute,
                            cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb,
                                    0, beta, c, c_type, ldc, 0, 1, compute, algorithm);
}

cublasStatus_t cublasGemmBatchedEx(PRODUCT, const void* alpha, const void* const a[], cudaDataType a_type,
                                   int lda, const void* const b[], cudaDataType b_type, int ldb,
                                   const void* beta, void* const c[], cudaDataType c_type, int ldc,
                                   int batches, cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  return status_of([&] {
    Routines(handle).gemm({transa, transb, m, n, k, batches}, alpha, {a, a_type, lda, 0, true},
                          {b, b_type, ldb, 0, true}, beta, {c, c_type, ldc, 0, true}, compute, algorithm);
  });
}

cublasStatus_t cublasGemmStridedBatchedEx(PRODUCT, const void* alpha, const void* a, cudaDataType a_type,
                                          int lda, long long a_stride, const void* b, cudaDataType b_type,
                                          int ldb, long long b_stride, const void* beta, void* c,
                                          cudaDataType c_type, int ldc, long long c_stride, int batches,
                                          cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  return status_of([&] {
    Routines(handle).gemm({transa, transb, m, n, k, batches}, alpha, {a, a_type, lda, a_stride},
                          {b, b_type, ldb, b_stride}, beta, {c, c_type, ldc, c_stride}, compute, algorithm);
  });
}

#undef PRODUCT
