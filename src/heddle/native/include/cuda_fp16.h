/* IEEE half precision: __half and __half2. C sees only the raw structs. */
#ifndef __CUDA_FP16_H__ /* programs test for these names */
#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

#include "vector_functions.h"

typedef struct __align__(2) __half_raw {
  unsigned short x;
} __half_raw;
typedef struct __align__(4) __half2_raw {
  unsigned short x, y;
} __half2_raw;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;

#ifdef __cplusplus

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3C00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7BFF)
#define CUDART_INF_FP16 __ushort_as_half(0x7C00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7FFF)

// This format's column of the table that heddle/float16/format.h describes.
#define __HEDDLE_FORMAT __heddle::Binary16
#define __HEDDLE_TYPE(suffix) __half##suffix
#define __HEDDLE_NAME(prefix, suffix) prefix##half##suffix
#define __HEDDLE_OTHER __nv_bfloat16
#define __HEDDLE_PTX_TYPE "f16"
#define __HEDDLE_IF_WIDENS __HEDDLE_FROM_SM50
#define __HEDDLE_IF_ROUNDS __HEDDLE_FROM_SM50
#define __HEDDLE_IF_DIRECTS __HEDDLE_FROM_SM50
#define __HEDDLE_IF_FUSES __HEDDLE_FROM_SM53
#define __HEDDLE_IF_ADDS __HEDDLE_FROM_SM53
#define __HEDDLE_IF_SATURATES __HEDDLE_FROM_SM53
#define __HEDDLE_IF_ESTIMATES __HEDDLE_FROM_SM75
#define __HEDDLE_IF_ATOMIC __HEDDLE_FROM_SM70
#define __HEDDLE_IF_ATOMIC_PAIR __HEDDLE_FROM_SM60
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define __HEDDLE_WITH_CONVERSIONS
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define __HEDDLE_WITH_OPERATORS
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define __HEDDLE_WITH_PAIR_OPERATORS
#endif
#include "heddle/float16/format.h"

__HEDDLE_HOST_DEVICE __half2 __half2half2(__half value) { return {value, value}; }

typedef __half __nv_half;
typedef __half2 __nv_half2;
#ifndef CUDA_NO_HALF
typedef __half half;
typedef __half2 half2;
typedef __half nv_half;
typedef __half2 nv_half2;
#endif

#endif
#endif
