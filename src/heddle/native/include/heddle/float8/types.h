// The classes of 8-bit floats. Every conversion is explicit, and those to 8 bits saturate.
#pragma once

#ifdef __CUDA_NO_FP8_CONVERSIONS__
#define __HEDDLE_FROM(Type, parameters, ...)
#else
#define __HEDDLE_FROM(Type, parameters, ...) \
  __HEDDLE_HOST_DEVICE explicit Type parameters : __x(__VA_ARGS__) {}
#endif
#if defined(__CUDA_NO_FP8_CONVERSIONS__) || defined(__CUDA_NO_FP8_CONVERSION_OPERATORS__)
#define __HEDDLE_TO(Result, ...)
#else
#define __HEDDLE_TO(Result, ...) \
  __HEDDLE_HOST_DEVICE explicit operator Result() const { __VA_ARGS__; }
#endif

// An integer that float cannot hold exactly saturates anyway.
#define __HEDDLE_TO_INTEGER(Integer) \
  __HEDDLE_TO(Integer, return __heddle::to_integer<Integer>(operator float()))
#define __HEDDLE_INTEGER(Type, format, Integer)                                             \
  __HEDDLE_FROM(Type, (Integer a), __nv_cvt_float_to_fp8(float(a), __NV_SATFINITE, format)) \
  __HEDDLE_TO_INTEGER(Integer)

#define __HEDDLE_SINGLE(Type, format)                                                              \
  struct Type {                                                                                    \
    __nv_fp8_storage_t __x;                                                                        \
    Type() = default;                                                                              \
    __HEDDLE_FROM(Type, (__half a), __nv_cvt_halfraw_to_fp8(a, __NV_SATFINITE, format))            \
    __HEDDLE_FROM(Type, (__nv_bfloat16 a), __nv_cvt_bfloat16raw_to_fp8(a, __NV_SATFINITE, format)) \
    __HEDDLE_FROM(Type, (float a), __nv_cvt_float_to_fp8(a, __NV_SATFINITE, format))               \
    __HEDDLE_FROM(Type, (double a), __nv_cvt_double_to_fp8(a, __NV_SATFINITE, format))             \
    __HEDDLE_TO(__half, return __nv_cvt_fp8_to_halfraw(__x, format))                               \
    __HEDDLE_TO(float, return __half2float(operator __half()))                                     \
    __HEDDLE_TO(__nv_bfloat16, return __float2bfloat16_rz(operator float()))                       \
    __HEDDLE_TO(double, return operator float())                                                   \
    __HEDDLE_TO(bool, return (__x & 0x7F) != 0)                                                    \
    __HEDDLE_TO_INTEGER(char)                                                                      \
    __HEDDLE_TO_INTEGER(signed char)                                                               \
    __HEDDLE_TO_INTEGER(unsigned char)                                                             \
    __HEDDLE_INTEGER(Type, format, short)                                                          \
    __HEDDLE_INTEGER(Type, format, unsigned short)                                                 \
    __HEDDLE_INTEGER(Type, format, int)                                                            \
    __HEDDLE_INTEGER(Type, format, unsigned)                                                       \
    __HEDDLE_INTEGER(Type, format, long)                                                           \
    __HEDDLE_INTEGER(Type, format, unsigned long)                                                  \
    __HEDDLE_INTEGER(Type, format, long long)                                                      \
    __HEDDLE_INTEGER(Type, format, unsigned long long)                                             \
  };

#define __HEDDLE_TWO(Type, format)                                                                     \
  struct Type {                                                                                        \
    __nv_fp8x2_storage_t __x;                                                                          \
    Type() = default;                                                                                  \
    __HEDDLE_FROM(Type, (__half2 a), __nv_cvt_halfraw2_to_fp8x2(a, __NV_SATFINITE, format))            \
    __HEDDLE_FROM(Type, (__nv_bfloat162 a), __nv_cvt_bfloat16raw2_to_fp8x2(a, __NV_SATFINITE, format)) \
    __HEDDLE_FROM(Type, (float2 a), __nv_cvt_float2_to_fp8x2(a, __NV_SATFINITE, format))               \
    __HEDDLE_FROM(Type, (double2 a), __nv_cvt_double2_to_fp8x2(a, __NV_SATFINITE, format))             \
    __HEDDLE_TO(__half2, return __nv_cvt_fp8x2_to_halfraw2(__x, format))                               \
    __HEDDLE_TO(float2, return __half22float2(operator __half2()))                                     \
  };

#define __HEDDLE_JOIN(Two, low, high) (Two(low).__x | unsigned(Two(high).__x) << 16)
#define __HEDDLE_FOUR(Type, Two)                                                                         \
  struct Type {                                                                                          \
    __nv_fp8x4_storage_t __x;                                                                            \
    Type() = default;                                                                                    \
    __HEDDLE_FROM(Type, (__half2 low, __half2 high), __HEDDLE_JOIN(Two, low, high))                      \
    __HEDDLE_FROM(Type, (__nv_bfloat162 low, __nv_bfloat162 high), __HEDDLE_JOIN(Two, low, high))        \
    __HEDDLE_FROM(Type, (float4 a), __HEDDLE_JOIN(Two, make_float2(a.x, a.y), make_float2(a.z, a.w)))    \
    __HEDDLE_FROM(Type, (double4 a), __HEDDLE_JOIN(Two, make_double2(a.x, a.y), make_double2(a.z, a.w))) \
    __HEDDLE_TO(float4, float2 low = float2(__heddle::bit_cast<Two>(__nv_fp8x2_storage_t(__x)));         \
                float2 high = float2(__heddle::bit_cast<Two>(__nv_fp8x2_storage_t(__x >> 16)));          \
                return {low.x, low.y, high.x, high.y})                                                   \
  };

#define __HEDDLE_FP8_TYPES(name, format)   \
  __HEDDLE_SINGLE(__nv_fp8_##name, format) \
  __HEDDLE_TWO(__nv_fp8x2_##name, format)  \
  __HEDDLE_FOUR(__nv_fp8x4_##name, __nv_fp8x2_##name)
__HEDDLE_FP8_TYPES(e4m3, __NV_E4M3)
__HEDDLE_FP8_TYPES(e5m2, __NV_E5M2)

#undef __HEDDLE_FP8_TYPES
#undef __HEDDLE_FOUR
#undef __HEDDLE_JOIN
#undef __HEDDLE_TWO
#undef __HEDDLE_SINGLE
#undef __HEDDLE_INTEGER
#undef __HEDDLE_TO_INTEGER
#undef __HEDDLE_TO
#undef __HEDDLE_FROM
