// half and bfloat16 against their definitions. Compiled as C++, this checks the host's versions.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "narrow_floats.h"

__host__ __device__ Result result_of(__half x) { return {Result::NARROW, __half_as_ushort(x)}; }
__host__ __device__ Result result_of(__nv_bfloat16 x) { return {Result::NARROW, __bfloat16_as_ushort(x)}; }

__host__ __device__ __half2 pair(__half x, __half y) { return {x, y}; }
__host__ __device__ __nv_bfloat162 pair(__nv_bfloat16 x, __nv_bfloat16 y) { return {x, y}; }

// An inexact sum steps towards the truth, so that it cannot be taken for a tie.
long double fused(long double a, long double b, long double c) {
  long double product = a * b, sum = product + c;
  long double error = fabsl(product) > fabsl(c) ? c - (sum - product) : product - (sum - c);
  return error < 0 || error > 0 ? nextafterl(sum, error * INFINITY) : sum;
}
long double unit(long double x) { return x > 0 ? fminl(x, 1) : 0; }
long double relu(long double x) { return x <= 0 ? 0 : x; }
long double larger(long double a, long double b) { return a == b ? (std::signbit(a) ? b : a) : fmaxl(a, b); }
long double smaller(long double a, long double b) { return -larger(-a, -b); }

#define INTEGER(X, name, mode, word, Integer)                                       \
  X(__##word##2##name##_##mode(Integer(in.n)), format().round(Integer(in.n), mode)) \
  X(__##name##2##word##_##mode(a), saturated<Integer>(whole(a, mode)))
typedef unsigned short Ushort;
typedef long long Long;
typedef unsigned long long Ulong;
#define MODE(X, name, mode)                                    \
  X(__float2##name##_##mode(in.f), format().round(in.f, mode)) \
  INTEGER(X, name, mode, short, short)                         \
  INTEGER(X, name, mode, ushort, Ushort)                       \
  INTEGER(X, name, mode, int, int)                             \
  INTEGER(X, name, mode, uint, unsigned)                       \
  INTEGER(X, name, mode, ll, Long)                             \
  INTEGER(X, name, mode, ull, Ulong)

// clang-format off
#define CONVERSIONS(X, name, Type, Other, OTHER)                                                  \
  MODE(X, name, rn)                                                                               \
  MODE(X, name, rz)                                                                               \
  MODE(X, name, rd)                                                                               \
  MODE(X, name, ru)                                                                               \
  X(__double2##name(in.d), nearest(in.d))                                                         \
  X(__##name##2float(a), a) X(__floats2##name##2_rn(in.f, 1).x, nearest(in.f))                    \
      X(__float22##name##2_rn(make_float2(1, in.f)).y, nearest(in.f))                             \
          X(__##name##22float2(__halves2##name##2(a, b)).y, b)                                    \
              X(__lowhigh2highlow(__lows2##name##2(pair(a, b), pair(c, b))).x, c)                 \
                  X(__high2float(__highs2##name##2(pair(a, b), __##name##2##name##2(c))), c)      \
                      X(Type(in.f), nearest(in.f)) X(Type(in.n), nearest(in.n))                   \
                          X(float(Other(a)), OTHER.round(a)) X(int(a), saturated<int>(truncl(a))) \
                              X((signed char)a, saturated<signed char>(truncl(a)))                \
                                  X((unsigned char)a, saturated<unsigned char>(truncl(a)))        \
                                      X(bool(a), a != 0)
// clang-format on

#define BINARY(X, name, suffix, expected) \
  X(__h##name##suffix(a, b), expected)    \
  X(__h##name##2##suffix(pair(c, a), pair(c, b)).y, expected)
#define TERNARY(X, suffix, expected)   \
  X(__hfma##suffix(a, b, c), expected) \
  X(__hfma2##suffix(pair(a, c), pair(b, a), pair(c, b)).x, expected)
#define COMPARISON(X, name, holds)                                        \
  X(__h##name(a, b), holds)                                               \
  X(__h##name##2(pair(c, a), pair(a, b)).y, holds)                        \
  X(__h##name##2_mask(pair(a, c), pair(b, a)) & 0xFFFF, 0xFFFF * (holds)) \
  X(__hb##name##2(pair(a, a), pair(b, b)), holds)
#define COMPARISONS(X, name, holds) \
  COMPARISON(X, name, holds) COMPARISON(X, name##u, (holds) || a != a || b != b)

// clang-format off
#define ARITHMETIC(X, ...)                                                                          \
  BINARY(X, add, , nearest(a + b))                                                                  \
  BINARY(X, sub, _rn, nearest(a - b))                                                               \
  BINARY(X, mul, , nearest(a* b))                                                                   \
  BINARY(X, add, _sat, unit(nearest(a + b)))                                                        \
  BINARY(X, mul, _sat, unit(nearest(a* b)))                                                         \
  BINARY(X, max, , larger(a, b))                                                                    \
  BINARY(X, min, , smaller(a, b))                                                                   \
  BINARY(X, max, _nan, a != a || b != b ? NAN : larger(a, b))                                       \
  TERNARY(X, , nearest(fused(a, b, c)))                                                             \
  TERNARY(X, _sat, unit(nearest(fused(a, b, c))))                                                   \
  TERNARY(X, _relu, relu(nearest(fused(a, b, c))))                                                  \
  X(__hadd_rn(__hmul_rn(a, c), b), nearest(nearest(a* c) + b))                                      \
  X(__hcmadd(pair(a, b), pair(c, a), pair(b, c)).x, nearest(fused(-b, a, nearest(fused(a, c, b))))) \
  X(__hcmadd(pair(a, b), pair(c, a), pair(b, c)).y, nearest(fused(b, c, nearest(fused(a, a, c)))))  \
  X(a / b, nearest(a / b))                                                                          \
  X((pair(c, a) - pair(c, b)).y, nearest(a - b))                                                    \
  X(-a, -a)                                                                                         \
  X(__habs2(pair(a, b)).y, fabsl(b))                                                                \
  X(__hisinf(a), std::isinf(a) ? (a < 0 ? -1 : 1) : 0)                                              \
  X(__hisnan2(pair(a, b)).y, b != b)                                                                \
  COMPARISONS(X, eq, a == b)                                                                        \
  COMPARISONS(X, ne, a<b || a> b)                                                                   \
  COMPARISONS(X, lt, a < b)                                                                         \
  COMPARISONS(X, le, a <= b)                                                                        \
  COMPARISONS(X, gt, a > b)                                                                         \
  COMPARISONS(X, ge, a >= b) X(a != b, a != b) X(pair(a, c) < pair(b, a), a < b && c < a) X(c++, c) \
      X(c, nearest(c + 1)) X(b /= a, nearest(b / a))
// clang-format on

CHECKS(HalfConversions, __half, HALF, CONVERSIONS, half, __half, __nv_bfloat16, BFLOAT16)
CHECKS(BfloatConversions, __nv_bfloat16, BFLOAT16, CONVERSIONS, bfloat16, __nv_bfloat16, __half, HALF)
CHECKS(HalfArithmetic, __half, HALF, ARITHMETIC, )
CHECKS(BfloatArithmetic, __nv_bfloat16, BFLOAT16, ARITHMETIC, )

int main() {
  check<HalfConversions>("half conversions", 7);
  check<BfloatConversions>("bfloat16 conversions", 7);
  check<HalfArithmetic>("half arithmetic", 3);
  check<BfloatArithmetic>("bfloat16 arithmetic", 3);
}
