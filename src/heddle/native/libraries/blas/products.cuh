// The kernels whose result goes through an `Ending`.
#pragma once

#include "numbers.cuh"

namespace heddle::blas {

template <bool is_dense = false>
class Finisher {
 public:
  __device__ Finisher(const Ending& ending, int64_t batch)
      : alpha_(value_of(ending.alpha)),
        beta_(value_of(ending.beta)),
        addend_(ending.addend, batch),
        out_(ending.out, batch),
        bias_(ending.bias, batch),
        before_activation_(ending.before_activation, batch),
        written_(ending.written),
        activation_(ending.activation),
        needs_value_(ending.always_multiplies || !(alpha_ == Number(0))) {}

  __device__ bool needs_value() const { return needs_value_; }

  __device__ Number sum(int64_t row, int64_t column, Number value) const {
    value = scaled(alpha_, value);
    if (addend_ && !(beta_ == Number(0))) value = value + scaled(beta_, addend_(row, column));
    return is_mixed && bias_ ? value + bias_(row, column) : value;
  }

  __device__ void write(int64_t row, int64_t column, Number sum) const {
    if (is_mixed && before_activation_) before_activation_.set(row, column, sum);
    if (is_mixed && activation_ != Activation::none) sum = Real(activated(Of::real(sum)));
    if (written_ == Half::neither || (written_ == Half::lower ? row >= column : row <= column))
      out_.set(row, column, sum);
  }

 private:
  __device__ float activated(float x) const {
    if (activation_ == Activation::relu) return x < 0 ? 0 : x;
    return 0.5f * x * (1 + tanhf(0.7978845608f * (x + 0.044715f * x * x * x)));
  }

  const Number alpha_, beta_;
  const Matrix<is_dense> addend_, out_, bias_, before_activation_;
  const Half written_;
  const Activation activation_;
  const bool needs_value_;
};

// Blocks are numbered down the rows first, then along the columns, then through the batches.
struct Tile {
  __device__ Tile(const Ending& ending, unsigned rows, unsigned columns) {
    const unsigned down = (unsigned(ending.rows) + rows - 1) / rows,
                   across = (unsigned(ending.columns) + columns - 1) / columns;
    top = blockIdx.x % down * rows, left = blockIdx.x / down % across * columns,
    batch = blockIdx.x / down / across;
  }

  int64_t top, left, batch;
};

// It reads all its elements first, since the compiler cannot know that a write leaves the next alone.
template <bool is_dense>
__device__ __forceinline__ void combine_elements(const Product& product) {
  const Tile tile(product.ending, block_threads * elements_per_thread, 1);
  const Matrix<is_dense> a(product.a, tile.batch), b(product.b, tile.batch);
  const Finisher<is_dense> finisher(product.ending, tile.batch);
  Number sums[elements_per_thread] = {};
#pragma unroll
  for (int i = 0; i < elements_per_thread; i++) {
    const int64_t row = tile.top + i * block_threads + threadIdx.x;
    if (row >= product.ending.rows) continue;
    const Number value = !finisher.needs_value() ? Number(0)
                         : b                     ? a(row, tile.left) * b(row, tile.left)
                                                 : a(row, tile.left);
    sums[i] = finisher.sum(row, tile.left, value);
  }
#pragma unroll
  for (int i = 0; i < elements_per_thread; i++) {
    const int64_t row = tile.top + i * block_threads + threadIdx.x;
    if (row < product.ending.rows) finisher.write(row, tile.left, sums[i]);
  }
}

extern "C" __global__ void __launch_bounds__(block_threads) combine(Product product) {
  combine_elements<false>(product);
}

extern "C" __global__ void __launch_bounds__(block_threads) combine_dense(Product product) {
  combine_elements<true>(product);
}

// For all that the library GEMM does not do.
extern "C" __global__ void __launch_bounds__(block_threads) multiply_matrices(Product product) {
  constexpr int side = 16, own = product_tile / side;
  __shared__ Number from_a[side][product_tile + 1], from_b[side][product_tile + 1];
  const Ending& ending = product.ending;
  const Tile tile(ending, product_tile, product_tile);
  const Matrix<> a(product.a, tile.batch), b(product.b, tile.batch);
  const Finisher<> finisher(ending, tile.batch);
  const int x = threadIdx.x % side, y = threadIdx.x / side;
  const int64_t depth = finisher.needs_value() ? product.depth : 0;
  Number sums[own][own] = {};
  for (int64_t start = 0; start < depth; start += side) {
#pragma unroll 1
    for (int part = 0; part < product_tile; part += side) {
      const int64_t row = tile.top + part + x, column = tile.left + part + y;
      from_a[y][part + x] = row < ending.rows && start + y < depth ? a(row, start + y) : Number(0);
      from_b[x][part + y] = column < ending.columns && start + x < depth ? b(start + x, column) : Number(0);
    }
    __syncthreads();
#pragma unroll 2
    for (int k = 0; k < side; k++) {
#pragma unroll
      for (int i = 0; i < own * own; i++) {
        Number& sum = sums[i % own][i / own];
        sum = sum + from_a[k][i % own * side + x] * from_b[k][i / own * side + y];
      }
    }
    __syncthreads();
  }
  Number finished[own * own];  // apart, so that the sums stay in registers and the ending is compiled once
#pragma unroll
  for (int i = 0; i < own * own; i++) finished[i] = sums[i % own][i / own];
#pragma unroll 1
  for (int i = 0; i < own * own; i++) {
    const int64_t row = tile.top + i % own * side + x, column = tile.left + i / own * side + y;
    if (row < ending.rows && column < ending.columns)
      finisher.write(row, column, finisher.sum(row, column, finished[i]));
  }
}

// A warp's lanes go down the rows or along the depth, whichever way memory runs.
extern "C" __global__ void __launch_bounds__(block_threads) multiply_vector(Product product) {
  constexpr int warps = block_threads / 32;
  __shared__ Number parts[vector_tile][33];
  const Ending& ending = product.ending;
  const Tile tile(ending, vector_tile, 1);
  const Finisher<> finisher(ending, tile.batch);
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const int64_t depth = finisher.needs_value() ? product.depth : 0;
  const Matrix<> x(product.b, tile.batch);
  const bool is_general = product.a.stored == Half::neither,
             goes_down = is_general && product.a.row_step == 1;
  // The rounds are the same in every lane, so that the CPU can see which addresses are neighbours.
  const auto along_depth = [&](auto term) {
#pragma unroll 1
    for (int line = warp; line < vector_tile; line += warps) {
      Number sum = 0;
#pragma unroll 4
      for (int64_t start = 0; start < (tile.top + line < ending.rows ? depth : 0); start += 32) {
        if (start + lane < depth) sum = sum + term(tile.top + line, start + lane);
      }
      parts[line][lane] = sum;
    }
  };
  if (goes_down) {
    const Matrix<true> a(product.a, tile.batch);
    Number sum = 0;
    if (tile.top + lane < ending.rows) {
#pragma unroll 4
      for (int64_t k = warp; k < depth; k += warps) sum = sum + a(tile.top + lane, k) * x(k);
    }
    parts[lane][warp] = sum;
  } else if (is_general && product.a.column_step == 1 && product.b.row_step == 1) {
    View turned = product.a;
    turned.column_step = turned.row_step;
    const Matrix<true> a(turned, tile.batch), dense_x(product.b, tile.batch);
    along_depth([&](int64_t row, int64_t k) { return a(k, row) * dense_x(k); });
  } else {
    const Matrix<> a(product.a, tile.batch);
    along_depth([&](int64_t row, int64_t k) { return a(row, k) * x(k); });
  }
  __syncthreads();
  const int64_t row = tile.top + threadIdx.x;
  if (threadIdx.x >= vector_tile || row >= ending.rows) return;
  Number sum = 0;
  for (int i = 0; i < (goes_down ? warps : 32); i++) sum = sum + parts[threadIdx.x][i];
  finisher.write(row, 0, finisher.sum(row, 0, sum));
}

}  // namespace heddle::blas
