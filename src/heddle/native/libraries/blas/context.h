// What a handle points to, for cuBLAS and cuBLASLt alike.
#pragma once

#include "../common/modules.h"
#include "arguments.h"
#include "cublas_v2.h"

struct cublasContext : heddle::libraries::Handled<0x626c6173'68616e64> {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasAtomicsMode_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  heddle::libraries::ScratchPool scratch;
};

namespace heddle::blas {

using namespace libraries;

template <class Body>
cublasStatus_t status_of(Body body) {
  return guarded(CUBLAS_STATUS_ALLOC_FAILED, CUBLAS_STATUS_EXECUTION_FAILED, body);
}

inline cublasContext& context_of(cublasHandle_t handle) {
  return cublasContext::checked(handle, CUBLAS_STATUS_NOT_INITIALIZED);
}
inline void require_valid(bool holds) { require(holds, CUBLAS_STATUS_INVALID_VALUE); }
inline void require_supported(bool holds) { require(holds, CUBLAS_STATUS_NOT_SUPPORTED); }

template <class T>
T& given(T* pointer) {
  require_valid(pointer);
  return *pointer;
}

}  // namespace heddle::blas
