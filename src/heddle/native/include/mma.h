// nvcuda::wmma: a warp's matrix products (CUDA C++ Programming Guide, "Warp Matrix Functions").
#pragma once

#if defined(__CUDACC__) && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700)
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace nvcuda {
namespace wmma {

struct row_major;
struct col_major;
struct matrix_a;
struct matrix_b;
struct accumulator;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

namespace experimental {
namespace precision {
struct u4;
struct s4;
struct b1;
}  // namespace precision
enum bmmaBitOp { bmmaBitOpXOR = 1, bmmaBitOpAND = 2 };
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
}  // namespace experimental

template <class Use, int M, int N, int K, class T, class Layout = void>
class fragment;

// `Stored` is what `x` and memory hold, and one of them packs `Count / StoredCount` elements.
template <class Element, class Stored, int Count, int StoredCount>
struct alignas(8) __fragment_storage {
  typedef Element element_type;
  typedef Stored storage_element_type;
  enum { num_elements = Count, num_storage_elements = StoredCount };
  Stored x[StoredCount];
};

}  // namespace wmma
}  // namespace nvcuda

#include <heddle/wmma_instructions.h>

namespace nvcuda {
namespace wmma {

template <class Element, class Stored, int Count, int StoredCount>
__device__ __forceinline__ void fill_fragment(
    __fragment_storage<Element, Stored, Count, StoredCount>& fragment,
    const typename __fragment_storage<Element, Stored, Count, StoredCount>::storage_element_type& value) {
  Stored filling = value;
  if constexpr (Count != StoredCount) {
    const unsigned ones = (1u << 32 * StoredCount / Count) - 1;
    filling = (value & ones) * (~0u / ones);
  }
#pragma unroll
  for (int i = 0; i < StoredCount; i++) fragment.x[i] = filling;
}

__device__ __forceinline__ float __float_to_tf32(float value) {
  unsigned rounded;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(value));
  return __builtin_bit_cast(float, rounded);
}

}  // namespace wmma
}  // namespace nvcuda
#endif
