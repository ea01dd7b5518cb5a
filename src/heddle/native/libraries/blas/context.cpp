// Handles, their settings, and copies between the host and the device.
#include "context.h"

using namespace heddle::blas;

namespace {

struct StatusWords {
  cublasStatus_t status;
  const char *name, *meaning;
};

#define STATUS(name, meaning) {CUBLAS_STATUS_##name, "CUBLAS_STATUS_" #name, meaning}
constexpr StatusWords status_words[] = {
    STATUS(SUCCESS, "success"),
    STATUS(NOT_INITIALIZED, "the handle is not a live one, or there is no device"),
    STATUS(ALLOC_FAILED, "out of memory"),
    STATUS(INVALID_VALUE, "an argument is not valid"),
    STATUS(ARCH_MISMATCH, "the device lacks a feature"),
    STATUS(MAPPING_ERROR, "a copy failed"),
    STATUS(EXECUTION_FAILED, "the device failed to run a kernel"),
    STATUS(INTERNAL_ERROR, "an internal error"),
    STATUS(NOT_SUPPORTED, "these types or options are not supported"),
    STATUS(LICENSE_ERROR, "a licence is missing"),
};
#undef STATUS

StatusWords words_for(cublasStatus_t status) {
  for (const StatusWords& words : status_words) {
    if (words.status == status) return words;
  }
  return {status, "unknown status", "unknown status"};
}

template <class T>
cublasStatus_t set(cublasHandle_t handle, T cublasContext::* setting, T value, bool is_valid) {
  return status_of([&] {
    cublasContext& context = context_of(handle);
    require_valid(is_valid);
    context.*setting = value;
  });
}

template <class T>
cublasStatus_t get(cublasHandle_t handle, T cublasContext::* setting, T* value) {
  return status_of([&] {
    const cublasContext& context = context_of(handle);
    given(value) = context.*setting;
  });
}

// With no stream, it blocks.
cublasStatus_t transfer(int rows, int columns, int size, const void* from, int from_leading, void* to,
                        int to_leading, const cudaStream_t* stream) {
  return guarded(CUBLAS_STATUS_ALLOC_FAILED, CUBLAS_STATUS_MAPPING_ERROR, [&] {
    require_valid(rows >= 0 && columns >= 0 && size > 0 && from_leading > 0 && to_leading > 0);
    if (!rows || !columns) return;
    require_valid(from_leading >= rows && to_leading >= rows);
    size_t width = size_t(rows) * size, from_pitch = size_t(from_leading) * size,
           to_pitch = size_t(to_leading) * size;
    if (from_pitch == width && to_pitch == width) {
      width *= columns;
      return check(stream ? cudaMemcpyAsync(to, from, width, cudaMemcpyDefault, *stream)
                          : cudaMemcpy(to, from, width, cudaMemcpyDefault));
    }
    check(stream
              ? cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, columns, cudaMemcpyDefault, *stream)
              : cudaMemcpy2D(to, to_pitch, from, from_pitch, width, columns, cudaMemcpyDefault));
  });
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return guarded(CUBLAS_STATUS_ALLOC_FAILED, CUBLAS_STATUS_NOT_INITIALIZED, [&] {
    require(handle, CUBLAS_STATUS_NOT_INITIALIZED);
    *handle = new cublasContext;
  });
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return status_of([&] {
    delete &context_of(handle);
    // Programs rely on this wait, which the documentation promises. A device that has been reset has nothing
    // to wait for.
    cudaDeviceSynchronize();
  });
}

cublasStatus_t cublasGetVersion(cublasHandle_t, int* version) {
  return status_of([&] { given(version) = CUBLAS_VERSION; });
}

cublasStatus_t cublasGetProperty(libraryPropertyType type, int* value) {
  static constexpr int parts[] = {CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH};
  return status_of([&] {
    require_valid(unsigned(type) <= PATCH_LEVEL);
    given(value) = parts[type];
  });
}

size_t cublasGetCudartVersion() { return CUDART_VERSION; }
const char* cublasGetStatusName(cublasStatus_t status) { return words_for(status).name; }
const char* cublasGetStatusString(cublasStatus_t status) { return words_for(status).meaning; }

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t) {
  return status_of([&] { context_of(handle), require_valid(uintptr_t(workspace) % 256 == 0); });
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return set(handle, &cublasContext::stream, stream, true);
}
cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream) {
  return get(handle, &cublasContext::stream, stream);
}

cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode) {
  return set(handle, &cublasContext::pointer_mode, mode, unsigned(mode) <= CUBLAS_POINTER_MODE_DEVICE);
}
cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t* mode) {
  return get(handle, &cublasContext::pointer_mode, mode);
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode) {
  return set(handle, &cublasContext::atomics_mode, mode, unsigned(mode) <= CUBLAS_ATOMICS_ALLOWED);
}
cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode) {
  return get(handle, &cublasContext::atomics_mode, mode);
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  const unsigned plain = mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  return set(handle, &cublasContext::math_mode, mode, plain <= CUBLAS_TF32_TENSOR_OP_MATH);
}
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return get(handle, &cublasContext::math_mode, mode);
}

#define TRANSFERS(Direction)                                                                                 \
  cublasStatus_t cublas##Direction##Vector(int n, int size, const void* x, int incx, void* y, int incy) {    \
    return transfer(1, n, size, x, incx, y, incy, nullptr);                                                  \
  }                                                                                                          \
  cublasStatus_t cublas##Direction##VectorAsync(int n, int size, const void* x, int incx, void* y, int incy, \
                                                cudaStream_t stream) {                                       \
    return transfer(1, n, size, x, incx, y, incy, &stream);                                                  \
  }                                                                                                          \
  cublasStatus_t cublas##Direction##Matrix(int rows, int columns, int size, const void* a, int lda, void* b, \
                                           int ldb) {                                                        \
    return transfer(rows, columns, size, a, lda, b, ldb, nullptr);                                           \
  }                                                                                                          \
  cublasStatus_t cublas##Direction##MatrixAsync(int rows, int columns, int size, const void* a, int lda,     \
                                                void* b, int ldb, cudaStream_t stream) {                     \
    return transfer(rows, columns, size, a, lda, b, ldb, &stream);                                           \
  }
TRANSFERS(Set)
TRANSFERS(Get)
#undef TRANSFERS
