// cuBLASXt. The matrices are copied whole to the first of the chosen devices, so they must fit there.
#include <algorithm>

#include "cublasXt.h"
#include "routines.h"

using namespace heddle::blas;

struct cublasXtContext : Handled<0x626c6173'78746378> {
  int device = -1, block_size = 1024;
};

namespace {

cublasXtContext& context_of(cublasXtHandle_t handle) {
  return cublasXtContext::checked(handle, CUBLAS_STATUS_NOT_INITIALIZED);
}

template <class T>
class Resident {
 public:
  Resident(const cublasContext& context, const T* matrix, size_t rows, size_t columns, size_t leading,
           cublasOperation_t operation)
      : rows_(operation ? columns : rows),
        columns_(operation ? rows : columns),
        leading_(leading),
        memory_(context.scratch.borrow(std::max<size_t>(rows * columns, 1) * sizeof(T), nullptr)) {
    require_valid(leading >= rows_);
    copy(memory_.get(), rows_, matrix, leading_);
  }

  Operand operand() const { return {memory_.get<T>(), std::max(int(rows_), 1)}; }
  void copy_back(T* matrix) const { copy(matrix, leading_, memory_.get(), rows_); }

 private:
  void copy(void* to, size_t to_leading, const void* from, size_t from_leading) const {
    if (rows_ && columns_)
      check(cudaMemcpy2D(to, to_leading * sizeof(T), from, from_leading * sizeof(T), rows_ * sizeof(T),
                         columns_, cudaMemcpyDefault));
  }

  const size_t rows_, columns_, leading_;
  const ScratchPool::Loan memory_;
};

}  // namespace

cublasStatus_t cublasXtCreate(cublasXtHandle_t* handle) {
  return status_of([&] { require_valid(handle), *handle = new cublasXtContext; });
}

cublasStatus_t cublasXtDestroy(cublasXtHandle_t handle) {
  return status_of([&] { delete &context_of(handle); });
}

cublasStatus_t cublasXtDeviceSelect(cublasXtHandle_t handle, int count, int devices[]) {
  return status_of([&] {
    cublasXtContext& context = context_of(handle);
    int known;
    check(cudaGetDeviceCount(&known));
    require_valid(count > 0 && devices && std::all_of(devices, devices + count, [&](int device) {
                    return 0 <= device && device < known;
                  }));
    context.device = devices[0];
  });
}

cublasStatus_t cublasXtSetBlockDim(cublasXtHandle_t handle, int size) {
  return status_of([&] { require_valid(size > 0), context_of(handle).block_size = size; });
}

cublasStatus_t cublasXtGetBlockDim(cublasXtHandle_t handle, int* size) {
  return status_of([&] { given(size) = context_of(handle).block_size; });
}

#define WHOLE_PRODUCT(P, T)                                                                        \
  __HEDDLE_WHOLE_PRODUCT(P, T) {                                                                   \
    return status_of([&] {                                                                         \
      require(context_of(handle).device >= 0, CUBLAS_STATUS_NOT_INITIALIZED);                      \
      require_supported(std::max({m, n, k}) <= INT32_MAX);                                         \
      const OnDevice on(handle->device);                                                           \
      cublasContext context;                                                                       \
      const Resident<T> left(context, a, m, k, lda, transa), right(context, b, k, n, ldb, transb), \
          out(context, c, m, n, ldc, CUBLAS_OP_N);                                                 \
      Routines(&context).gemm({transa, transb, int(m), int(n), int(k)}, alpha, left.operand(),     \
                              right.operand(), beta, out.operand());                               \
      out.copy_back(c);                                                                            \
      check(cudaStreamSynchronize(nullptr));                                                       \
    });                                                                                            \
  }
WHOLE_PRODUCT(S, float)
WHOLE_PRODUCT(D, double)
WHOLE_PRODUCT(C, cuComplex)
WHOLE_PRODUCT(Z, cuDoubleComplex)
#undef WHOLE_PRODUCT
