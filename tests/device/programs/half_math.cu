// The math functions of half and bfloat16 are correctly rounded, for every argument.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "narrow_floats.h"

__device__ Result result_of(__half x) { return {Result::NARROW, __half_as_ushort(x)}; }
__device__ Result result_of(__nv_bfloat16 x) { return {Result::NARROW, __bfloat16_as_ushort(x)}; }

#define FUNCTION(X, name) X(h##name(a), nearest(name(double(a))))
// clang-format off
#define FUNCTIONS(X, Pair)                                                                                  \
  FUNCTION(X, ceil)                                                                                         \
  FUNCTION(X, floor)                                                                                        \
  FUNCTION(X, rint)                                                                                         \
  FUNCTION(X, trunc)                                                                                        \
  FUNCTION(X, sqrt)                                                                                         \
  FUNCTION(X, sin) FUNCTION(X, cos) FUNCTION(X, tanh) FUNCTION(X, exp) FUNCTION(X, exp2) FUNCTION(X, exp10) \
      FUNCTION(X, log) FUNCTION(X, log2) FUNCTION(X, log10) X(hrcp(a), nearest(1 / a))                      \
          X(h2rsqrt(Pair(b, a)).y, nearest(1 / sqrtl(a)))                                                   \
              X(fabsf(float(h2tanh_approx(Pair(a, b)).x) - tanhf(float(a))) > 0x1p-7f, false)
// clang-format on

CHECKS(HalfMath, __half, HALF, FUNCTIONS, __half2)
CHECKS(BfloatMath, __nv_bfloat16, BFLOAT16, FUNCTIONS, __nv_bfloat162)

int main() {
  check<HalfMath>("half", 1);
  check<BfloatMath>("bfloat16", 1);
}
