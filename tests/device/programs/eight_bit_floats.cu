// e4m3 and e5m2 against their definitions. Compiled as C++, this checks the host's versions.
#include <cuda_fp8.h>

#include "narrow_floats.h"

__host__ __device__ Result code(unsigned bits) { return {Result::NARROW, bits & 0xFF}; }
__host__ __device__ Result result_of(Result result) { return result; }

long double finite(const Format& format, long double x) {
  return fabsl(x) > format.greatest ? copysignl(format.greatest, x) : format.round(x);
}
long double unlimited(const Format& format, long double x) {
  return &format == &E4M3 && std::isinf(format.round(x)) ? NAN : format.round(x);
}

template <class Many>
__host__ __device__ Many from_bits(unsigned bits) {
  Many many;
  many.__x = bits;
  return many;
}

#define CONVERSIONS(X, One, Two, Four, kind)                                         \
  X(code(One(in.f).__x), finite(format(), in.f))                                     \
  X(code(One(in.d).__x), finite(format(), in.d))                                     \
  X(code(One(in.n).__x), finite(format(), in.n))                                     \
  X(code(One(__float2half(in.f)).__x), finite(format(), HALF.round(in.f)))           \
  X(code(One(__float2bfloat16(in.f)).__x), finite(format(), BFLOAT16.round(in.f)))   \
  X(code(__nv_cvt_float_to_fp8(in.f, __NV_NOSAT, kind)), unlimited(format(), in.f))  \
  X(code(__nv_cvt_double_to_fp8(in.d, __NV_NOSAT, kind)), unlimited(format(), in.d)) \
  X(code(Two(make_float2(1, in.f)).__x >> 8), finite(format(), in.f))                \
  X(code(Two(__floats2half2_rn(in.f, 1)).__x), finite(format(), HALF.round(in.f)))   \
  X(code(Four(make_float4(1, 2, in.f, 3)).__x >> 16), finite(format(), in.f))        \
  X(code(Four(make_double4(1, 2, 3, in.d)).__x >> 24), finite(format(), in.d))       \
  X(float(a), a)                                                                     \
  X(float(__half(a)), a)                                                             \
  X(float(__nv_bfloat16(a)), a)                                                      \
  X(short(a), saturated<short>(truncl(a)))                                           \
  X((unsigned char)a, saturated<unsigned char>(truncl(a)))                           \
  X((long long)a, saturated<long long>(truncl(a)))                                   \
  X(bool(a), a != 0)                                                                 \
  X(float2(from_bits<Two>(a.__x | b.__x << 8)).y, b)                                 \
  X(float4(from_bits<Four>(a.__x | b.__x << 8 | c.__x << 16)).z, c)

CHECKS(E4m3, __nv_fp8_e4m3, E4M3, CONVERSIONS, __nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3, __NV_E4M3)
CHECKS(E5m2, __nv_fp8_e5m2, E5M2, CONVERSIONS, __nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2, __NV_E5M2)

int main() {
  check<E4m3>("e4m3", 7);
  check<E5m2>("e5m2", 7);
}
