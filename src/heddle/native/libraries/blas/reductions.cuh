// Sums and searches over a vector, in an order that depends only on its length.
#pragma once

#include "numbers.cuh"

namespace heddle::blas {

struct Partial {
  Number value;
  int place;  // of what a search found, from 1; or 0
};
static_assert(sizeof(Partial) <= partial_result_bytes);

__device__ inline Partial joined(Reduction reduction, Partial a, Partial b) {
  if (reduction != Reduction::extent && reduction < Reduction::largest) return {a.value + b.value, 0};
  const Real x = Of::real(a.value), y = Of::real(b.value);
  const bool is_better = (reduction == Reduction::smallest ? y < x : y > x) || (x == y && b.place < a.place);
  const bool takes_b = !a.place || (b.place && is_better);
  return {takes_b ? y : x, takes_b ? b.place : a.place};
}

// Every thread gets it.
__device__ inline Partial of_block(Reduction reduction, Partial own) {
  __shared__ Partial held[block_threads];
  __syncthreads();
  held[threadIdx.x] = own;
  for (unsigned half = block_threads / 2; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      held[threadIdx.x] = joined(reduction, held[threadIdx.x], held[threadIdx.x + half]);
  }
  __syncthreads();
  return held[0];
}

// A power of two that keeps every square that matters, and their sum, finite and normal.
__device__ inline Real norm_scale(const Reducing& reducing) {
  constexpr Real large = sizeof(Real) == 4 ? 0x1p40 : 0x1p400, change = sizeof(Real) == 4 ? 0x1p90 : 0x1p600;
  const Real extent = Of::real(element<Partial>(reducing.partial_results, most_partial_results).value);
  return extent > large ? 1 / change : extent < 1 / large ? change : 1;
}

template <bool is_dense>
__device__ Partial of_thread(const Reducing& reducing) {
  const Reduction reduction = reducing.reduction;
  const Matrix<is_dense> x(reducing.x, 0), y(reducing.y, 0);
  const Real scale = reduction == Reduction::norm ? norm_scale(reducing) : 1;
  const int64_t share = ((reducing.count - 1) / gridDim.x / block_threads + 1) * block_threads;
  const int64_t end = min(reducing.count, (blockIdx.x + 1) * share);
  Partial total = {0, 0};
#pragma unroll 2
  for (int64_t start = blockIdx.x * share; start < end; start += block_threads) {
    const int64_t i = start + threadIdx.x;
    if (i >= end) continue;
    const Number value = x(i);
    const Real real = size_of(Of::real(value)) * scale, imaginary = size_of(Of::imaginary(value)) * scale;
    const Number term = reduction == Reduction::dot      ? value * y(i)
                        : reduction == Reduction::norm   ? Number(real * real + imaginary * imaginary)
                        : reduction == Reduction::extent ? Number(real > imaginary ? real : imaginary)
                                                         : Number(real + imaginary);
    total = joined(reduction, total, {term, int(i) + 1});
  }
  return total;
}

extern "C" __global__ void __launch_bounds__(block_threads) reduce_parts(Reducing reducing) {
  const bool is_dense = reducing.x.row_step == 1 && reducing.y.row_step == 1;
  const Partial total =
      of_block(reducing.reduction, is_dense ? of_thread<true>(reducing) : of_thread<false>(reducing));
  if (!threadIdx.x) element<Partial>(reducing.partial_results, blockIdx.x) = total;
}

extern "C" __global__ void __launch_bounds__(block_threads) reduce_whole(Reducing reducing) {
  const Reduction reduction = reducing.reduction;
  Partial total = {0, 0};
  for (int i = threadIdx.x; i < reducing.blocks; i += block_threads)
    total = joined(reduction, total, element<Partial>(reducing.partial_results, i));
  total = of_block(reduction, total);
  if (threadIdx.x) return;
  const View& result = reducing.result;
  if (reduction == Reduction::norm) total.value = sqrt(Of::real(total.value)) / norm_scale(reducing);
  if (reduction == Reduction::extent) {
    element<Partial>(reducing.partial_results, most_partial_results) = total;
  } else if (reduction >= Reduction::largest) {
    element<int>(result.data, 0) = total.place;
  } else if (is_complex && is_real(result.type)) {
    element<Real>(result.data, 0) = Of::real(total.value);
  } else {
    store(result.data, result.type, 0, total.value);
  }
}

}  // namespace heddle::blas
