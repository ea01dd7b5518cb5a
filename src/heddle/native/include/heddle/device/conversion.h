// Reinterpretations, and conversions with a chosen rounding mode.
#pragma once

#define __HEDDLE_REINTERPRET(name, From, To) \
  __HEDDLE_DEVICE To name(From x) { return __builtin_bit_cast(To, x); }
__HEDDLE_REINTERPRET(__float_as_int, float, int)
__HEDDLE_REINTERPRET(__float_as_uint, float, unsigned)
__HEDDLE_REINTERPRET(__int_as_float, int, float)
__HEDDLE_REINTERPRET(__uint_as_float, unsigned, float)
__HEDDLE_REINTERPRET(__double_as_longlong, double, long long)
__HEDDLE_REINTERPRET(__longlong_as_double, long long, double)
#undef __HEDDLE_REINTERPRET

__HEDDLE_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__HEDDLE_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
__HEDDLE_DEVICE double __hiloint2double(int high, int low) {
  return __longlong_as_double((unsigned long long)high << 32 | unsigned(low));
}

// CUDA's "up" and "down" are PTX's "towards plus" and "towards minus".
#define __HEDDLE_CONVERT(name, From, To, builtin)                               \
  __HEDDLE_DEVICE To __##name##_rn(From x) { return __nvvm_##builtin##_rn(x); } \
  __HEDDLE_DEVICE To __##name##_rz(From x) { return __nvvm_##builtin##_rz(x); } \
  __HEDDLE_DEVICE To __##name##_ru(From x) { return __nvvm_##builtin##_rp(x); } \
  __HEDDLE_DEVICE To __##name##_rd(From x) { return __nvvm_##builtin##_rm(x); }
__HEDDLE_CONVERT(float2int, float, int, f2i)
__HEDDLE_CONVERT(float2uint, float, unsigned, f2ui)
__HEDDLE_CONVERT(float2ll, float, long long, f2ll)
__HEDDLE_CONVERT(float2ull, float, unsigned long long, f2ull)
__HEDDLE_CONVERT(double2int, double, int, d2i)
__HEDDLE_CONVERT(double2uint, double, unsigned, d2ui)
__HEDDLE_CONVERT(double2ll, double, long long, d2ll)
__HEDDLE_CONVERT(double2ull, double, unsigned long long, d2ull)
__HEDDLE_CONVERT(double2float, double, float, d2f)
__HEDDLE_CONVERT(int2float, int, float, i2f)
__HEDDLE_CONVERT(uint2float, unsigned, float, ui2f)
__HEDDLE_CONVERT(ll2float, long long, float, ll2f)
__HEDDLE_CONVERT(ull2float, unsigned long long, float, ull2f)
__HEDDLE_CONVERT(ll2double, long long, double, ll2d)
__HEDDLE_CONVERT(ull2double, unsigned long long, double, ull2d)
#undef __HEDDLE_CONVERT

__HEDDLE_DEVICE double __int2double_rn(int x) { return x; }
__HEDDLE_DEVICE double __uint2double_rn(unsigned x) { return x; }
