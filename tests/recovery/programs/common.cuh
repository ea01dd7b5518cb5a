// Instructions and a harness for the recovery tests. Inputs are so coarse that sums are exact in any order.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <mma.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>

namespace wmma = nvcuda::wmma;

__device__ inline uint32_t shared(const void* pointer) { return uint32_t(__cvta_generic_to_shared(pointer)); }

__device__ inline void copy_async(void* to, const void* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared(to)), "l"(from) : "memory");
}
__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }
template <int pending>
__device__ inline void wait_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

__device__ inline void load_four(uint32_t (&r)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(shared(row))
               : "memory");
}
__device__ inline void load_four_transposed(uint32_t (&r)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(shared(row))
               : "memory");
}

#define DEFINE_MMA(Factor, Sum, letter, form)                                                        \
  __device__ inline void mma(Factor, Sum(&d)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) { \
    asm volatile("mma.sync.aligned." form " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"   \
                 : "+" letter(d[0]), "+" letter(d[1]), "+" letter(d[2]), "+" letter(d[3])            \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));                    \
  }
DEFINE_MMA(half, float, "f", "m16n8k16.row.col.f32.f16.f16.f32")
DEFINE_MMA(__nv_bfloat16, float, "f", "m16n8k16.row.col.f32.bf16.bf16.f32")
DEFINE_MMA(float, float, "f", "m16n8k8.row.col.f32.tf32.tf32.f32")
DEFINE_MMA(int8_t, int, "r", "m16n8k32.row.col.s32.s8.s8.s32")
DEFINE_MMA(uint8_t, int, "r", "m16n8k32.row.col.s32.u8.u8.s32")
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 890
DEFINE_MMA(__nv_fp8_e4m3, float, "f", "m16n8k32.row.col.f32.e4m3.e4m3.f32")
#endif

// A warp's 16 x 16 sums, straight from global memory. The pointers are to the tile's rows and its columns.
template <class Sum, class OrderOfB = wmma::row_major>
__device__ inline auto warp_product(const half* a, const half* b, int b_stride, int k) {
  wmma::fragment<wmma::accumulator, 16, 16, 16, Sum> sums;
  wmma::fill_fragment(sums, Sum(0));
#pragma unroll 1
  for (int at = 0; at < k; at += 16) {
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> x;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, OrderOfB> y;
    wmma::load_matrix_sync(x, a + at, k);
    wmma::load_matrix_sync(y, b + at * (std::is_same_v<OrderOfB, wmma::row_major> ? b_stride : 1), b_stride);
    wmma::mma_sync(sums, x, y, sums);
  }
  return sums;
}

// Managed memory with a margin on both sides, all of which the hash covers.
template <class T>
class Buffer {
 public:
  Buffer(size_t count, uint32_t seed, float unit = 1, size_t margin = 256)
      : margin_(margin), size_(count + 2 * margin) {
    cudaMallocManaged(&all_, size_ * sizeof(T));
    for (size_t i = 0; i < size_; i++) {
      seed = seed * 1664525u + 1013904223u;
      const int step = int(seed >> 24) % 3 - 1;
      all_[i] = std::is_integral_v<T> ? T(step * int(unit)) : T(step * unit);
    }
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(all_); }
  operator T*() const { return all_ + margin_; }

  void print(const char* name) const {
    cudaError_t status = cudaGetLastError();
    if (status == cudaSuccess) status = cudaDeviceSynchronize();
    uint64_t hash = 1469598103934665603ull;
    for (size_t i = 0; i < size_ && status == cudaSuccess; i++) {
      const double value = double(all_[i]) + 0.0;  // A zero's sign depends on the order of the sum.
      uint64_t bits;
      memcpy(&bits, &value, sizeof bits);
      hash = (hash ^ bits ^ bits >> 32) * 1099511628211ull;
    }
    printf("%s: %s %016llx\n", name, cudaGetErrorName(status), (unsigned long long)hash);
    fflush(stdout);
    fprintf(stderr, "end of %s\n", name);
  }

 private:
  const size_t margin_, size_;
  T* all_;
};
