// Each routine, for the type that WITH_S, WITH_D, WITH_C or WITH_Z names.
#include <algorithm>
#include <tuple>

#include "matrices.h"

#if defined(WITH_S)
using T = float;
#define BLAS(name) cublasS##name
#define FIND(name) cublasIs##name
#define MEASURE(name) cublasS##name
#elif defined(WITH_D)
using T = double;
#define BLAS(name) cublasD##name
#define FIND(name) cublasId##name
#define MEASURE(name) cublasD##name
#elif defined(WITH_C)
using T = cuComplex;
#define BLAS(name) cublasC##name
#define FIND(name) cublasIc##name
#define MEASURE(name) cublasSc##name
#else
using T = cuDoubleComplex;
#define BLAS(name) cublasZ##name
#define FIND(name) cublasIz##name
#define MEASURE(name) cublasDz##name
#endif
#if defined(WITH_S) || defined(WITH_D)
#define REAL
#endif

using Real = std::conditional_t<sizeof(T) / (1 + is_complex<T>) == 4, float, double>;
constexpr double tolerance = sizeof(Real) == 4 ? 1e-4 : 1e-12;
constexpr cublasOperation_t operations[] = {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};
constexpr cublasFillMode_t fills[] = {CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER};
constexpr cublasSideMode_t sides[] = {CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT};

cublasHandle_t handle;
const T alpha = narrow<T>({2, 1}), beta = narrow<T>({-1, 2}), zero = narrow<T>(0);
const Wide wide_alpha = widen(alpha), wide_beta = widen(beta);

bool is_in(cublasFillMode_t fill, int row, int column) {
  return fill == CUBLAS_FILL_MODE_LOWER ? row >= column : row <= column;
}
double magnitude(Wide value) { return std::abs(value.real()) + std::abs(value.imag()); }

void vectors(int n, int incx, int incy) {
  Matrix<T> xs(n * std::abs(incx), 1), ys(n * std::abs(incy), 1);
  const auto x = [&](int i) -> Wide& { return xs.element(i, n, incx); };
  const auto y = [&](int i) -> Wide& { return ys.element(i, n, incy); };
  OK(BLAS(axpy)(handle, n, &alpha, xs.data, incx, ys.data, incy));
  for (int i = 0; i < n; i++) y(i) += wide_alpha * x(i);
  ys.verify("axpy");

  T sum;
#ifdef REAL
  OK(BLAS(dot)(handle, n, xs.data, incx, ys.data, incy, &sum));
  OK(BLAS(rot)(handle, n, xs.data, incx, ys.data, incy, &alpha, &beta));
  expect(widen(sum) == dot_product(n, x, y), "dot");
  for (int i = 0; i < n; i++)
    std::tie(x(i), y(i)) =
        std::pair(wide_alpha * x(i) + wide_beta * y(i), wide_alpha * y(i) - wide_beta * x(i));
#else
  OK(BLAS(dotu)(handle, n, xs.data, incx, ys.data, incy, &sum));
  expect(widen(sum) == dot_product(n, x, y), "dotu");
  OK(BLAS(dotc)(handle, n, xs.data, incx, ys.data, incy, &sum));
  expect(widen(sum) == dot_product(n, [&](int i) { return conj(x(i)); }, y), "dotc");
#endif
  OK(BLAS(swap)(handle, n, xs.data, incx, ys.data, incy));
  for (int i = 0; i < n; i++) std::swap(x(i), y(i));
  xs.verify("swap"), ys.verify("swap");

  // These do nothing with a vector that runs backwards.
  const int forwards = incx > 0 ? n : 0;
  OK(BLAS(scal)(handle, n, &beta, xs.data, incx));
  std::vector<double> sizes;
  double total = 0, squares = 0;
  for (int i = 0; i < forwards; i++)
    sizes.push_back(magnitude(x(i) *= wide_beta)), total += sizes.back(), squares += norm(x(i));
  xs.verify("scal");
  Real measured = -1;
  int place = -1;
  OK(MEASURE(asum)(handle, n, xs.data, incx, &measured));
  expect(measured == total, "asum");
  OK(MEASURE(nrm2)(handle, n, xs.data, incx, &measured));
  expect(std::abs(measured - std::sqrt(squares)) <= tolerance * measured, "nrm2");
  OK(FIND(amax)(handle, n, xs.data, incx, &place));
  expect(place == std::max_element(sizes.begin(), sizes.end()) - sizes.begin() + !!forwards, "amax");
  OK(FIND(amin)(handle, n, xs.data, incx, &place));
  expect(place == std::min_element(sizes.begin(), sizes.end()) - sizes.begin() + !!forwards, "amin");

  OK(BLAS(copy)(handle, n, xs.data, incx, ys.data, incy));
  for (int i = 0; i < n; i++) y(i) = x(i);
  ys.verify("copy");
}

void norms_stay_in_range() {
  for (double scale : {sizeof(Real) == 4 ? 0x1p100 : 0x1p900, sizeof(Real) == 4 ? 0x1p-100 : 0x1p-900}) {
    Matrix<T> x(2, 1);
    x(0) = 3 * scale, x(1) = -4 * scale, x.upload();
    Real length;
    OK(MEASURE(nrm2)(handle, 2, x.data, 1, &length));
    expect(std::abs(length / scale - 5) < tolerance, "nrm2 far from 1");
  }
}

void matrices_and_vectors(int m, int n, int incx, int incy) {
  Matrix<T> a(m, n, 2), xs(2 * std::max(m, n), 1, 2), ys(2 * std::max(m, n), 1, 2);
  for (cublasOperation_t operation : operations) {
    const int rows = operation ? n : m, depth = operation ? m : n;
    OK(BLAS(gemv)(handle, operation, m, n, &alpha, a.data, a.leading, xs.data, incx, &beta, ys.data, incy));
    for (int row = 0; row < rows; row++) {
      Wide& y = ys.element(row, rows, incy);
      y = wide_beta * y + wide_alpha * dot_product(
                                           depth, [&](int i) { return a.after(operation, row, i); },
                                           [&](int i) { return xs.element(i, depth, incx); });
    }
    ys.verify("gemv");
  }
  OK(BLAS(gemvBatched)(handle, CUBLAS_OP_N, m, n, &alpha, a.list, a.leading, xs.list, 1, &zero, ys.list, 1,
                       2));
  OK(BLAS(gemvStridedBatched)(handle, CUBLAS_OP_N, m, n, &alpha, a.data, a.leading, a.stride, xs.data, 1,
                              xs.stride, &beta, ys.data, 1, ys.stride, 2));
  for_each_element(m, 1, 2, [&](int row, int, int batch) {
    ys(row, 0, batch) =
        (1. + wide_beta) * wide_alpha *
        dot_product(n, [&](int i) { return a(row, i, batch); }, [&](int i) { return xs(i, 0, batch); });
  });
  ys.verify("gemv in batches");

  Matrix<T> us(2 * m, 1), vs(2 * n, 1), c(m, n);
#ifdef REAL
  OK(BLAS(ger)(handle, m, n, &alpha, us.data, incx, vs.data, incy, a.data, a.leading));
#else
  OK(BLAS(gerc)(handle, m, n, &alpha, us.data, incx, vs.data, incy, a.data, a.leading));
#endif
  for_each_element(m, n, 1, [&](int row, int column, int) {
    a(row, column) += wide_alpha * us.element(row, m, incx) * conj(vs.element(column, n, incy));
  });
  a.verify("ger");
  for (cublasSideMode_t side : sides) {
    OK(BLAS(dgmm)(handle, side, m, n, a.data, a.leading, (side ? vs : us).data, incx, c.data, c.leading));
    for_each_element(m, n, 1, [&](int row, int column, int) {
      c(row, column) = a(row, column) * (side ? vs.element(column, n, incx) : us.element(row, m, incx));
    });
    c.verify("dgmm");
  }
}

void symmetric(cublasFillMode_t fill) {
  const int n = 70, k = 9;
  Matrix<T> square(n, n), wide(k, n), tall(n, k), wide_out(k, n), tall_out(n, k);
  const auto mirrored = [&](int row, int column) {
    return is_in(fill, row, column) ? square(row, column) : square(column, row);
  };
  OK(BLAS(symm)(handle, CUBLAS_SIDE_LEFT, fill, n, k, &alpha, square.data, square.leading, tall.data,
                tall.leading, &zero, tall_out.data, tall_out.leading));
  OK(BLAS(symm)(handle, CUBLAS_SIDE_RIGHT, fill, k, n, &alpha, square.data, square.leading, wide.data,
                wide.leading, &zero, wide_out.data, wide_out.leading));
  for_each_element(n, k, 1, [&](int far, int near, int) {
    const auto line = [&](int i) { return mirrored(far, i); };
    tall_out(far, near) = wide_alpha * dot_product(n, line, [&](int i) { return tall(i, near); });
    wide_out(near, far) = wide_alpha * dot_product(n, line, [&](int i) { return wide(near, i); });
  });
  tall_out.verify("symm on the left"), wide_out.verify("symm on the right");
#ifdef REAL
  OK(BLAS(symv)(handle, fill, n, &alpha, square.data, square.leading, tall.data, 1, &beta, tall_out.data, 1));
  for (int row = 0; row < n; row++) tall_out(row) += wide_beta * tall_out(row);
  tall_out.verify("symv");
  OK(BLAS(syr)(handle, fill, n, &alpha, tall.data, 1, square.data, square.leading));
  for_each_element(n, n, 1, [&](int row, int column, int) {
    square(row, column) += is_in(fill, row, column) ? wide_alpha * tall(row) * tall(column) : 0;
  });
  square.verify("syr");
#endif
  for (cublasOperation_t operation : {CUBLAS_OP_N, CUBLAS_OP_T}) {
    Matrix<T>& a = operation ? wide : tall;
    OK(BLAS(syrk)(handle, fill, operation, n, k, &alpha, a.data, a.leading, &beta, square.data,
                  square.leading));
    for_each_element(n, n, 1, [&](int row, int column, int) {
      const Wide sum = dot_product(
          k, [&](int i) { return a.after(operation, row, i); },
          [&](int i) { return a.after(operation, column, i); });
      if (is_in(fill, row, column)) square(row, column) = wide_alpha * sum + wide_beta * square(row, column);
    });
    square.verify("syrk");
  }
}

// The solution is chosen first, and the right-hand side made of it.
void triangular(cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t operation,
                cublasDiagType_t diagonal, int size) {
  const int m = side ? 3 : size, n = side ? size : 3;
  Matrix<T> a(size, size, 2), b(m, n, 2), x(m, n, 2);
  for_each_element(size, size, 2, [&](int row, int column, int batch) {
    a(row, column, batch) = row == column ? 4 : a(row, column, batch) / double(4 * size);
  });
  a.upload();
  const auto used = [&](int row, int column, int batch) -> Wide {
    if (row == column && diagonal) return 1;
    return (operation ? is_in(fill, column, row) : is_in(fill, row, column))
               ? a.after(operation, row, column, batch)
               : 0;
  };
  const auto pose = [&] {
    for_each_element(m, n, 2, [&](int row, int column, int batch) {
      b(row, column, batch) = side ? dot_product(
                                         n, [&](int i) { return x(row, i, batch); },
                                         [&](int i) { return used(i, column, batch); })
                                   : dot_product(
                                         m, [&](int i) { return used(row, i, batch); },
                                         [&](int i) { return x(i, column, batch); });
    });
    b.upload();
  };
  const auto solved = [&](const char* what, int columns, int batches, Wide scale) {
    for_each_element(m, columns, batches, [&](int row, int column, int batch) {
      b(row, column, batch) = scale * x(row, column, batch);
    });
    b.verify(what, tolerance);
  };
  pose();
  OK(BLAS(trsm)(handle, side, fill, operation, diagonal, m, n, &alpha, a.data, a.leading, b.data, b.leading));
  solved("trsm", n, 1, wide_alpha), pose();
  OK(BLAS(trsmBatched)(handle, side, fill, operation, diagonal, m, n, &alpha, a.list, a.leading, b.list,
                       b.leading, 2));
  solved("trsm in batches", n, 2, wide_alpha), pose();
  if (side) return;
  OK(BLAS(trsv)(handle, fill, operation, diagonal, m, a.data, a.leading, b.data, 1));
  solved("trsv", 1, 1, 1);
}

void factors() {
  const int n = 40;
  Matrix<T> a(n, n, 2);
  Matrix<int> pivots(n, 1, 2, 0), singular(2, 1);
  for_each_element(n, n, 2, [&](int row, int column, int batch) {
    Wide& element = a(row, column, batch);
    element = batch && column == 5 ? 0 : element / 64. + (row == (7 * column + 3) % n ? 9. : 0.);
  });
  a.upload();
  OK(BLAS(getrfBatched)(handle, n, a.list, a.leading, pivots.data, singular.data, 2));
  for (int step = 0; step < n; step++) {
    int best = step;
    for (int row = step; row < n; row++)
      best = magnitude(a(row, step)) > magnitude(a(best, step)) ? row : best;
    pivots(step) = best + 1;
    for (int column = 0; column < n; column++) std::swap(a(step, column), a(best, column));
    for (int row = step + 1; row < n; row++) {
      a(row, step) /= a(step, step);
      for (int column = step + 1; column < n; column++) a(row, column) -= a(row, step) * a(step, column);
    }
  }
  // Only the first matrix has factors worth comparing.
  a.wanted.resize(a.stride), pivots.wanted.resize(n);
  singular(0) = 0, singular(1) = 6;
  a.verify("getrf", tolerance), pivots.verify("getrf's pivots"),
      singular.verify("getrf of a singular matrix");
}

void inverses(cublasOperation_t operation) {
  const int n = 12;
  Matrix<T> a(n, n), x(n, 3), b(n, 3), inverse(n, n), factored(n, n);
  Matrix<int> pivots(n, 1), singular(1, 1);
  for_each_element(n, n, 1, [&](int row, int column, int) {
    factored(row, column) = a(row, column) = a(row, column) / 8. + (row == (5 * column + 3) % n ? 9. : 0.);
  });
  for_each_element(n, 3, 1, [&](int row, int column, int) {
    b(row, column) = dot_product(
        n, [&](int i) { return a.after(operation, row, i); }, [&](int i) { return x(i, column); });
  });
  a.upload(), b.upload(), factored.upload();
  int info = -1;
  OK(BLAS(getrfBatched)(handle, n, factored.list, a.leading, pivots.data, singular.data, 1));
  OK(BLAS(getrsBatched)(handle, operation, n, 3, factored.list, a.leading, pivots.data, b.list, b.leading,
                        &info, 1));
  for_each_element(n, 3, 1, [&](int row, int column, int) { b(row, column) = x(row, column); });
  b.verify("getrs", tolerance), expect(!info, "getrs's info");
  OK(BLAS(getriBatched)(handle, n, factored.list, a.leading, pivots.data, inverse.list, a.leading,
                        singular.data, 1));
  OK(BLAS(gemm)(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &alpha, a.data, a.leading, inverse.data, a.leading,
                &zero, factored.data, a.leading));
  for_each_element(n, n, 1,
                   [&](int row, int column, int) { factored(row, column) = row == column ? wide_alpha : 0; });
  factored.verify("getri", tolerance);
}

void products(cublasOperation_t transa, cublasOperation_t transb) {
  Factors<T, T> f(transa, transb, 67, 18, 21, 3);
  auto &a = f.a, &b = f.b, &c = f.c;
  OK(BLAS(gemm)(handle, transa, transb, f.m, f.n, f.k, &alpha, a.data, a.leading, b.data, b.leading, &beta,
                c.data, c.leading));
  f.verify("gemm", wide_alpha, wide_beta);
  OK(BLAS(gemmBatched)(handle, transa, transb, f.m, f.n, f.k, &alpha, a.list, a.leading, b.list, b.leading,
                       &beta, c.list, c.leading, 3));
  f.verify("gemm in listed batches", wide_alpha, wide_beta, 3);
  for_each_element(f.m, f.n, 3, [&](int row, int column, int batch) { c(row, column, batch) = NAN; });
  c.upload();
  OK(BLAS(gemmStridedBatched)(handle, transa, transb, f.m, f.n, f.k, &alpha, a.data, a.leading, a.stride,
                              b.data, b.leading, b.stride, &zero, c.data, c.leading, c.stride, 3));
  f.verify("gemm in strided batches, over NaNs", wide_alpha, 0, 3);

  Matrix<T> left(transa ? f.n : f.m, transa ? f.m : f.n), right(transb ? f.n : f.m, transb ? f.m : f.n);
  OK(BLAS(geam)(handle, transa, transb, f.m, f.n, &alpha, left.data, left.leading, &beta, right.data,
                right.leading, c.data, c.leading));
  for_each_element(f.m, f.n, 1, [&](int row, int column, int) {
    c(row, column) =
        wide_alpha * left.after(transa, row, column) + wide_beta * right.after(transb, row, column);
  });
  c.verify("geam");
}

void scales_on_the_device() {
  Matrix<T> scales(3, 1), x(100, 1), y(100, 1);
  scales(0) = wide_alpha, scales.upload();
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  OK(BLAS(axpy)(handle, 100, scales.data, x.data, 1, y.data, 1));
  for (int i = 0; i < 100; i++) y(i) += wide_alpha * x(i);
  Matrix<Real> sum(1, 1);
  OK(MEASURE(asum)(handle, 100, y.data, 1, sum.data));
  sum(0) = dot_product(100, [&](int i) { return magnitude(y(i)); }, [](int) { return Wide(1); });
  y.verify("axpy by a device's scale"), sum.verify("asum into a device's memory");
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
}

int main() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  OK(cublasCreate(&handle));
  OK(cublasSetStream(handle, stream));
  vectors(0, 1, 1), vectors(1, 1, 1), vectors(9001, 1, 1), vectors(300, 2, -3), vectors(70, -1, 1);
  norms_stay_in_range();
  matrices_and_vectors(70, 45, 1, 1), matrices_and_vectors(5, 130, -2, 2);
  for (cublasFillMode_t fill : fills) {
    symmetric(fill);
    for (cublasSideMode_t side : sides)
      for (cublasOperation_t operation : operations)
        triangular(side, fill, operation, cublasDiagType_t(operation == CUBLAS_OP_T),
                   operation || side ? 16 : 300);
  }
  factors();
  for (cublasOperation_t operation : operations) inverses(operation);
  for (cublasOperation_t transa : operations)
    for (cublasOperation_t transb : operations) products(transa, transb);
  scales_on_the_device();
  OK(cublasDestroy(handle));
  return finish();
}
