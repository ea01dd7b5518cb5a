#include "routines.h"

#include <algorithm>

namespace heddle::blas {
namespace {

constexpr Scale one = {1}, zero = {0};

bool is_left(cublasSideMode_t side) {
  require_valid(unsigned(side) <= CUBLAS_SIDE_RIGHT);
  return side == CUBLAS_SIDE_LEFT;
}

View symmetric(View view, cublasFillMode_t fill) {
  view.stored = half_of(fill);
  return view;
}

View conjugate_if(bool conjugates, View view) {
  view.is_conjugate = conjugates;
  return view;
}

}  // namespace

Half half_of(cublasFillMode_t fill) {
  require_valid(unsigned(fill) <= CUBLAS_FILL_MODE_UPPER);
  return fill == CUBLAS_FILL_MODE_LOWER ? Half::lower : Half::upper;
}

View Operand::matrix(int rows, int columns, cublasOperation_t operation) const {
  require_valid(rows >= 0 && columns >= 0 && unsigned(operation) <= CUBLAS_OP_C);
  require_valid(step() >= std::max(1, operation == CUBLAS_OP_N ? rows : columns));
  return operation == CUBLAS_OP_N ? view : conjugate_if(operation == CUBLAS_OP_C, transposed(view));
}

View Operand::vector(int count) const {
  View column = view;
  column.row_step = step(), column.column_step = 0;
  column.origin = step() < 0 ? (1 - int64_t(count)) * step() : 0;
  return column;
}

Ending Routines::update(int rows, int columns, int batches, Place alpha, Place beta, View out) const {
  require_valid(batches >= 0);
  if (!rows || !columns || !batches) return {0, 0, 0, zero, zero, out, out};
  require_valid(out.data);
  return {rows, columns, batches, scale(alpha), scale(beta), out, out};
}

void Routines::axpy(int n, Place alpha, Operand x, Operand y) const {
  if (n > 0) launcher_.combine({x.vector(n), {}, 0, {n, 1, 1, scale(alpha), one, y.vector(n), y.vector(n)}});
}

// Unlike other scales, this one multiplies even if it is 0, and so keeps a NaN.
void Routines::scal(int n, Place alpha, Operand x) const {
  if (n <= 0 || x.step() <= 0) return;
  Ending ending = {n, 1, 1, scale(alpha), zero, {}, x.vector(n)};
  ending.always_multiplies = true;
  launcher_.combine({x.vector(n), {}, 0, ending});
}

void Routines::copy(int n, Operand x, Operand y) const {
  if (n > 0) launcher_.combine({x.vector(n), {}, 0, {n, 1, 1, one, zero, {}, y.vector(n)}});
}

void Routines::swap(int n, Operand x, Operand y) const {
  if (n > 0)
    launcher_.launch("rotate", x.view.type, pieces(n, block_threads),
                     Rotation{n, x.vector(n), y.vector(n), zero, zero, true});
}

void Routines::rot(int n, Operand x, Operand y, Place cosine, Place sine) const {
  if (n > 0)
    launcher_.launch("rotate", x.view.type, pieces(n, block_threads),
                     Rotation{n, x.vector(n), y.vector(n), scale(cosine), scale(sine), false});
}

void Routines::dot(int n, Operand x, bool conjugates, Operand y, Place result) const {
  require_valid(result.address);
  const View out = {result.address, 0, 0, 0, result.type};
  launcher_.reduce(
      {Reduction::dot, std::max(n, 0), conjugate_if(conjugates, x.vector(n)), y.vector(n), out, nullptr, 0},
      !is_on_device());
}

void Routines::reduce(Reduction reduction, int n, Operand x, Place result) const {
  require_valid(result.address);
  const View out = {result.address, 0, 0, 0, result.type};
  launcher_.reduce({reduction, x.step() > 0 ? std::max(n, 0) : 0, x.vector(n), x.vector(n), out, nullptr, 0},
                   !is_on_device());
}

void Routines::gemv(cublasOperation_t operation, int m, int n, int batches, Place alpha, Operand a, Operand x,
                    Place beta, Operand y) const {
  const int rows = operation == CUBLAS_OP_N ? m : n, depth = operation == CUBLAS_OP_N ? n : m;
  const View matrix = a.matrix(rows, depth, operation);
  require_valid(x.step() && y.step());
  // With no columns, the BLAS leaves y unscaled.
  launcher_.multiply_vector(
      {matrix, x.vector(depth), depth, update(depth ? rows : 0, 1, batches, alpha, beta, y.vector(rows))});
}

void Routines::symv(cublasFillMode_t fill, int n, Place alpha, Operand a, Operand x, Place beta,
                    Operand y) const {
  require_valid(x.step() && y.step());
  launcher_.multiply_vector(
      {symmetric(a.matrix(n, n), fill), x.vector(n), n, update(n, 1, 1, alpha, beta, y.vector(n))});
}

void Routines::ger(int m, int n, Place alpha, Operand x, Operand y, bool conjugates, Operand a,
                   Half written) const {
  const View out = a.matrix(m, n);
  require_valid(x.step() && y.step());
  if (m && n)
    launcher_.combine({x.vector(m),
                       conjugate_if(conjugates, transposed(y.vector(n))),
                       0,
                       {m, n, 1, scale(alpha), one, out, out, written}});
}

void Routines::solve(Triangle triangle, View a, View b, int rows, int columns, int batches, Scale alpha,
                     bool is_transposed) const {
  require_valid(unsigned(triangle.diagonal) <= CUBLAS_DIAG_UNIT && batches >= 0);
  const bool is_lower =
      (half_of(triangle.fill) == Half::lower) ^ (triangle.operation != CUBLAS_OP_N) ^ is_transposed;
  const Solving solving = {a, b, rows, columns, alpha, is_lower, triangle.diagonal == CUBLAS_DIAG_UNIT};
  require_valid(!rows || !columns || !batches || (b.data && (a.data || !(alpha.real || alpha.imaginary))));
  if (rows) launcher_.launch("solve", b.type, int64_t(columns) * batches, solving);
}

void Routines::trsv(Triangle triangle, int n, Operand a, Operand x) const {
  require_valid(x.step());
  solve(triangle, a.matrix(n, n, triangle.operation), x.vector(n), n, 1, 1, one, false);
}

void Routines::trsm(cublasSideMode_t side, Triangle triangle, int m, int n, int batches, Place alpha,
                    Operand a, Operand b) const {
  const View right = b.matrix(m, n);
  if (is_left(side))
    return solve(triangle, a.matrix(m, m, triangle.operation), right, m, n, batches, scale(alpha), false);
  solve(triangle, transposed(a.matrix(n, n, triangle.operation)), transposed(right), n, m, batches,
        scale(alpha), true);
}

void Routines::gemm(Shape shape, Place alpha, Operand a, Operand b, Place beta, Operand c,
                    bool allows_tf32) const {
  const auto [transa, transb, m, n, k, batches] = shape;
  const int mode = context_.math_mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  allows_tf32 |= mode == CUBLAS_TF32_TENSOR_OP_MATH || mode == CUBLAS_TENSOR_OP_MATH;
  launcher_.multiply(
      {a.matrix(m, k, transa), b.matrix(k, n, transb), k, update(m, n, batches, alpha, beta, c.matrix(m, n))},
      allows_tf32);
}

void Routines::gemm(Shape shape, const void* alpha, Operand a, Operand b, const void* beta, Operand c,
                    cublasComputeType_t compute, cublasGemmAlgo_t algorithm) const {
  require_valid(algorithm >= CUBLAS_GEMM_DEFAULT && algorithm <= CUBLAS_GEMM_ALGO15_TENSOR_OP);
  const cudaDataType type = scale_type_of(compute, a.view.type, b.view.type, c.view.type);
  gemm(shape, {alpha, type}, a, b, {beta, type}, c, allows_tf32(compute));
}

void Routines::symm(cublasSideMode_t side, cublasFillMode_t fill, int m, int n, Place alpha, Operand a,
                    Operand b, Place beta, Operand c) const {
  const int size = is_left(side) ? m : n;
  const View square = symmetric(a.matrix(size, size), fill), other = b.matrix(m, n);
  launcher_.multiply({is_left(side) ? square : other, is_left(side) ? other : square, size,
                      update(m, n, 1, alpha, beta, c.matrix(m, n))});
}

void Routines::syrk(cublasFillMode_t fill, cublasOperation_t operation, int n, int k, Place alpha, Operand a,
                    Place beta, Operand c) const {
  const View factor = conjugate_if(false, a.matrix(n, k, operation));
  Ending ending = update(n, n, 1, alpha, beta, c.matrix(n, n));
  ending.written = half_of(fill);
  launcher_.multiply({factor, transposed(factor), k, ending});
}

void Routines::geam(cublasOperation_t transa, cublasOperation_t transb, int m, int n, Place alpha, Operand a,
                    Place beta, Operand b, Operand c) const {
  Ending ending = update(m, n, 1, alpha, beta, c.matrix(m, n));
  const View first = a.matrix(m, n, transa);
  ending.addend = b.matrix(m, n, transb);
  for (const View& view : {first, ending.addend})  // In place, an element must stay where it is.
    require_valid(view.data != c.view.data || (view.row_step == 1 && view.column_step == c.step()));
  launcher_.combine({first, {}, 0, ending});
}

void Routines::dgmm(cublasSideMode_t side, int m, int n, Operand a, Operand x, Operand c) const {
  const View diagonal = is_left(side) ? x.vector(m) : transposed(x.vector(n));
  launcher_.combine({a.matrix(m, n), diagonal, 0, {m, n, 1, one, zero, {}, c.matrix(m, n)}});
}

void Routines::getrf(int n, int batches, Operand a, int* pivots, int* singular) const {
  const View matrix = a.matrix(n, n);
  require_valid(batches >= 0);
  if (n) launcher_.launch("factor", matrix.type, batches, Factoring{matrix, n, pivots, singular});
}

// With `singular`, the right-hand side is the identity.
void Routines::getrs(cublasOperation_t operation, int n, int columns, int batches, Operand a,
                     const int* pivots, Operand b, int* singular) const {
  const View factors = a.matrix(n, n, operation), right = b.matrix(n, columns);
  require_valid(batches >= 0);
  const bool is_turned = operation != CUBLAS_OP_N;
  const Triangle lower = {CUBLAS_FILL_MODE_LOWER, operation, CUBLAS_DIAG_UNIT},
                 upper = {CUBLAS_FILL_MODE_UPPER, operation, CUBLAS_DIAG_NON_UNIT};
  const Pivoting pivoting = {factors, right, n, columns, pivots, is_turned, singular};
  if (!is_turned && n) launcher_.launch("pivot", right.type, batches, pivoting);
  for (Triangle triangle : {is_turned ? upper : lower, is_turned ? lower : upper})
    solve(triangle, factors, right, n, columns, batches, one, false);
  if (is_turned && n) launcher_.launch("pivot", right.type, batches, pivoting);
}

}  // namespace heddle::blas
