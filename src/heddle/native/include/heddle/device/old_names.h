// Names that older programs still use. A program's own definition takes precedence.
#pragma once

#define __HEDDLE_OLD_NAME(Result, name, parameters, ...) \
  __HEDDLE_OVERRIDABLE __HEDDLE_DEVICE Result name parameters { return __VA_ARGS__; }

__HEDDLE_OLD_NAME(int, float_as_int, (float x), __float_as_int(x))
__HEDDLE_OLD_NAME(unsigned, float_as_uint, (float x), __float_as_uint(x))
__HEDDLE_OLD_NAME(float, int_as_float, (int x), __int_as_float(x))
__HEDDLE_OLD_NAME(float, uint_as_float, (unsigned x), __uint_as_float(x))
__HEDDLE_OLD_NAME(int, mul24, (int x, int y), __mul24(x, y))
__HEDDLE_OLD_NAME(unsigned, umul24, (unsigned x, unsigned y), __umul24(x, y))
__HEDDLE_OLD_NAME(void, syncthreads, (), __syncthreads())
__HEDDLE_OLD_NAME(int, syncthreads_count, (bool predicate), __syncthreads_count(predicate))
__HEDDLE_OLD_NAME(bool, syncthreads_and, (bool predicate), __syncthreads_and(predicate))
__HEDDLE_OLD_NAME(bool, syncthreads_or, (bool predicate), __syncthreads_or(predicate))

// The host's C library has these too.
#define __HEDDLE_OLD_TESTS(Real, f)                                    \
  __HEDDLE_OLD_NAME(int, __isnan##f, (Real x), __builtin_isnan(x))     \
  __HEDDLE_OLD_NAME(int, __isinf##f, (Real x), __builtin_isinf(x))     \
  __HEDDLE_OLD_NAME(int, __signbit##f, (Real x), __builtin_signbit(x)) \
  __HEDDLE_OLD_NAME(int, __finite##f, (Real x), __builtin_isfinite(x)) \
  __HEDDLE_OLD_NAME(int, finite##f, (Real x), __builtin_isfinite(x))
__HEDDLE_OLD_TESTS(float, f)
__HEDDLE_OLD_TESTS(double, )
__HEDDLE_OLD_NAME(int, isnanf, (float x), __builtin_isnan(x))
__HEDDLE_OLD_NAME(int, isinff, (float x), __builtin_isinf(x))

#undef __HEDDLE_OLD_TESTS
#undef __HEDDLE_OLD_NAME
