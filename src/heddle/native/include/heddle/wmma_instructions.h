// The table of wmma's fragments, with the PTX instruction behind each load, store and product. Part of mma.h.
#pragma once

// `count` registers, as the text and as the operands of an asm statement.
#define __WMMA_NAMES_1(r) "%[" #r "0]"
#define __WMMA_NAMES_2(r) __WMMA_NAMES_1(r) ", %[" #r "1]"
#define __WMMA_NAMES_4(r) __WMMA_NAMES_2(r) ", %[" #r "2], %[" #r "3]"
#define __WMMA_NAMES_8(r) __WMMA_NAMES_4(r) ", %[" #r "4], %[" #r "5], %[" #r "6], %[" #r "7]"
#define __WMMA_NAMES(count, r) "{" __WMMA_NAMES_##count(r) "}"
#define __WMMA_BIND_1(r, as) [r##0] as(r[0])
#define __WMMA_BIND_2(r, as) __WMMA_BIND_1(r, as), [r##1] as(r[1])
#define __WMMA_BIND_4(r, as) __WMMA_BIND_2(r, as), [r##2] as(r[2]), [r##3] as(r[3])
#define __WMMA_BIND_8(r, as) \
  __WMMA_BIND_4(r, as), [r##4] as(r[4]), [r##5] as(r[5]), [r##6] as(r[6]), [r##7] as(r[7])
#define __WMMA_BIND(count, r, as) __WMMA_BIND_##count(r, as)

// For each kind of register, its C++ type and its constraint.
#define __WMMA_REGISTER_r unsigned
#define __WMMA_REGISTER_f float
#define __WMMA_REGISTER_d double
#define __WMMA_REGISTERS(kind, count, r, fragment) \
  __WMMA_REGISTER_##kind r[count];                 \
  __builtin_memcpy(r, (fragment).x, sizeof r)

#define __WMMA_SHAPE(M, N, K) ".m" #M "n" #N "k" #K

// As templates, they are checked and built only where they are used.
#define __WMMA_FUNCTION   \
  template <class = void> \
  __device__ __forceinline__ void

#define __WMMA_LOAD(use, order, M, N, K, type, kind, count)                                                  \
  {                                                                                                          \
    __WMMA_REGISTER_##kind r[count];                                                                         \
    asm volatile("wmma.load." #use ".sync.aligned." #order __WMMA_SHAPE(M, N, K) "." #type " " __WMMA_NAMES( \
                     count, r) ", [%[memory]], %[stride];"                                                   \
                 : __WMMA_BIND(count, r, "=" #kind)                                                          \
                 : [memory] "l"(memory), [stride] "r"(stride)                                                \
                 : "memory");                                                                                \
    __builtin_memcpy(static_cast<void*>(to.x), r, sizeof r);                                                 \
  }

#define __WMMA_STORE(order, M, N, K, type, kind, count)                                      \
  asm volatile("wmma.store.d.sync.aligned." #order __WMMA_SHAPE(                             \
                   M, N, K) "." #type " [%[memory]], " __WMMA_NAMES(count, r) ", %[stride];" \
               :                                                                             \
               : __WMMA_BIND(count, r, #kind), [memory] "l"(memory), [stride] "r"(stride)    \
               : "memory")

// `Memory` is what a load points to, and `Element` and `Stored` are the fragment's two member types.
#define __WMMA_FACTOR(use, order, M, N, K, T, Element, Stored, Memory, type, bits, kind, count)       \
  template <>                                                                                         \
  class fragment<matrix_##use, M, N, K, T, order##_major>                                             \
      : public __fragment_storage<Element, Stored, count * sizeof(__WMMA_REGISTER_##kind) * 8 / bits, \
                                  count * sizeof(__WMMA_REGISTER_##kind) / sizeof(Stored)> {};        \
  __WMMA_FUNCTION load_matrix_sync(fragment<matrix_##use, M, N, K, T, order##_major>& to,             \
                                   const Memory* memory, unsigned stride)                             \
      __WMMA_LOAD(use, order, M, N, K, type, kind, count)

#define __WMMA_ACCUMULATOR(M, N, K, T, type, kind, count)                                                   \
  template <>                                                                                               \
  class fragment<accumulator, M, N, K, T> : public __fragment_storage<T, T, M * N / 32, M * N / 32> {};     \
  __WMMA_FUNCTION load_matrix_sync(fragment<accumulator, M, N, K, T>& to, const T* memory, unsigned stride, \
                                   layout_t layout) {                                                       \
    if (layout == mem_row_major)                                                                            \
      __WMMA_LOAD(c, row, M, N, K, type, kind, count)                                                       \
    else                                                                                                    \
      __WMMA_LOAD(c, col, M, N, K, type, kind, count)                                                       \
  }                                                                                                         \
  __WMMA_FUNCTION store_matrix_sync(T* memory, const fragment<accumulator, M, N, K, T>& from,               \
                                    unsigned stride, layout_t layout) {                                     \
    __WMMA_REGISTERS(kind, count, r, from);                                                                 \
    if (layout == mem_row_major)                                                                            \
      __WMMA_STORE(row, M, N, K, type, kind, count);                                                        \
    else                                                                                                    \
      __WMMA_STORE(col, M, N, K, type, kind, count);                                                        \
  }

// The registers of D, A, B and C, and the product of them that `instruction` names.
#define __WMMA_MULTIPLY(instruction, d_kind, d_count, kind, a_count, b_count, c_kind, c_count)             \
  {                                                                                                        \
    __WMMA_REGISTERS(kind, a_count, a, left);                                                              \
    __WMMA_REGISTERS(kind, b_count, b, right);                                                             \
    __WMMA_REGISTERS(c_kind, c_count, c, addend);                                                          \
    __WMMA_REGISTER_##d_kind d[d_count];                                                                   \
    asm volatile(instruction " " __WMMA_NAMES(d_count, d) ", " __WMMA_NAMES(a_count, a) ", " __WMMA_NAMES( \
                     b_count, b) ", " __WMMA_NAMES(c_count, c) ";"                                         \
                 : __WMMA_BIND(d_count, d, "=" #d_kind)                                                    \
                 : __WMMA_BIND(a_count, a, #kind), __WMMA_BIND(b_count, b, #kind),                         \
                   __WMMA_BIND(c_count, c, #c_kind));                                                      \
    __builtin_memcpy(static_cast<void*>(sum.x), d, sizeof d);                                              \
  }

#define __WMMA_PARAMETERS(a_order, b_order, M, N, K, D, T, C)                                        \
  fragment<accumulator, M, N, K, D>&sum, const fragment<matrix_a, M, N, K, T, a_order##_major>&left, \
      const fragment<matrix_b, M, N, K, T, b_order##_major>&right,                                   \
      const fragment<accumulator, M, N, K, C>&addend

#define __WMMA_MMA(a_order, b_order, M, N, K) \
  "wmma.mma.sync.aligned." #a_order "." #b_order __WMMA_SHAPE(M, N, K)

// With `saturate`, an infinity becomes the greatest finite number and a NaN becomes zero.
#define __WMMA_FLOAT_PRODUCT(a_order, b_order, M, N, K, D, T, C, types, ...)                               \
  __WMMA_FUNCTION mma_sync(__WMMA_PARAMETERS(a_order, b_order, M, N, K, D, T, C), bool saturate = false) { \
    __WMMA_MULTIPLY(__WMMA_MMA(a_order, b_order, M, N, K) types, __VA_ARGS__)                              \
    if (saturate)                                                                                          \
      for (D& element : sum.x) element = __finite_sum(element);                                            \
  }

#define __WMMA_INTEGER_PRODUCT(a_order, b_order, M, N, K, T, type, ...)                                  \
  __WMMA_FUNCTION mma_sync(__WMMA_PARAMETERS(a_order, b_order, M, N, K, int, T, int),                    \
                           bool saturate = false) {                                                      \
    if (saturate)                                                                                        \
      __WMMA_MULTIPLY(__WMMA_MMA(a_order, b_order, M, N, K) ".s32." #type "." #type ".s32.satfinite",    \
                      __VA_ARGS__)                                                                       \
    else                                                                                                 \
      __WMMA_MULTIPLY(__WMMA_MMA(a_order, b_order, M, N, K) ".s32." #type "." #type ".s32", __VA_ARGS__) \
  }

#define __WMMA_EACH_ORDER(Row, ...) \
  Row(row, row, __VA_ARGS__) Row(row, col, __VA_ARGS__) Row(col, row, __VA_ARGS__) Row(col, col, __VA_ARGS__)

#define __WMMA_FACTORS(M, N, K, T, Stored, type, kind, a_count, b_count)                          \
  __WMMA_FACTOR(a, row, M, N, K, T, T, Stored, Stored, type, (8 * sizeof(Stored)), kind, a_count) \
  __WMMA_FACTOR(a, col, M, N, K, T, T, Stored, Stored, type, (8 * sizeof(Stored)), kind, a_count) \
  __WMMA_FACTOR(b, row, M, N, K, T, T, Stored, Stored, type, (8 * sizeof(Stored)), kind, b_count) \
  __WMMA_FACTOR(b, col, M, N, K, T, T, Stored, Stored, type, (8 * sizeof(Stored)), kind, b_count)

#define __WMMA_PACKED_FACTORS(K, type, Stored, bits)                                                         \
  __WMMA_FACTOR(a, row, 8, 8, K, experimental::precision::type, experimental::precision::type, Stored, void, \
                type, bits, r, 1)                                                                            \
  __WMMA_FACTOR(b, col, 8, 8, K, experimental::precision::type, experimental::precision::type, Stored, void, \
                type, bits, r, 1)

#define __WMMA_BYTES(M, N, T, type, a_count, b_count)       \
  __WMMA_FACTORS(M, N, 16, T, T, type, r, a_count, b_count) \
  __WMMA_EACH_ORDER(__WMMA_INTEGER_PRODUCT, M, N, 16, T, type, r, 8, r, a_count, b_count, r, 8)

// The counts are the registers of A and of B, for bytes and then for bfloat16.
#define __WMMA_DEPTH_16(M, N, a_bytes, b_bytes, a_count, b_count)                                            \
  __WMMA_ACCUMULATOR(M, N, 16, __half, f16, r, 4)                                                            \
  __WMMA_ACCUMULATOR(M, N, 16, float, f32, f, 8)                                                             \
  __WMMA_ACCUMULATOR(M, N, 16, int, s32, r, 8)                                                               \
  __WMMA_FACTORS(M, N, 16, __half, __half, f16, r, 8, 8)                                                     \
  __WMMA_FACTORS(M, N, 16, __nv_bfloat16, __nv_bfloat16, bf16, r, a_count, b_count)                          \
  __WMMA_EACH_ORDER(__WMMA_FLOAT_PRODUCT, M, N, 16, __half, __half, __half, ".f16.f16", r, 4, r, 8, 8, r, 4) \
  __WMMA_EACH_ORDER(__WMMA_FLOAT_PRODUCT, M, N, 16, __half, __half, float, ".f16.f32", r, 4, r, 8, 8, f, 8)  \
  __WMMA_EACH_ORDER(__WMMA_FLOAT_PRODUCT, M, N, 16, float, __half, __half, ".f32.f16", f, 8, r, 8, 8, r, 4)  \
  __WMMA_EACH_ORDER(__WMMA_FLOAT_PRODUCT, M, N, 16, float, __half, float, ".f32.f32", f, 8, r, 8, 8, f, 8)   \
  __WMMA_EACH_ORDER(__WMMA_FLOAT_PRODUCT, M, N, 16, float, __nv_bfloat16, float, ".f32.bf16.bf16.f32", f, 8, \
                    r, a_count, b_count, f, 8)                                                               \
  __WMMA_BYTES(M, N, signed char, s8, a_bytes, b_bytes)                                                      \
  __WMMA_BYTES(M, N, unsigned char, u8, a_bytes, b_bytes)

namespace nvcuda {
namespace wmma {

template <class T>
__device__ __forceinline__ T __finite_sum(T sum, T greatest) {
  return sum != sum ? T(0) : sum > greatest ? greatest : sum < -greatest ? -greatest : sum;
}
__device__ __forceinline__ float __finite_sum(float sum) { return __finite_sum(sum, __FLT_MAX__); }
__device__ __forceinline__ double __finite_sum(double sum) { return __finite_sum(sum, __DBL_MAX__); }
__device__ __forceinline__ __half __finite_sum(__half sum) {
  return __float2half(__finite_sum(__half2float(sum), 65504.f));
}

// clang-format off
__WMMA_DEPTH_16(16, 16, 2, 2, 4, 4)
__WMMA_DEPTH_16(32, 8, 4, 1, 8, 2)
__WMMA_DEPTH_16(8, 32, 1, 4, 2, 8)

__WMMA_ACCUMULATOR(16, 16, 8, float, f32, f, 8)
__WMMA_FACTORS(16, 16, 8, precision::tf32, float, tf32, r, 4, 4)
__WMMA_EACH_ORDER(__WMMA_FLOAT_PRODUCT, 16, 16, 8, float, precision::tf32, float, ".f32.tf32.tf32.f32",
                  f, 8, r, 4, 4, f, 8)

__WMMA_ACCUMULATOR(8, 8, 4, double, f64, d, 2)
__WMMA_FACTORS(8, 8, 4, double, double, f64, d, 1, 1)
__WMMA_EACH_ORDER(__WMMA_FLOAT_PRODUCT, 8, 8, 4, double, double, double, ".f64.f64.f64.f64", d, 2, d, 1, 1, d, 2)

__WMMA_ACCUMULATOR(8, 8, 32, int, s32, r, 2)
__WMMA_PACKED_FACTORS(32, s4, int, 4)
__WMMA_PACKED_FACTORS(32, u4, unsigned, 4)
__WMMA_INTEGER_PRODUCT(row, col, 8, 8, 32, experimental::precision::s4, s4, r, 2, r, 1, 1, r, 2)
__WMMA_INTEGER_PRODUCT(row, col, 8, 8, 32, experimental::precision::u4, u4, r, 2, r, 1, 1, r, 2)

__WMMA_ACCUMULATOR(8, 8, 128, int, s32, r, 2)
__WMMA_PACKED_FACTORS(128, b1, unsigned, 1)

__WMMA_FUNCTION bmma_sync(__WMMA_PARAMETERS(row, col, 8, 8, 128, int, experimental::precision::b1, int),
                          experimental::bmmaBitOp operation = experimental::bmmaBitOpXOR,
                          experimental::bmmaAccumulateOp = experimental::bmmaAccumulateOpPOPC) {
#if __CUDA_ARCH__ >= 800
  if (operation == experimental::bmmaBitOpAND)
    __WMMA_MULTIPLY("wmma.mma.and.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32", r, 2, r, 1, 1, r, 2)
  else
#else
  if (operation == experimental::bmmaBitOpAND) __trap();
#endif
    __WMMA_MULTIPLY("wmma.mma.xor.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32", r, 2, r, 1, 1, r, 2)
}
// clang-format on

}  // namespace wmma
}  // namespace nvcuda
