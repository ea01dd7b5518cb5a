/* The 8-bit floats e4m3 and e5m2, alone, in pairs and in fours. They are for storage: there is no arithmetic.
 */
#ifndef __CUDA_FP8_H__ /* programs test for these names */
#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

#include "cuda_bf16.h"
#include "cuda_fp16.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;

typedef enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE } __nv_saturation_t;
typedef enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 } __nv_fp8_interpretation_t;

#ifdef __cplusplus
#include "heddle/float8/conversions.h"
#include "heddle/float8/types.h"
#endif

#endif
