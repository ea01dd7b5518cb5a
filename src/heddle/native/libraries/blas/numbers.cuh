// The type that one module of cuBLAS's kernels computes in, and how it reads and writes memory.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "arguments.h"

namespace heddle::blas {

template <class R>
struct Complex {
  R real, imaginary;

  Complex() = default;
  __device__ Complex(R real, R imaginary = 0) : real(real), imaginary(imaginary) {}

  __device__ friend bool operator==(Complex a, Complex b) {
    return a.real == b.real && a.imaginary == b.imaginary;
  }
  __device__ friend Complex operator+(Complex a, Complex b) {
    return {a.real + b.real, a.imaginary + b.imaginary};
  }
  __device__ friend Complex operator-(Complex a, Complex b) {
    return {a.real - b.real, a.imaginary - b.imaginary};
  }
  __device__ friend Complex operator*(Complex a, Complex b) {
    return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
  }
  __device__ friend Complex operator/(Complex a, Complex b) {
    const R size = fabs(b.real) + fabs(b.imaginary), real = b.real / size, imaginary = b.imaginary / size;
    const Complex above = Complex(a.real / size, a.imaginary / size) * Complex(real, -imaginary);
    const R below = real * real + imaginary * imaginary;
    return {above.real / below, above.imaginary / below};
  }
};

// Those of the `mixed` module are floats, which memory may hold as any narrower type.
namespace variants {
using f32 = float;
using f64 = double;
using c32 = Complex<float>;
using c64 = Complex<double>;
using i32 = int;
struct mixed;
}  // namespace variants

constexpr bool is_mixed = std::is_same_v<variants::VARIANT, variants::mixed>;
using Number = std::conditional_t<is_mixed, float, variants::VARIANT>;
constexpr bool is_integer = std::is_same_v<Number, int>;

template <class T>
struct Parts {
  using Real = T;
  __device__ static T make(Real real, Real) { return real; }
  __device__ static Real real(T x) { return x; }
  __device__ static Real imaginary(T) { return 0; }
};

template <class R>
struct Parts<Complex<R>> {
  using Real = R;
  __device__ static Complex<R> make(Real real, Real imaginary) { return {real, imaginary}; }
  __device__ static Real real(Complex<R> x) { return x.real; }
  __device__ static Real imaginary(Complex<R> x) { return x.imaginary; }
};

using Of = Parts<Number>;
using Real = Of::Real;
constexpr bool is_complex = !std::is_same_v<Number, Real>;

__device__ inline Real size_of(Real x) { return x < 0 ? -x : x; }
__device__ inline Real magnitude(Number x) { return size_of(Of::real(x)) + size_of(Of::imaginary(x)); }
__device__ inline bool is_real(cudaDataType type) { return type == CUDA_R_32F || type == CUDA_R_64F; }

template <class T>
__device__ T& element(const void* data, int64_t index) {
  return static_cast<T*>(const_cast<void*>(data))[index];
}

__device__ inline Number load(const void* data, cudaDataType type, int64_t index) {
  if ((is_mixed || is_integer) && type == CUDA_R_8I) return Real(element<int8_t>(data, index));
  if (is_mixed && type == CUDA_R_16F) return Real(float(element<__half>(data, index)));
  if (is_mixed && type == CUDA_R_16BF) return Real(float(element<__nv_bfloat16>(data, index)));
  return element<Number>(data, index);
}

__device__ inline void store(void* data, cudaDataType type, int64_t index, Number value) {
  if (is_mixed && type == CUDA_R_16F) {
    element<__half>(data, index) = float(Of::real(value));
  } else if (is_mixed && type == CUDA_R_16BF) {
    element<__nv_bfloat16>(data, index) = float(Of::real(value));
  } else {
    element<Number>(data, index) = value;
  }
}

// With plain loads, the optimiser would choose between two addresses, and so copy the parameters to local
// memory.
__device__ inline Number value_of(const Scale& scale) {
  if (!scale.pointer) return Of::make(scale.real, scale.imaginary);
  if (is_mixed && scale.type == CUDA_R_16F) return load(scale.pointer, CUDA_R_16F, 0);
  const Real* const parts = static_cast<const Real*>(scale.pointer);
  return Of::make(__ldg(parts), is_complex && !is_real(scale.type) ? __ldg(parts + 1) : 0);
}

// One batch of a view. If it is dense, its row step is known to be 1, so that a warp's accesses are too.
template <bool is_dense = false>
class Matrix {
 public:
  __device__ Matrix(const View& view, int64_t batch)
      : data_(view.data),
        origin_(view.origin + batch * view.batch_step),
        row_step_(is_dense ? 1 : view.row_step),
        column_step_(view.column_step),
        type_(view.type),
        is_conjugate_(view.is_conjugate),
        stored_(is_dense ? Half::neither : view.stored) {
    if (view.lists_batches && data_)
      data_ = reinterpret_cast<void*>(__ldg(&element<unsigned long long>(data_, batch)));
  }

  __device__ explicit operator bool() const { return data_; }

  __device__ Number operator()(int64_t row, int64_t column = 0) const {
    const bool mirrors = stored_ != Half::neither && (row < column) == (stored_ == Half::lower);
    const Number value = load(data_, type_, index(mirrors ? column : row, mirrors ? row : column));
    return is_complex && is_conjugate_ ? Of::make(Of::real(value), -Of::imaginary(value)) : value;
  }

  __device__ void set(int64_t row, int64_t column, Number value) const {
    store(data_, type_, index(row, column), value);
  }

 private:
  __device__ int64_t index(int64_t row, int64_t column) const {
    return origin_ + column * column_step_ + row * row_step_;
  }

  void* data_;
  const int64_t origin_, row_step_, column_step_;
  const cudaDataType type_;
  const bool is_conjugate_;
  const Half stored_;
};

// As in every BLAS, a scale of 1 changes no bit, and one of 0 means that its operand is not read.
__device__ inline Number scaled(Number scale, Number value) {
  return scale == Number(1) ? value : scale * value;
}

}  // namespace heddle::blas
