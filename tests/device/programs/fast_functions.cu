// The fast intrinsics stay within the errors that CUDA documents, on the ranges that it documents them for.
#include "accuracy.h"

// Folds any operand into a range, the same way on both sides.
static __host__ __device__ float within(float x, float low, float high) {
  return x >= low && x <= high ? x : high;
}

#define CHECK_FAST(name, low, high, bound, reference, slack) \
  CHECK_ULPS(float, name(within(x, low, high)), bound, low, high, reference(within(x, low, high)), slack)

int main() {
  CHECK_FAST(__expf, -0.8f, 0.8f, 2, expl, 0);
  CHECK_FAST(__expf, -80, 80, 2 + 93, expl, 0);
  CHECK_FAST(__exp10f, -10, 10, 2 + 29, exp10l, 0);
  CHECK_FAST(__logf, 0.5f, 2, 0, logl, exp2(-21.41));
  CHECK_FAST(__logf, 2, 1e30f, 3, logl, 0);
  CHECK_FAST(__log2f, 0.5f, 2, 0, log2l, exp2(-22));
  CHECK_FAST(__log2f, 0, 0.5f, 2, log2l, 0);
  CHECK_FAST(__log10f, 2, 1e30f, 3, log10l, 0);
  CHECK_FAST(__sinf, -3.1415f, 3.1415f, 0, sinl, exp2(-21.41));
  CHECK_FAST(__cosf, -3.1415f, 3.1415f, 0, cosl, exp2(-21.19));
  CHECK_FAST(__tanf, -1, 1, 0, tanl, 4e-6);
  CHECK_FAST(__tanhf, -30, 30, 4096, tanhl, 0);
  CHECK_ULPS(float, __fdividef(x, within(y, 1e-30f, 1e30f)), 2, 0, 9, x / within(y, 1e-30f, 1e30f), 0);
  CHECK_ULPS(float, __fdividef(x, within(y, 0x1.1p126f, 0x1p127f)), 0, 0, 9, x * 0, 0);
  CHECK_ULPS(float, __powf(within(x, 1, 4), within(y, 1, 4)), 32, 1, 4,
             powl(within(x, 1, 4), within(y, 1, 4)), 0);
}
