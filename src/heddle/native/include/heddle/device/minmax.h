// min, max and abs. As under nvcc, min and max serve host code too, and mixed signs compare as unsigned.
#pragma once

#define __HEDDLE_EXTREMES(prefix, Result, Left, Right, minimum, maximum)          \
  __HEDDLE_OVERRIDABLE __HEDDLE_HOST_DEVICE Result prefix##min(Left x, Right y) { \
    return minimum(static_cast<Result>(x), static_cast<Result>(y));               \
  }                                                                               \
  __HEDDLE_OVERRIDABLE __HEDDLE_HOST_DEVICE Result prefix##max(Left x, Right y) { \
    return maximum(static_cast<Result>(x), static_cast<Result>(y));               \
  }
#define __HEDDLE_INTEGER_EXTREMES(prefix, Result, Left, Right) \
  __HEDDLE_EXTREMES(prefix, Result, Left, Right, __builtin_elementwise_min, __builtin_elementwise_max)
#define __HEDDLE_EXTREMES_OF_WIDTH(Signed)                                       \
  __HEDDLE_INTEGER_EXTREMES(, Signed, Signed, Signed)                            \
  __HEDDLE_INTEGER_EXTREMES(, unsigned Signed, unsigned Signed, unsigned Signed) \
  __HEDDLE_INTEGER_EXTREMES(, unsigned Signed, Signed, unsigned Signed)          \
  __HEDDLE_INTEGER_EXTREMES(, unsigned Signed, unsigned Signed, Signed)
__HEDDLE_EXTREMES_OF_WIDTH(int)
__HEDDLE_EXTREMES_OF_WIDTH(long)
__HEDDLE_EXTREMES_OF_WIDTH(long long)
__HEDDLE_INTEGER_EXTREMES(u, unsigned, unsigned, unsigned)
__HEDDLE_INTEGER_EXTREMES(ll, long long, long long, long long)
__HEDDLE_INTEGER_EXTREMES(ull, unsigned long long, unsigned long long, unsigned long long)
__HEDDLE_EXTREMES(, float, float, float, __builtin_fminf, __builtin_fmaxf)
__HEDDLE_EXTREMES(, double, double, double, __builtin_fmin, __builtin_fmax)
__HEDDLE_EXTREMES(, double, float, double, __builtin_fmin, __builtin_fmax)
__HEDDLE_EXTREMES(, double, double, float, __builtin_fmin, __builtin_fmax)
#undef __HEDDLE_EXTREMES_OF_WIDTH
#undef __HEDDLE_INTEGER_EXTREMES
#undef __HEDDLE_EXTREMES

// The most negative integer is its own absolute value, as on the GPU.
#define __HEDDLE_ABS(name, Value) \
  __HEDDLE_DEVICE constexpr Value name(Value x) { return __builtin_elementwise_abs(x); }
__HEDDLE_ABS(abs, int)
__HEDDLE_ABS(abs, long)
__HEDDLE_ABS(abs, long long)
__HEDDLE_ABS(labs, long)
__HEDDLE_ABS(llabs, long long)
#undef __HEDDLE_ABS
__HEDDLE_DEVICE constexpr float abs(float x) { return __builtin_fabsf(x); }
__HEDDLE_DEVICE constexpr double abs(double x) { return __builtin_fabs(x); }
