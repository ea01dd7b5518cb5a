/* cuBLASXt's product, of matrices in the host's memory or a device's. It uses one device. Valid as C and as
 * C++. */
#pragma once

#include "cublas_v2.h"

typedef struct cublasXtContext* cublasXtHandle_t;

#ifdef __cplusplus
extern "C" {
#endif

cublasStatus_t cublasXtCreate(cublasXtHandle_t* handle);
cublasStatus_t cublasXtDestroy(cublasXtHandle_t);
cublasStatus_t cublasXtDeviceSelect(cublasXtHandle_t, int count, int devices[]);
cublasStatus_t cublasXtSetBlockDim(cublasXtHandle_t, int size);
cublasStatus_t cublasXtGetBlockDim(cublasXtHandle_t, int* size);

#define __HEDDLE_WHOLE_PRODUCT(P, T)                                                                       \
  cublasStatus_t cublasXt##P##gemm(cublasXtHandle_t handle, cublasOperation_t transa,                      \
                                   cublasOperation_t transb, size_t m, size_t n, size_t k, const T* alpha, \
                                   const T* a, size_t lda, const T* b, size_t ldb, const T* beta, T* c,    \
                                   size_t ldc)
__HEDDLE_WHOLE_PRODUCT(S, float);
__HEDDLE_WHOLE_PRODUCT(D, double);
__HEDDLE_WHOLE_PRODUCT(C, cuComplex);
__HEDDLE_WHOLE_PRODUCT(Z, cuDoubleComplex);

#ifdef __cplusplus
}
#endif
