// Conversions between the bits of 8-bit floats and wider types. All round to nearest, with ties to even.
#pragma once

namespace __heddle {

// e4m3 spends its top exponent on numbers, all but the last pattern, and so has no infinity.
struct E4m3 : FloatFormat<4, 3> {
  static constexpr unsigned greatest = nan - 1;
};
struct E5m2 : FloatFormat<5, 2> {
  static constexpr unsigned greatest = infinity - 1;
};

// What follows the greatest number is what overflow gives: infinity, or e4m3's NaN.
template <class To, class Wide>
__host__ __device__ inline __nv_fp8_storage_t narrow_to_byte(Wide value, __nv_saturation_t saturation) {
  typedef FormatOf<Wide> From;
  auto bits = bit_cast<typename From::Word>(value), magnitude = bits & (From::sign - 1);
  unsigned code =
      lesser(round_magnitude<To, From>(magnitude, true, false), To::greatest + (saturation == __NV_NOSAT));
  return __nv_fp8_storage_t(magnitude > From::infinity ? To::nan : code | (bits != magnitude) * To::sign);
}

template <class Wide>
__HEDDLE_HOST_DEVICE __nv_fp8_storage_t narrow_to_byte(Wide value, __nv_saturation_t saturation,
                                                       __nv_fp8_interpretation_t format) {
  return format == __NV_E4M3 ? narrow_to_byte<E4m3>(value, saturation)
                             : narrow_to_byte<E5m2>(value, saturation);
}

template <class Pair>
__HEDDLE_HOST_DEVICE __nv_fp8x2_storage_t narrow_to_bytes(Pair pair, __nv_saturation_t saturation,
                                                          __nv_fp8_interpretation_t format) {
  return __nv_fp8x2_storage_t(narrow_to_byte(pair.x, saturation, format) |
                              narrow_to_byte(pair.y, saturation, format) << 8);
}

// e5m2 is the upper byte of a half. e4m3, moved into a half's fields, is 256 times too small.
__HEDDLE_HOST_DEVICE __half widen_byte(unsigned byte, __nv_fp8_interpretation_t format) {
  unsigned magnitude = byte & 0x7F, sign = (byte & 0x80) << 8;
  if (magnitude > (format == __NV_E4M3 ? E4m3::greatest : E5m2::infinity)) return CUDART_NAN_FP16;
  if (format == __NV_E5M2) return __ushort_as_half(static_cast<unsigned short>(sign | magnitude << 8));
  return __hmul_rn(__ushort_as_half(static_cast<unsigned short>(sign | magnitude << 7)),
                   __ushort_as_half(0x5C00));
}

}  // namespace __heddle

// The instructions convert pairs, and always saturate.
#define __HEDDLE_CONVERT(Result, constraint, before, after, ...)                              \
  (format == __NV_E4M3 ? __HEDDLE_PTX(Result, constraint, before "e4m3x2" after, __VA_ARGS__) \
                       : __HEDDLE_PTX(Result, constraint, before "e5m2x2" after, __VA_ARGS__))
#define __HEDDLE_TO_FP8(Result, name, Source, ...)                                    \
  __HEDDLE_HOST_DEVICE Result __nv_cvt_##name(Source x, __nv_saturation_t saturation, \
                                              __nv_fp8_interpretation_t format) {     \
    return Result(__VA_ARGS__);                                                       \
  }

__HEDDLE_TO_FP8(__nv_fp8x2_storage_t, float2_to_fp8x2, float2,
                __HEDDLE_FROM_SM89(saturation == __NV_SATFINITE
                                       ? __HEDDLE_CONVERT(unsigned short, "h", "cvt.rn.satfinite.",
                                                          ".f32 %0, %2, %1;", "f"(x.x), "f"(x.y))
                                       : __heddle::narrow_to_bytes(x, saturation, format),
                                   __heddle::narrow_to_bytes(x, saturation, format)))
__HEDDLE_TO_FP8(__nv_fp8x2_storage_t, double2_to_fp8x2, double2,
                __heddle::narrow_to_bytes(x, saturation, format))
__HEDDLE_TO_FP8(__nv_fp8x2_storage_t, halfraw2_to_fp8x2, __half2_raw,
                __nv_cvt_float2_to_fp8x2(__half22float2(x), saturation, format))
__HEDDLE_TO_FP8(__nv_fp8x2_storage_t, bfloat16raw2_to_fp8x2, __nv_bfloat162_raw,
                __nv_cvt_float2_to_fp8x2(__bfloat1622float2(x), saturation, format))
__HEDDLE_TO_FP8(__nv_fp8_storage_t, float_to_fp8, float, __nv_cvt_float2_to_fp8x2({x, 0}, saturation, format))
__HEDDLE_TO_FP8(__nv_fp8_storage_t, double_to_fp8, double, __heddle::narrow_to_byte(x, saturation, format))
__HEDDLE_TO_FP8(__nv_fp8_storage_t, halfraw_to_fp8, __half_raw,
                __nv_cvt_float_to_fp8(__half2float(x), saturation, format))
__HEDDLE_TO_FP8(__nv_fp8_storage_t, bfloat16raw_to_fp8, __nv_bfloat16_raw,
                __nv_cvt_float_to_fp8(__bfloat162float(x), saturation, format))

__HEDDLE_HOST_DEVICE __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x,
                                                            __nv_fp8_interpretation_t format) {
  return __HEDDLE_FROM_SM89(
      __heddle::bit_cast<__half2>(__HEDDLE_CONVERT(unsigned, "r", "cvt.rn.f16x2.", " %0, %1;", "h"(x))),
      __half2(__heddle::widen_byte(x, format), __heddle::widen_byte(x >> 8, format)));
}
__HEDDLE_HOST_DEVICE __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x,
                                                        __nv_fp8_interpretation_t format) {
  return {__nv_cvt_fp8x2_to_halfraw2(x, format).x};
}

#undef __HEDDLE_TO_FP8
#undef __HEDDLE_CONVERT
