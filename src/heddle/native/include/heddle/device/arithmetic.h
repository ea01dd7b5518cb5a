// Floating-point intrinsics: operations with a chosen rounding mode, and the fast approximations.
#pragma once

// These stay intrinsics even when they round to nearest, which is what keeps them from being contracted.
#define __HEDDLE_ROUNDED(Real, prefix, fma, type, mode, ptx_mode)                                           \
  __HEDDLE_DEVICE Real prefix##add_##mode(Real x, Real y) { return __nvvm_add_##ptx_mode##_##type(x, y); }  \
  __HEDDLE_DEVICE Real prefix##sub_##mode(Real x, Real y) { return __nvvm_add_##ptx_mode##_##type(x, -y); } \
  __HEDDLE_DEVICE Real prefix##mul_##mode(Real x, Real y) { return __nvvm_mul_##ptx_mode##_##type(x, y); }  \
  __HEDDLE_DEVICE Real prefix##div_##mode(Real x, Real y) { return __nvvm_div_##ptx_mode##_##type(x, y); }  \
  __HEDDLE_DEVICE Real prefix##rcp_##mode(Real x) { return __nvvm_rcp_##ptx_mode##_##type(x); }             \
  __HEDDLE_DEVICE Real prefix##sqrt_##mode(Real x) { return __nvvm_sqrt_##ptx_mode##_##type(x); }           \
  __HEDDLE_DEVICE Real fma##_##mode(Real x, Real y, Real z) {                                               \
    return __nvvm_fma_##ptx_mode##_##type(x, y, z);                                                         \
  }
#define __HEDDLE_ROUNDING_MODE(mode, ptx_mode)            \
  __HEDDLE_ROUNDED(float, __f, __fmaf, f, mode, ptx_mode) \
  __HEDDLE_ROUNDED(double, __d, __fma, d, mode, ptx_mode) \
  __HEDDLE_DEVICE float __fmaf_ieee_##mode(float x, float y, float z) { return __fmaf_##mode(x, y, z); }
__HEDDLE_ROUNDING_MODE(rn, rn)
__HEDDLE_ROUNDING_MODE(rz, rz)
__HEDDLE_ROUNDING_MODE(ru, rp)
__HEDDLE_ROUNDING_MODE(rd, rm)
#undef __HEDDLE_ROUNDING_MODE
#undef __HEDDLE_ROUNDED

__HEDDLE_LIBRARY float __heddle_rsqrtf_rn(float);
__HEDDLE_DEVICE float __frsqrt_rn(float x) { return __heddle_rsqrtf_rn(x); }

__HEDDLE_DEVICE float __saturatef(float x) { return __nvvm_saturate_f(x); }
__HEDDLE_OVERRIDABLE __HEDDLE_DEVICE float saturate(float x) { return __saturatef(x); }

#ifdef __HEDDLE_FAST_MATH__
#define __HEDDLE_APPROXIMATE(operation) __nvvm_##operation##_approx_ftz_f
#else
#define __HEDDLE_APPROXIMATE(operation) __nvvm_##operation##_approx_f
#endif

__HEDDLE_DEVICE float __fdividef(float x, float y) { return __HEDDLE_APPROXIMATE(div)(x, y); }
__HEDDLE_DEVICE float __exp2f(float x) { return __HEDDLE_APPROXIMATE(ex2)(x); }
__HEDDLE_DEVICE float __expf(float x) { return __exp2f(x * 1.44269504f); }
__HEDDLE_DEVICE float __exp10f(float x) { return __exp2f(x * 3.32192809f); }
__HEDDLE_DEVICE float __log2f(float x) { return __HEDDLE_APPROXIMATE(lg2)(x); }
__HEDDLE_DEVICE float __logf(float x) { return __log2f(x) * 0.693147181f; }
__HEDDLE_DEVICE float __log10f(float x) { return __log2f(x) * 0.301029996f; }
__HEDDLE_DEVICE float __powf(float x, float y) { return __exp2f(y * __log2f(x)); }
__HEDDLE_DEVICE float __sinf(float x) { return __HEDDLE_APPROXIMATE(sin)(x); }
__HEDDLE_DEVICE float __cosf(float x) { return __HEDDLE_APPROXIMATE(cos)(x); }
__HEDDLE_DEVICE float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
__HEDDLE_DEVICE void __sincosf(float x, float* sine, float* cosine) {
  *sine = __sinf(x);
  *cosine = __cosf(x);
}

__HEDDLE_LIBRARY float __heddle_fast_tanhf(float);
__HEDDLE_DEVICE float __tanhf(float x) { return __heddle_fast_tanhf(x); }
