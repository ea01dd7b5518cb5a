// The BLAS's routines for any type: what each requires of its arguments, and which product it is.
#pragma once

#include <type_traits>

#include "launches.h"

namespace heddle::blas {

template <class T>
constexpr cudaDataType type_of = std::is_same_v<T, float>             ? CUDA_R_32F
                                 : std::is_same_v<T, double>          ? CUDA_R_64F
                                 : std::is_same_v<T, cuComplex>       ? CUDA_C_32F
                                 : std::is_same_v<T, cuDoubleComplex> ? CUDA_C_64F
                                 : std::is_same_v<T, __half>          ? CUDA_R_16F
                                                                      : CUDA_R_32I;

// A scale or a result, in the memory that the pointer mode says.
struct Place {
  template <class T>
  Place(const T* address) : Place(address, type_of<T>) {}
  Place(const void* address, cudaDataType type) : address(const_cast<void*>(address)), type(type) {}

  void* address;
  cudaDataType type;
};

// A matrix with its leading dimension, or a vector with its increment.
struct Operand {
  template <class T>
  Operand(const T* data, int step, int64_t batch_step = 0) : Operand(data, type_of<T>, step, batch_step) {}
  template <class T>
  Operand(T* const* batches, int step) : Operand(batches, type_of<std::remove_const_t<T>>, step, 0, true) {}
  Operand(const void* data, cudaDataType type, int step, int64_t batch_step = 0, bool lists_batches = false)
      : view{const_cast<void*>(data), 1, step, batch_step, type, lists_batches} {}

  // As it is after the operation, with these sizes.
  View matrix(int rows, int columns, cublasOperation_t = CUBLAS_OP_N) const;
  View vector(int count) const;
  int step() const { return view.column_step; }

  View view;
};

struct Shape {
  cublasOperation_t transa, transb;
  int m, n, k, batches = 1;
};

struct Triangle {
  cublasFillMode_t fill;
  cublasOperation_t operation;
  cublasDiagType_t diagonal;
};

Half half_of(cublasFillMode_t);

class Routines {
 public:
  explicit Routines(cublasHandle_t handle)
      : context_(context_of(handle)), launcher_(context_, context_.stream) {}

  void axpy(int n, Place alpha, Operand x, Operand y) const;
  void scal(int n, Place alpha, Operand x) const;
  void copy(int n, Operand x, Operand y) const;
  void swap(int n, Operand x, Operand y) const;
  void rot(int n, Operand x, Operand y, Place cosine, Place sine) const;
  void dot(int n, Operand x, bool conjugates, Operand y, Place result) const;
  void reduce(Reduction, int n, Operand x, Place result) const;

  void gemv(cublasOperation_t, int m, int n, int batches, Place alpha, Operand a, Operand x, Place beta,
            Operand y) const;
  void symv(cublasFillMode_t, int n, Place alpha, Operand a, Operand x, Place beta, Operand y) const;
  void ger(int m, int n, Place alpha, Operand x, Operand y, bool conjugates, Operand a,
           Half = Half::neither) const;
  void trsv(Triangle, int n, Operand a, Operand x) const;

  void gemm(Shape, Place alpha, Operand a, Operand b, Place beta, Operand c, bool allows_tf32 = false) const;
  void gemm(Shape, const void* alpha, Operand a, Operand b, const void* beta, Operand c, cublasComputeType_t,
            cublasGemmAlgo_t) const;
  void symm(cublasSideMode_t, cublasFillMode_t, int m, int n, Place alpha, Operand a, Operand b, Place beta,
            Operand c) const;
  void syrk(cublasFillMode_t, cublasOperation_t, int n, int k, Place alpha, Operand a, Place beta,
            Operand c) const;
  void trsm(cublasSideMode_t, Triangle, int m, int n, int batches, Place alpha, Operand a, Operand b) const;
  void geam(cublasOperation_t transa, cublasOperation_t transb, int m, int n, Place alpha, Operand a,
            Place beta, Operand b, Operand c) const;
  void dgmm(cublasSideMode_t, int m, int n, Operand a, Operand x, Operand c) const;
  void getrf(int n, int batches, Operand a, int* pivots, int* singular) const;
  void getrs(cublasOperation_t, int n, int columns, int batches, Operand a, const int* pivots, Operand b,
             int* singular = nullptr) const;

 private:
  bool is_on_device() const { return context_.pointer_mode == CUBLAS_POINTER_MODE_DEVICE; }
  Scale scale(Place place) const { return scale_at(place.address, place.type, is_on_device()); }
  Ending update(int rows, int columns, int batches, Place alpha, Place beta, View out) const;
  void solve(Triangle, View a, View b, int rows, int columns, int batches, Scale alpha,
             bool is_transposed) const;

  const cublasContext& context_;
  const Launcher launcher_;
};

}  // namespace heddle::blas
