/* cuBLAS's types and functions. Programs include cublas_v2.h, which drops the suffix _v2. */
#ifndef CUBLAS_API_H_
#define CUBLAS_API_H_

#include <stdint.h>

#include "cuComplex.h"
#include "cuda_bf16.h"
#include "cuda_fp16.h"
#include "driver_types.h"
#include "library_types.h"

#define CUBLAS_VER_MAJOR 12
#define CUBLAS_VER_MINOR 8
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VER_BUILD 0
#define CUBLAS_VERSION (CUBLAS_VER_MAJOR * 10000 + CUBLAS_VER_MINOR * 100 + CUBLAS_VER_PATCH)

typedef enum {
  CUBLAS_STATUS_SUCCESS = 0,
  CUBLAS_STATUS_NOT_INITIALIZED = 1,
  CUBLAS_STATUS_ALLOC_FAILED = 3,
  CUBLAS_STATUS_INVALID_VALUE = 7,
  CUBLAS_STATUS_ARCH_MISMATCH = 8,
  CUBLAS_STATUS_MAPPING_ERROR = 11,
  CUBLAS_STATUS_EXECUTION_FAILED = 13,
  CUBLAS_STATUS_INTERNAL_ERROR = 14,
  CUBLAS_STATUS_NOT_SUPPORTED = 15,
  CUBLAS_STATUS_LICENSE_ERROR = 16
} cublasStatus_t;

typedef enum {
  CUBLAS_OP_N,
  CUBLAS_OP_T,
  CUBLAS_OP_C,
  CUBLAS_OP_HERMITAN = CUBLAS_OP_C,
  CUBLAS_OP_CONJG
} cublasOperation_t;
typedef enum { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_FULL } cublasFillMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT } cublasDiagType_t;
typedef enum { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT } cublasSideMode_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;
typedef enum { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED } cublasAtomicsMode_t;

typedef enum {
  CUBLAS_DEFAULT_MATH,
  CUBLAS_TENSOR_OP_MATH,
  CUBLAS_PEDANTIC_MATH,
  CUBLAS_TF32_TENSOR_OP_MATH,
  CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;

typedef enum {
  CUBLAS_COMPUTE_16F = 64,
  CUBLAS_COMPUTE_16F_PEDANTIC,
  CUBLAS_COMPUTE_32F = 68,
  CUBLAS_COMPUTE_32F_PEDANTIC,
  CUBLAS_COMPUTE_64F,
  CUBLAS_COMPUTE_64F_PEDANTIC,
  CUBLAS_COMPUTE_32I,
  CUBLAS_COMPUTE_32I_PEDANTIC,
  CUBLAS_COMPUTE_32F_FAST_16F,
  CUBLAS_COMPUTE_32F_FAST_16BF,
  CUBLAS_COMPUTE_32F_FAST_TF32 = 77
} cublasComputeType_t;

/* Every algorithm is the same one. */
#define __HEDDLE_ALGORITHMS(suffix)                                                       \
  CUBLAS_GEMM_ALGO0##suffix, CUBLAS_GEMM_ALGO1##suffix, CUBLAS_GEMM_ALGO2##suffix,        \
      CUBLAS_GEMM_ALGO3##suffix, CUBLAS_GEMM_ALGO4##suffix, CUBLAS_GEMM_ALGO5##suffix,    \
      CUBLAS_GEMM_ALGO6##suffix, CUBLAS_GEMM_ALGO7##suffix, CUBLAS_GEMM_ALGO8##suffix,    \
      CUBLAS_GEMM_ALGO9##suffix, CUBLAS_GEMM_ALGO10##suffix, CUBLAS_GEMM_ALGO11##suffix,  \
      CUBLAS_GEMM_ALGO12##suffix, CUBLAS_GEMM_ALGO13##suffix, CUBLAS_GEMM_ALGO14##suffix, \
      CUBLAS_GEMM_ALGO15##suffix
typedef enum {
  CUBLAS_GEMM_DEFAULT = -1,
  CUBLAS_GEMM_DFALT = CUBLAS_GEMM_DEFAULT,
  __HEDDLE_ALGORITHMS(),
  CUBLAS_GEMM_ALGO16,
  CUBLAS_GEMM_ALGO17,
  CUBLAS_GEMM_ALGO18,
  CUBLAS_GEMM_ALGO19,
  CUBLAS_GEMM_ALGO20,
  CUBLAS_GEMM_ALGO21,
  CUBLAS_GEMM_ALGO22,
  CUBLAS_GEMM_ALGO23,
  CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99,
  CUBLAS_GEMM_DFALT_TENSOR_OP = CUBLAS_GEMM_DEFAULT_TENSOR_OP,
  __HEDDLE_ALGORITHMS(_TENSOR_OP)
} cublasGemmAlgo_t;
#undef __HEDDLE_ALGORITHMS

typedef cudaDataType cublasDataType_t;
typedef struct cublasContext* cublasHandle_t;

#ifdef __cplusplus
extern "C" {
#endif

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle);
cublasStatus_t cublasDestroy_v2(cublasHandle_t);
cublasStatus_t cublasGetVersion_v2(cublasHandle_t, int* version);
cublasStatus_t cublasGetProperty(libraryPropertyType, int* value);
size_t cublasGetCudartVersion(void);
const char* cublasGetStatusName(cublasStatus_t);
const char* cublasGetStatusString(cublasStatus_t);
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t, void* workspace, size_t bytes);
cublasStatus_t cublasSetStream_v2(cublasHandle_t, cudaStream_t);
cublasStatus_t cublasGetStream_v2(cublasHandle_t, cudaStream_t*);
cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t, cublasPointerMode_t);
cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t, cublasPointerMode_t*);
cublasStatus_t cublasSetAtomicsMode(cublasHandle_t, cublasAtomicsMode_t);
cublasStatus_t cublasGetAtomicsMode(cublasHandle_t, cublasAtomicsMode_t*);
cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t);
cublasStatus_t cublasGetMathMode(cublasHandle_t, cublasMath_t*);

#define __HEDDLE_TRANSFERS(Direction)                                                                        \
  cublasStatus_t cublas##Direction##Vector(int n, int size, const void* x, int incx, void* y, int incy);     \
  cublasStatus_t cublas##Direction##VectorAsync(int n, int size, const void* x, int incx, void* y, int incy, \
                                                cudaStream_t);                                               \
  cublasStatus_t cublas##Direction##Matrix(int rows, int columns, int size, const void* a, int lda, void* b, \
                                           int ldb);                                                         \
  cublasStatus_t cublas##Direction##MatrixAsync(int rows, int columns, int size, const void* a, int lda,     \
                                                void* b, int ldb, cudaStream_t);
__HEDDLE_TRANSFERS(Set)
__HEDDLE_TRANSFERS(Get)
#undef __HEDDLE_TRANSFERS

cublasStatus_t cublasAxpyEx(cublasHandle_t, int n, const void* alpha, cudaDataType alpha_type, const void* x,
                            cudaDataType x_type, int incx, void* y, cudaDataType y_type, int incy,
                            cudaDataType execution);
cublasStatus_t cublasScalEx(cublasHandle_t, int n, const void* alpha, cudaDataType alpha_type, void* x,
                            cudaDataType x_type, int incx, cudaDataType execution);
cublasStatus_t cublasDotEx(cublasHandle_t, int n, const void* x, cudaDataType x_type, int incx, const void* y,
                           cudaDataType y_type, int incy, void* result, cudaDataType result_type,
                           cudaDataType execution);
cublasStatus_t cublasNrm2Ex(cublasHandle_t, int n, const void* x, cudaDataType x_type, int incx, void* result,
                            cudaDataType result_type, cudaDataType execution);

#define __HEDDLE_PRODUCT \
  cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k
cublasStatus_t cublasSgemmEx(__HEDDLE_PRODUCT, const float* alpha, const void* a, cudaDataType a_type,
                             int lda, const void* b, cudaDataType b_type, int ldb, const float* beta, void* c,
                             cudaDataType c_type, int ldc);
cublasStatus_t cublasGemmEx(__HEDDLE_PRODUCT, const void* alpha, const void* a, cudaDataType a_type, int lda,
                            const void* b, cudaDataType b_type, int ldb, const void* beta, void* c,
                            cudaDataType c_type, int ldc, cublasComputeType_t, cublasGemmAlgo_t);
cublasStatus_t cublasGemmBatchedEx(__HEDDLE_PRODUCT, const void* alpha, const void* const a[],
                                   cudaDataType a_type, int lda, const void* const b[], cudaDataType b_type,
                                   int ldb, const void* beta, void* const c[], cudaDataType c_type, int ldc,
                                   int batches, cublasComputeType_t, cublasGemmAlgo_t);
cublasStatus_t cublasGemmStridedBatchedEx(__HEDDLE_PRODUCT, const void* alpha, const void* a,
                                          cudaDataType a_type, int lda, long long a_stride, const void* b,
                                          cudaDataType b_type, int ldb, long long b_stride, const void* beta,
                                          void* c, cudaDataType c_type, int ldc, long long c_stride,
                                          int batches, cublasComputeType_t, cublasGemmAlgo_t);

#define __HEDDLE_BLAS(name, parameters, ...) cublasStatus_t cublas##name parameters;
#include "heddle/blas_calls.h"
#undef __HEDDLE_BLAS

#ifdef __cplusplus
}

/* Before cuBLAS 11, a data type said how to compute. */
static inline cublasComputeType_t __heddle_compute_type(cudaDataType type) {
  return type == CUDA_R_16F                         ? CUBLAS_COMPUTE_16F
         : type == CUDA_R_32F || type == CUDA_C_32F ? CUBLAS_COMPUTE_32F
         : type == CUDA_R_64F || type == CUDA_C_64F ? CUBLAS_COMPUTE_64F
         : type == CUDA_R_32I                       ? CUBLAS_COMPUTE_32I
                                                    : cublasComputeType_t(0);
}

static inline cublasStatus_t cublasGemmEx(__HEDDLE_PRODUCT, const void* alpha, const void* a,
                                          cudaDataType a_type, int lda, const void* b, cudaDataType b_type,
                                          int ldb, const void* beta, void* c, cudaDataType c_type, int ldc,
                                          cudaDataType compute, cublasGemmAlgo_t algorithm) {
  return cublasGemmEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type,
                      ldc, __heddle_compute_type(compute), algorithm);
}

static inline cublasStatus_t cublasGemmBatchedEx(__HEDDLE_PRODUCT, const void* alpha, const void* const a[],
                                                 cudaDataType a_type, int lda, const void* const b[],
                                                 cudaDataType b_type, int ldb, const void* beta,
                                                 void* const c[], cudaDataType c_type, int ldc, int batches,
                                                 cudaDataType compute, cublasGemmAlgo_t algorithm) {
  return cublasGemmBatchedEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c,
                             c_type, ldc, batches, __heddle_compute_type(compute), algorithm);
}

static inline cublasStatus_t cublasGemmStridedBatchedEx(__HEDDLE_PRODUCT, const void* alpha, const void* a,
                                                        cudaDataType a_type, int lda, long long a_stride,
                                                        const void* b, cudaDataType b_type, int ldb,
                                                        long long b_stride, const void* beta, void* c,
                                                        cudaDataType c_type, int ldc, long long c_stride,
                                                        int batches, cudaDataType compute,
                                                        cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda, a_stride, b,
                                    b_type, ldb, b_stride, beta, c, c_type, ldc, c_stride, batches,
                                    __heddle_compute_type(compute), algorithm);
}
#endif
#undef __HEDDLE_PRODUCT

#endif
