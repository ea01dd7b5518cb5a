// Rotations, triangular systems and LU factors.
#pragma once

#include "reductions.cuh"

namespace heddle::blas {

extern "C" __global__ void __launch_bounds__(block_threads) rotate(Rotation rotation) {
  const int64_t i = int64_t(blockIdx.x) * block_threads + threadIdx.x;
  if (i >= rotation.count) return;
  const Matrix<> xs(rotation.x, 0), ys(rotation.y, 0);
  const Number x = xs(i), y = ys(i), cosine = value_of(rotation.cosine), sine = value_of(rotation.sine);
  xs.set(i, 0, rotation.only_swaps ? y : cosine * x + sine * y);
  ys.set(i, 0, rotation.only_swaps ? x : cosine * y - sine * x);
}

// A block has one column. Each row belongs to one thread throughout.
extern "C" __global__ void __launch_bounds__(block_threads) solve(Solving solving) {
  __shared__ Number solved[2];
  const int64_t column = blockIdx.x % unsigned(solving.columns),
                batch = blockIdx.x / unsigned(solving.columns), rows = solving.rows;
  const Matrix<> a(solving.a, batch), b(solving.b, batch);
  const Number alpha = value_of(solving.alpha);
  const bool is_zero = alpha == Number(0);
  for (int64_t row = threadIdx.x; row < rows; row += block_threads)
    b.set(row, column, is_zero ? alpha : scaled(alpha, b(row, column)));
  for (int64_t step = 0; step < (is_zero ? 0 : rows); step++) {
    const int64_t known = solving.is_lower ? step : rows - 1 - step;
    if (known % block_threads == threadIdx.x) {
      solved[step % 2] = solving.has_unit_diagonal ? b(known, column) : b(known, column) / a(known, known);
      b.set(known, column, solved[step % 2]);
    }
    __syncthreads();
    for (int64_t row = threadIdx.x; row < rows; row += block_threads) {
      if (solving.is_lower ? row > known : row < known)
        b.set(row, column, b(row, column) - a(row, known) * solved[step % 2]);
    }
  }
}

// A block has one matrix, and a thread some of its columns.
extern "C" __global__ void __launch_bounds__(block_threads) pivot(Pivoting pivoting) {
  const Matrix<> a(pivoting.a, blockIdx.x), b(pivoting.b, blockIdx.x);
  const int size = pivoting.size;
  for (int column = threadIdx.x; column < pivoting.columns; column += block_threads) {
    for (int row = 0; row < size && pivoting.singular; row++) b.set(row, column, Real(row == column));
    for (int step = 0; step < size && pivoting.pivots; step++) {
      const int row = pivoting.undoes ? size - 1 - step : step,
                other = pivoting.pivots[int64_t(blockIdx.x) * size + row] - 1;
      const Number moved = b(other, column);
      b.set(other, column, b(row, column)), b.set(row, column, moved);
    }
  }
  if (threadIdx.x || !pivoting.singular) return;
  int regular = 0;
  while (regular < size && !(a(regular, regular) == Number(0))) regular++;
  pivoting.singular[blockIdx.x] = regular < size ? regular + 1 : 0;
}

// A block has one matrix.
extern "C" __global__ void __launch_bounds__(block_threads) factor(Factoring factoring) {
  const Matrix<true> a(factoring.a, blockIdx.x);
  const int size = factoring.size, thread = threadIdx.x;
  int singular = 0;
  for (int step = 0; step < size; step++) {
    if (factoring.pivots) {
      Partial best = {0, 0};
      for (int row = step + thread; row < size; row += block_threads)
        best = joined(Reduction::largest, best, {magnitude(a(row, step)), row + 1});
      const int chosen = of_block(Reduction::largest, best).place - 1;
      if (!thread) factoring.pivots[int64_t(blockIdx.x) * size + step] = chosen + 1;
      for (int column = thread; column < size; column += block_threads) {
        const Number moved = a(chosen, column);
        a.set(chosen, column, a(step, column)), a.set(step, column, moved);
      }
      __syncthreads();
    }
    const Number pivot = a(step, step);
    if (pivot == Number(0) && !singular) singular = step + 1;
    for (int row = step + 1 + thread; row < size && !(pivot == Number(0)); row += block_threads)
      a.set(row, step, a(row, step) / pivot);
    __syncthreads();
    for (int column = step + 1 + thread / 32; column < size; column += block_threads / 32) {
      for (int row = step + 1 + thread % 32; row < size; row += 32)
        a.set(row, column, a(row, column) - a(row, step) * a(step, column));
    }
    __syncthreads();
  }
  if (!thread && factoring.singular) factoring.singular[blockIdx.x] = singular;
}

}  // namespace heddle::blas
