// Matrices of small integers, whose products are exact in every type, each with a twin that the host
// computes. A program prints each check that fails, and then the number of checks and a hash of the exact
// results.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <complex>
#include <cstdio>
#include <type_traits>
#include <vector>

using Wide = std::complex<double>;

inline int checks = 0;
inline unsigned long long hash_of_results = 0;

inline void expect(bool holds, const char* what) {
  checks++;
  if (!holds) std::printf("failed: %s\n", what);
}
#define RETURNS(status, ...) expect((__VA_ARGS__) == CUBLAS_STATUS_##status, #__VA_ARGS__ " returns " #status)
#define OK(...) RETURNS(SUCCESS, __VA_ARGS__)

inline int finish() { return std::printf("%d checks, %016llx\n", checks, hash_of_results) < 0; }

template <class T>
constexpr bool is_complex = std::is_same_v<T, cuComplex> || std::is_same_v<T, cuDoubleComplex>;

template <class T>
T narrow(Wide value) {
  if constexpr (is_complex<T>) {
    T result;
    return result.x = value.real(), result.y = value.imag(), result;
  } else {
    return T(value.real());
  }
}

template <class T>
Wide widen(T value) {
  if constexpr (is_complex<T>) {
    return {value.x, value.y};
  } else {
    return double(value);
  }
}

inline int small_number() {
  static unsigned state = 1;
  return int((state = state * 1664525 + 1013904223) >> 16) % 5 - 2;
}

// Column-major, with three more rows than it needs, which must not change.
template <class T>
struct Matrix {
  Matrix(int rows, int columns, int batches = 1, int padding = 3)
      : rows(rows),
        columns(columns),
        batches(batches),
        leading(rows + padding),
        stride(leading * columns),
        wanted(stride * batches) {
    for (Wide& value : wanted) value.real(small_number()), value.imag(is_complex<T> ? small_number() : 0);
    cudaMalloc(&data, wanted.size() * sizeof(T));
    cudaMalloc(&list, batches * sizeof(T*));
    std::vector<T*> starts;
    for (int batch = batches; batch--;) starts.insert(starts.begin(), data + batch * stride);
    cudaMemcpy(list, starts.data(), batches * sizeof(T*), cudaMemcpyHostToDevice);
    upload();
  }
  Matrix(const Matrix&) = delete;
  ~Matrix() { cudaFree(data), cudaFree(list); }

  void upload() {
    std::vector<T> values;
    for (Wide value : wanted) values.push_back(narrow<T>(value));
    cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
  }

  Wide& operator()(int row, int column = 0, int batch = 0) {
    return wanted[batch * stride + column * leading + row];
  }

  Wide after(cublasOperation_t operation, int row, int column, int batch = 0) {
    if (operation == CUBLAS_OP_N) return (*this)(row, column, batch);
    return operation == CUBLAS_OP_C ? conj((*this)(column, row, batch)) : (*this)(column, row, batch);
  }

  // As a vector of `count` elements.
  Wide& element(int index, int count, int step) {
    return wanted[step < 0 ? (count - 1 - index) * -step : index * step];
  }

  void verify(const char* what, double tolerance = 0) {
    std::vector<T> got(wanted.size());
    cudaDeviceSynchronize();
    cudaMemcpy(got.data(), data, got.size() * sizeof(T), cudaMemcpyDeviceToHost);
    bool is_right = true;
    for (size_t i = 0; i < got.size(); i++) {
      const Wide value = widen(got[i]);
      is_right &= abs(value - widen(narrow<T>(wanted[i]))) <= tolerance * (1 + abs(wanted[i]));
      if (!tolerance)
        hash_of_results = hash_of_results * 1000003 + (long long)(16 * value.real() + 4096 * value.imag());
      wanted[i] = value;
    }
    expect(is_right, what);
  }

  const int rows, columns, batches, leading, stride;
  std::vector<Wide> wanted;
  T *data, **list;
};

template <class Left, class Right>
Wide dot_product(int depth, Left left, Right right) {
  Wide sum = 0;
  for (int i = 0; i < depth; i++) sum += left(i) * right(i);
  return sum;
}

template <class Visit>
void for_each_element(int rows, int columns, int batches, Visit visit) {
  for (int batch = 0; batch < batches; batch++)
    for (int column = 0; column < columns; column++)
      for (int row = 0; row < rows; row++) visit(row, column, batch);
}

template <class In, class Out>
struct Factors {
  Factors(cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k, int batches = 1,
          int padding = 3)
      : transa(transa),
        transb(transb),
        m(m),
        n(n),
        k(k),
        a(transa ? k : m, transa ? m : k, batches, padding),
        b(transb ? n : k, transb ? k : n, batches, padding),
        c(m, n, batches, padding) {}

  Wide product(int row, int column, int batch) {
    return dot_product(
        k, [&](int i) { return a.after(transa, row, i, batch); },
        [&](int i) { return b.after(transb, i, column, batch); });
  }

  void verify(const char* what, Wide alpha, Wide beta, int batches = 1) {
    for_each_element(m, n, batches, [&](int row, int column, int batch) {
      Wide& element = c(row, column, batch);
      element = alpha * product(row, column, batch) + (beta == 0. ? 0 : beta * element);
    });
    c.verify(what);
  }

  const cublasOperation_t transa, transb;
  const int m, n, k;
  Matrix<In> a, b;
  Matrix<Out> c;
};
