/* bfloat16, the upper half of a float: __nv_bfloat16 and __nv_bfloat162. C sees only the raw structs. */
#ifndef __CUDA_BF16_H__ /* programs test for these names */
#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

#include "cuda_fp16.h"

typedef struct __align__(2) __nv_bfloat16_raw {
  unsigned short x;
} __nv_bfloat16_raw;
typedef struct __align__(4) __nv_bfloat162_raw {
  unsigned short x, y;
} __nv_bfloat162_raw;

#ifdef __cplusplus

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3F80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7F7F)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7F80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7FFF)

// This format's column of the table that heddle/float16/format.h describes.
#define __HEDDLE_FORMAT __heddle::Bfloat16
#define __HEDDLE_TYPE(suffix) __nv_bfloat16##suffix
#define __HEDDLE_NAME(prefix, suffix) prefix##bfloat16##suffix
#define __HEDDLE_OTHER __half
#define __HEDDLE_PTX_TYPE "bf16"
#define __HEDDLE_IF_WIDENS __HEDDLE_NEVER
#define __HEDDLE_IF_ROUNDS __HEDDLE_FROM_SM80
#define __HEDDLE_IF_DIRECTS __HEDDLE_FROM_SM90
#define __HEDDLE_IF_FUSES __HEDDLE_FROM_SM80
#define __HEDDLE_IF_ADDS __HEDDLE_FROM_SM90
#define __HEDDLE_IF_SATURATES __HEDDLE_NEVER
#define __HEDDLE_IF_ESTIMATES __HEDDLE_FROM_SM90
#define __HEDDLE_IF_ATOMIC __HEDDLE_FROM_SM90
#define __HEDDLE_IF_ATOMIC_PAIR __HEDDLE_FROM_SM90
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define __HEDDLE_WITH_CONVERSIONS
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define __HEDDLE_WITH_OPERATORS
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define __HEDDLE_WITH_PAIR_OPERATORS
#endif
#include "heddle/float16/format.h"

__HEDDLE_HOST_DEVICE __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 value) { return {value, value}; }

#ifndef __CUDA_NO_HALF_CONVERSIONS__
__host__ __device__ inline __half::__half(__nv_bfloat16 value) : __half(__bfloat162float(value)) {}
#endif
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
__host__ __device__ inline __nv_bfloat16::__nv_bfloat16(__half value) : __nv_bfloat16(__half2float(value)) {}
#endif

#ifndef CUDA_NO_BFLOAT16
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
#endif

#endif
#endif
