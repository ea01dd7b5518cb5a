// One of each kind of GEMM that is recovered. PART chooses some, so that the tests can build side by side.
#include "common.cuh"

constexpr int M = 64, N = 96, K = 1152;

struct Problem {
  const void *a, *b;
  void* c;
  int lda, ldb, ldc, depth;
  long long a_batch, b_batch, c_batch;
};

// A warp for each tile of 16 x 8, with plain loads from global memory, in batches.
template <class T, class Sum, bool a_by_rows, bool b_by_rows, bool c_by_rows>
__global__ void direct(Problem p) {
  constexpr int run = 4 / sizeof(T);
  const T *a = (const T*)p.a + blockIdx.z * p.a_batch, *b = (const T*)p.b + blockIdx.z * p.b_batch;
  const int lane = threadIdx.x, top = (blockIdx.x * blockDim.y + threadIdx.y) * 16, left = blockIdx.y * 8;
  auto word = [&](const T* matrix, int leading, bool along_depth, int line, int depth) {
    T elements[run];
    for (int i = 0; i < run; i++)
      elements[i] = matrix[along_depth ? line * leading + depth + i : (depth + i) * leading + line];
    uint32_t bits;
    memcpy(&bits, elements, 4);
    return bits;
  };
  Sum sums[4] = {};
  for (int at = lane % 4 * run, step = 0; step < p.depth / (8 * run); step++, at += 8 * run) {
    uint32_t x[4];
    for (int e = 0; e < 4; e++)
      x[e] = word(a, p.lda, a_by_rows, top + lane / 4 + e % 2 * 8, at + e / 2 * 4 * run);
    mma(T(), sums, x, word(b, p.ldb, !b_by_rows, left + lane / 4, at),
        word(b, p.ldb, !b_by_rows, left + lane / 4, at + 4 * run));
  }
  for (int e = 0; e < 4; e++) {
    const int row = top + lane / 4 + e / 2 * 8, column = left + lane % 4 * 2 + e % 2;
    ((Sum*)p.c)[blockIdx.z * p.c_batch + (c_by_rows ? row * p.ldc + column : column * p.ldc + row)] = sums[e];
  }
}

template <class T, class Sum, bool a_by_rows, bool b_by_rows, bool c_by_rows = true>
void run_direct(const char* name, float unit = 1) {
  constexpr int batches = 3, lda = (a_by_rows ? K : M) + 16, ldb = (b_by_rows ? N : K) + 32,
                ldc = (c_by_rows ? N : M) + 4;
  constexpr int a_batch = lda * (a_by_rows ? M : K), b_batch = ldb * (b_by_rows ? K : N),
                c_batch = ldc * (c_by_rows ? M : N);
  Buffer<T> a(batches * a_batch, 1, unit), b(batches * b_batch, 2);
  Buffer<Sum> c(batches * c_batch, 3);
  const Problem problem = {(T*)a, (T*)b, (Sum*)c, lda, ldb, ldc, K, a_batch, b_batch, c_batch};
  direct<T, Sum, a_by_rows, b_by_rows, c_by_rows><<<dim3(M / 32, N / 8, batches), dim3(32, 2)>>>(problem);
  c.print(name);
}

// A is stored by k and B by rows, so both take ldmatrix.trans. The grid goes down groups of rows.
template <int stages>
__global__ void grouped(const half* a, const half* b, float* c, size_t m, size_t n, size_t k, int group) {
  extern __shared__ half ring[][2][16][40];
  const int thread = threadIdx.x, lane = thread % 32, warp = thread / 32;
  const int down = m / 32, across = n / 32, first = blockIdx.x / (group * across) * group;
  const int height = min(down - first, group), within = blockIdx.x % (group * across);
  const size_t top = (first + within % height) * 32, left = within / height * 32;
  const int steps = (k + 15) / 16, side = thread / 64, line = thread % 64 / 4, chunk = thread % 4 * 8;
  const half* from = side ? b + line * n + left + chunk : a + line * m + top + chunk;
  int filled = 0, used = 0;
  auto fetch = [&](int step) {
    copy_async(&ring[filled][side][line][chunk], from + min(step, steps - 1) * 16 * (side ? n : m));
    commit_copies();
    filled = filled + 1 == stages ? 0 : filled + 1;
  };
  for (int step = 0; step < stages - 1; step++) fetch(step);
  float sums[2][4] = {};
  for (int step = 0; step < steps; step++) {
    wait_copies<stages - 2>();
    __syncthreads();
    fetch(step + stages - 1);
    uint32_t x[4], y[4];
    load_four_transposed(x, &ring[used][0][lane / 16 * 8 + lane % 8][warp / 2 * 16 + lane / 8 % 2 * 8]);
    load_four_transposed(y, &ring[used][1][lane % 16][warp % 2 * 16 + lane / 16 * 8]);
    for (int j = 0; j < 2; j++) mma(half(), sums[j], x, y[2 * j], y[2 * j + 1]);
    used = (used + 1) % stages;
  }
  for (int j = 0; j < 2; j++) {
    for (int h = 0; h < 2; h++) {
      const size_t row = top + warp / 2 * 16 + lane / 4 + h * 8,
                   column = left + warp % 2 * 16 + j * 8 + lane % 4 * 2;
      *(float2*)&c[row * n + column] = {sums[j][2 * h], sums[j][2 * h + 1]};
    }
  }
}

template <int stages>
void run_grouped(const char* name) {
  Buffer<half> a(N * K, 1), b(N * K, 2);
  Buffer<float> c(N * N, 3);
  grouped<stages><<<9, 128, stages * 2 * 16 * 40 * 2>>>(a, b, c, N, N, K, 2);
  c.print(name);
}

// wmma from global memory. Each sum goes through `finish`, with its row and column.
template <class T, class Fragment, class Sum, int side, int depth, class Out, class Finish>
__global__ void finishing(const T* a, const T* b, Out* c, int n, int k, Finish finish) {
  __shared__ __align__(32) Sum tile[side][side];
  const int top = blockIdx.y * side, left = blockIdx.x * side;
  wmma::fragment<wmma::accumulator, side, side, depth, Sum> sums;
  wmma::fill_fragment(sums, Sum(0));
  for (int at = 0; at < k; at += depth) {
    wmma::fragment<wmma::matrix_a, side, side, depth, Fragment, wmma::row_major> x;
    wmma::fragment<wmma::matrix_b, side, side, depth, Fragment, wmma::col_major> y;
    wmma::load_matrix_sync(x, a + top * k + at, k);
    wmma::load_matrix_sync(y, b + left * k + at, k);
    if constexpr (std::is_same_v<T, float>) {
      for (float& element : x.x) element = wmma::__float_to_tf32(element);
    }
    wmma::mma_sync(sums, x, y, sums);
  }
  wmma::store_matrix_sync(&tile[0][0], sums, side, wmma::mem_row_major);
  __syncwarp();
  for (int i = threadIdx.x; i < side * side; i += 32) {
    const int row = top + i / side, column = left + i % side;
    c[row * n + column] = finish(tile[i / side][i % side], row, column);
  }
}

template <class Out, class T = half, class Sum = float, class Fragment = T, int side = 16, int depth = 16,
          class Finish>
void run_finishing(const char* name, Finish finish, float unit = 1) {
  Buffer<T> a(M * K, 1, unit), b(N * K, 2);
  Buffer<Out> c(M * N, 3);
  finishing<T, Fragment, Sum, side, depth, Out><<<dim3(N / side, M / side), 32>>>(a, b, c, N, K, finish);
  c.print(name);
}

// Floats become halves on their way into two stages.
__global__ void converting(const float* a, const float* b, half* c, int n, int k) {
  __shared__ __align__(32) half tiles[2][2][16][16];
  const int top = blockIdx.y * 16, left = blockIdx.x * 16;
  auto fill = [&](int step) {
    for (int i = threadIdx.x; i < 256; i += 32) {
      tiles[step % 2][0][i / 16][i % 16] = a[(top + i / 16) * k + step * 16 + i % 16];
      tiles[step % 2][1][i / 16][i % 16] = b[(step * 16 + i / 16) * n + left + i % 16];
    }
  };
  wmma::fragment<wmma::accumulator, 16, 16, 16, half> sums;
  wmma::load_matrix_sync(sums, c + top * n + left, n, wmma::mem_row_major);
  fill(0);
  for (int step = 0; step < k / 16; step++) {
    __syncwarp();
    if (step + 1 < k / 16) fill(step + 1);
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> x;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> y;
    wmma::load_matrix_sync(x, &tiles[step % 2][0][0][0], 16);
    wmma::load_matrix_sync(y, &tiles[step % 2][1][0][0], 16);
    wmma::mma_sync(sums, x, y, sums);
  }
  wmma::store_matrix_sync(c + top * n + left, sums, n, wmma::mem_row_major);
}

// Its warps are numbered through the grid, and its block is deep. Its sizes but one are constants.
__global__ void numbered(const half* a, const half* b, half* c, int n, half alpha) {
  const int warp = (blockIdx.x * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y;
  const int top = warp / (n / 16) * 16, left = warp % (n / 16) * 16;
  auto sums = warp_product<half>(a + top * K, b + left, n, K);
  for (int i = 0; i < sums.num_elements; i += 2) {
    half2& pair = reinterpret_cast<half2&>(sums.x[i]);
    pair = __hmax2(__hmul2(pair, __half2half2(alpha)), __float2half2_rn(-3));
  }
  wmma::store_matrix_sync(c + top * n + left, sums, n, wmma::mem_row_major);
}

// Each fragment takes every second column, so that a lane has four neighbours. Its epilogue has switches.
__global__ void interleaved(const half* a, const half* b, float* c, const float* bias, int n, int k,
                            float beta) {
  extern __shared__ char unaligned[];
  const auto tile = (half(*)[16])((uintptr_t(unaligned) + 127) & ~uintptr_t(127));
  const int lane = threadIdx.x, top = blockIdx.y * 16, left = blockIdx.x * 16;
  float sums[2][4] = {};
  for (const half *from = a + (top + lane / 2) * k, *end = from + k; from < end; from += 16, b += 16) {
    __syncwarp();
    *(int4*)&tile[lane / 2][lane % 2 * 8] = *(const int4*)(from + lane % 2 * 8);
    *(int4*)&tile[16 + lane / 2][lane % 2 * 8] = *(const int4*)(b + (left + lane / 2) * k + lane % 2 * 8);
    __syncwarp();
    uint32_t x[4], y[4];
    load_four(x, &tile[lane % 16][lane / 16 * 8]);
    load_four(y, &tile[16 + lane % 8 * 2 + lane / 16][lane / 8 % 2 * 8]);
    for (int j = 0; j < 2; j++) mma(half(), sums[j], x, y[2 * j], y[2 * j + 1]);
  }
  for (int h = 0; h < 2; h++) {
    for (int e = 0; e < 4; e++) {
      const int row = top + lane / 4 + h * 8, column = left + lane % 4 * 4 + e;
      float value = sums[e % 2][2 * h + e / 2];
      if (beta != 0) value += beta * c[row * n + column];
      if (bias) value += bias[column];
      c[row * n + column] = value;
    }
  }
}

int main() {
  const Buffer<float> buffer(M * N, 4);
  [[maybe_unused]] const float* const extra = buffer;
#if PART == 0
  run_direct<half, float, true, true>("f16, rows by rows");
  run_direct<half, float, false, false>("f16, columns by columns");
  run_direct<__nv_bfloat16, float, false, true, false>("bf16, into columns");
  run_direct<float, float, true, false>("tf32, cut short", 1 + 0x1.8p-11f);
#elif PART == 1
  run_direct<int8_t, int, true, true>("s8", 127);
  run_direct<uint8_t, int, true, false>("u8");
  run_direct<__nv_fp8_e4m3, float, true, false>("e4m3");
  run_grouped<2>("two stages");
  run_grouped<4>("four stages");
  run_grouped<5>("five stages");
#elif PART == 2
  const bool has_relu = true;
  const float alpha = -0.5f;
  run_finishing<__nv_bfloat16>("bias, relu and bf16", [=] __device__(float sum, int row, int column) {
    const float value = alpha * sum + extra[column] * extra[row];
    return __float2bfloat16(has_relu ? fmaxf(value, 0) : value);
  });
  run_finishing<half>("gelu of a residual", [=] __device__(float sum, int row, int column) {
    const float x = sum / 16 + extra[row * N + column];
    return x < -8 ? 0 : 0.5f * x * (1 + tanhf(0.79788f * (x + 0.044715f * x * x * x))) + __expf(-x * x);
  });
  const int shift = -3;
  run_finishing<int8_t, int8_t, int>(
      "requantised", [=] __device__(int sum, int, int) { return max(-128, min(127, sum / 4 + shift)); }, 9);
#elif PART == 3
  Buffer<half> a(M * K, 1), b(N * K, 2), halves(M * 64, 3);
  numbered<<<M / 16, dim3(32, 2, 2)>>>(a, b, halves, 64, half(-0.5f));
  halves.print("numbered warps");
  Buffer<float> c(M * N, 3);
  const auto with = [&](const char* name, const float* bias, float beta) {
    interleaved<<<dim3(N / 16, M / 16), 32, 1024 + 128>>>(a, b, c, bias, N, K, beta);
    c.print(name);
  };
  with("both switches", extra, -2);
  with("no beta", extra, 0);
  with("no bias", nullptr, 0.5f);
  with("neither", nullptr, -0.f);
#else
  const auto as_it_is = [] __device__(auto sum, int, int) { return sum; };
  run_finishing<float, float, float, wmma::precision::tf32, 16, 8>("tf32, rounded", as_it_is, 1 + 0x1p-11f);
  run_finishing<double, double, double, double, 8, 4>("f64", as_it_is);
  Buffer<float> a(M * K, 1, 1 + 0x1p-12f), b(N * K, 2);
  Buffer<half> c(M * N, 3);
  converting<<<dim3(N / 16, M / 16), 32>>>(a, b, c, N, K);
  c.print("converted, with f16 sums");
#endif
}
