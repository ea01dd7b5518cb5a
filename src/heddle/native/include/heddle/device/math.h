// The math library: C names, C++ overloads, and CUDA's additions.
//
// This precedes <cmath>, whose using-declarations then carry these overloads into namespace std.
#pragma once

namespace __heddle {

// double, if all the arguments are numbers: the result of a call with integer or mixed arguments.
template <class First, class Second = int, class Third = int>
using Promoted =
    typename EnableIf<__is_arithmetic(First) && __is_arithmetic(Second) && __is_arithmetic(Third),
                      double>::Type;

template <class Real>
struct SineCosine {
  Real sine, cosine;
};

template <class Real>
struct RealAndInt {
  Real real;
  int integer;
};

}  // namespace __heddle

// Given namef(float...) and name(double...), these add the rest of the C++ overload set.
#define __HEDDLE_OVERLOADS_1(name)                                                  \
  __HEDDLE_DEVICE auto name(float x) -> decltype(name##f(x)) { return name##f(x); } \
  template <class First, class = __heddle::Promoted<First>>                         \
  __HEDDLE_DEVICE decltype(name(0.0)) name(First x) {                               \
    return name(double(x));                                                         \
  }
#define __HEDDLE_OVERLOADS_2(name)                                            \
  __HEDDLE_DEVICE float name(float x, float y) { return name##f(x, y); }      \
  template <class First, class Second>                                        \
  __HEDDLE_DEVICE __heddle::Promoted<First, Second> name(First x, Second y) { \
    return name(double(x), double(y));                                        \
  }

#define __HEDDLE_DEFINE_1(name, for_float, for_double)            \
  __HEDDLE_DEVICE float name##f(float x) { return for_float(x); } \
  __HEDDLE_DEVICE double name(double x) { return for_double(x); } \
  __HEDDLE_OVERLOADS_1(name)
#define __HEDDLE_DEFINE_2(name, for_float, for_double)                         \
  __HEDDLE_DEVICE float name##f(float x, float y) { return for_float(x, y); }  \
  __HEDDLE_DEVICE double name(double x, double y) { return for_double(x, y); } \
  __HEDDLE_OVERLOADS_2(name)

// Functions that LLVM knows, and so can fold.
#define __HEDDLE_BUILTIN_1(name, builtin) \
  __HEDDLE_DEFINE_1(name, __builtin_elementwise_##builtin, __builtin_elementwise_##builtin)
#define __HEDDLE_BUILTIN_2(name) __HEDDLE_DEFINE_2(name, __builtin_##name##f, __builtin_##name)
__HEDDLE_BUILTIN_1(fabs, abs)
__HEDDLE_BUILTIN_1(floor, floor)
__HEDDLE_BUILTIN_1(ceil, ceil)
__HEDDLE_BUILTIN_1(trunc, trunc)
__HEDDLE_BUILTIN_1(round, round)
__HEDDLE_BUILTIN_1(rint, rint)
__HEDDLE_BUILTIN_1(nearbyint, rint)
__HEDDLE_BUILTIN_2(fmin)
__HEDDLE_BUILTIN_2(fmax)
__HEDDLE_BUILTIN_2(copysign)

// Functions whose float version --use_fast_math replaces.
#ifdef __HEDDLE_FAST_MATH__
#define __HEDDLE_FAST_OR(fast, accurate) fast
#else
#define __HEDDLE_FAST_OR(fast, accurate) accurate
#endif
#define __HEDDLE_REPLACEABLE(arity, name, fast)                                       \
  __HEDDLE_DEFINE_##arity(name, __HEDDLE_FAST_OR(fast, __builtin_elementwise_##name), \
                          __builtin_elementwise_##name)
__HEDDLE_REPLACEABLE(1, sqrt, __HEDDLE_APPROXIMATE(sqrt))
__HEDDLE_REPLACEABLE(1, sin, __sinf)
__HEDDLE_REPLACEABLE(1, cos, __cosf)
__HEDDLE_REPLACEABLE(1, tan, __tanf)
__HEDDLE_REPLACEABLE(1, tanh, __tanhf)
__HEDDLE_REPLACEABLE(1, exp, __expf)
__HEDDLE_REPLACEABLE(1, exp2, __exp2f)
__HEDDLE_REPLACEABLE(1, exp10, __exp10f)
__HEDDLE_REPLACEABLE(1, log, __logf)
__HEDDLE_REPLACEABLE(1, log2, __log2f)
__HEDDLE_REPLACEABLE(1, log10, __log10f)
__HEDDLE_REPLACEABLE(2, pow, __powf)

__HEDDLE_LIBRARY double __heddle_rsqrt(double);
__HEDDLE_DEFINE_1(rsqrt, __HEDDLE_APPROXIMATE(rsqrt), __heddle_rsqrt)

__HEDDLE_DEVICE float fdividef(float x, float y) { return __HEDDLE_FAST_OR(__fdividef(x, y), x / y); }
__HEDDLE_DEVICE double fdivide(double x, double y) { return x / y; }

// Plain calls of the device library.
#define __HEDDLE_CALL_1(name)                       \
  __HEDDLE_LIBRARY float __heddle_##name##f(float); \
  __HEDDLE_LIBRARY double __heddle_##name(double);  \
  __HEDDLE_DEFINE_1(name, __heddle_##name##f, __heddle_##name)
#define __HEDDLE_CALL_2(name)                              \
  __HEDDLE_LIBRARY float __heddle_##name##f(float, float); \
  __HEDDLE_LIBRARY double __heddle_##name(double, double); \
  __HEDDLE_DEFINE_2(name, __heddle_##name##f, __heddle_##name)
__HEDDLE_CALL_1(expm1)
__HEDDLE_CALL_1(log1p)
__HEDDLE_CALL_1(logb)
__HEDDLE_CALL_1(cbrt)
__HEDDLE_CALL_1(rcbrt)
__HEDDLE_CALL_1(sinpi)
__HEDDLE_CALL_1(cospi)
__HEDDLE_CALL_1(asin)
__HEDDLE_CALL_1(acos)
__HEDDLE_CALL_1(atan)
__HEDDLE_CALL_1(sinh)
__HEDDLE_CALL_1(cosh)
__HEDDLE_CALL_1(asinh)
__HEDDLE_CALL_1(acosh)
__HEDDLE_CALL_1(atanh)
__HEDDLE_CALL_1(erf)
__HEDDLE_CALL_1(erfc)
__HEDDLE_CALL_1(erfcx)
__HEDDLE_CALL_1(erfinv)
__HEDDLE_CALL_1(erfcinv)
__HEDDLE_CALL_1(normcdf)
__HEDDLE_CALL_1(normcdfinv)
__HEDDLE_CALL_1(lgamma)
__HEDDLE_CALL_1(tgamma)
__HEDDLE_CALL_1(j0)
__HEDDLE_CALL_1(j1)
__HEDDLE_CALL_1(y0)
__HEDDLE_CALL_1(y1)
__HEDDLE_CALL_1(cyl_bessel_i0)
__HEDDLE_CALL_1(cyl_bessel_i1)
__HEDDLE_CALL_2(atan2)
__HEDDLE_CALL_2(hypot)
__HEDDLE_CALL_2(rhypot)
__HEDDLE_CALL_2(fmod)
__HEDDLE_CALL_2(remainder)
__HEDDLE_CALL_2(fdim)
__HEDDLE_CALL_2(nextafter)

// Functions with other signatures, written once for both precisions. `name` is the C or the C++ spelling.
#define __HEDDLE_IRREGULAR_LIBRARY(Real, f)                                                \
  __HEDDLE_LIBRARY __heddle::SineCosine<Real> __heddle_sincos##f(Real);                    \
  __HEDDLE_LIBRARY __heddle::SineCosine<Real> __heddle_sincospi##f(Real);                  \
  __HEDDLE_LIBRARY __heddle::RealAndInt<Real> __heddle_frexp##f(Real);                     \
  __HEDDLE_LIBRARY __heddle::RealAndInt<Real> __heddle_remquo##f(Real, Real);              \
  __HEDDLE_LIBRARY Real __heddle_ldexp##f(Real, int);                                      \
  __HEDDLE_LIBRARY int __heddle_ilogb##f(Real);                                            \
  __HEDDLE_LIBRARY Real __heddle_jn##f(int, Real);                                         \
  __HEDDLE_LIBRARY Real __heddle_yn##f(int, Real);                                         \
  __HEDDLE_LIBRARY Real __heddle_norm4d##f(Real, Real, Real, Real);                        \
  __HEDDLE_LIBRARY Real __heddle_rnorm4d##f(Real, Real, Real, Real);                       \
  __HEDDLE_LIBRARY Real __heddle_norm3d##f(Real, Real, Real);                              \
  __HEDDLE_LIBRARY Real __heddle_rnorm3d##f(Real, Real, Real);                             \
  extern "C" __device__ __attribute__((__pure__)) Real __heddle_norm##f(int, const Real*); \
  extern "C" __device__ __attribute__((__pure__)) Real __heddle_rnorm##f(int, const Real*);
__HEDDLE_IRREGULAR_LIBRARY(float, f)
__HEDDLE_IRREGULAR_LIBRARY(double, )

namespace __heddle {
__HEDDLE_DEVICE SineCosine<float> sine_cosine(float x) {
  return __HEDDLE_FAST_OR((SineCosine<float>{__sinf(x), __cosf(x)}), __heddle_sincosf(x));
}
__HEDDLE_DEVICE SineCosine<double> sine_cosine(double x) { return __heddle_sincos(x); }
}  // namespace __heddle

// `f` is the suffix of the library's function, and `s` that of the name being defined.
#define __HEDDLE_IRREGULAR(Real, f, s)                                                               \
  __HEDDLE_DEVICE Real fma##s(Real x, Real y, Real z) { return __builtin_elementwise_fma(x, y, z); } \
  __HEDDLE_DEVICE void sincos##s(Real x, Real* sine, Real* cosine) {                                 \
    auto result = __heddle::sine_cosine(x);                                                          \
    *sine = result.sine, *cosine = result.cosine;                                                    \
  }                                                                                                  \
  __HEDDLE_DEVICE void sincospi##s(Real x, Real* sine, Real* cosine) {                               \
    auto result = __heddle_sincospi##f(x);                                                           \
    *sine = result.sine, *cosine = result.cosine;                                                    \
  }                                                                                                  \
  __HEDDLE_DEVICE Real frexp##s(Real x, int* exponent) {                                             \
    auto result = __heddle_frexp##f(x);                                                              \
    *exponent = result.integer;                                                                      \
    return result.real;                                                                              \
  }                                                                                                  \
  __HEDDLE_DEVICE Real remquo##s(Real x, Real y, int* quotient) {                                    \
    auto result = __heddle_remquo##f(x, y);                                                          \
    *quotient = result.integer;                                                                      \
    return result.real;                                                                              \
  }                                                                                                  \
  __HEDDLE_DEVICE Real modf##s(Real x, Real* whole) {                                                \
    *whole = trunc(x);                                                                               \
    return copysign(__builtin_isinf(x) ? Real(0) : x - trunc(x), x);                                 \
  }                                                                                                  \
  __HEDDLE_DEVICE Real ldexp##s(Real x, int exponent) { return __heddle_ldexp##f(x, exponent); }     \
  __HEDDLE_DEVICE Real scalbn##s(Real x, int exponent) { return __heddle_ldexp##f(x, exponent); }    \
  __HEDDLE_DEVICE Real scalbln##s(Real x, long exponent) {                                           \
    return __heddle_ldexp##f(x, exponent < -9999 ? -9999 : exponent > 9999 ? 9999 : int(exponent));  \
  }                                                                                                  \
  __HEDDLE_DEVICE Real jn##s(int order, Real x) { return __heddle_jn##f(order, x); }                 \
  __HEDDLE_DEVICE Real yn##s(int order, Real x) { return __heddle_yn##f(order, x); }
__HEDDLE_IRREGULAR(float, f, f)
__HEDDLE_IRREGULAR(float, f, )
__HEDDLE_IRREGULAR(double, , )

#define __HEDDLE_TO_INTEGER(Result, name, for_float, for_double) \
  __HEDDLE_DEVICE Result name##f(float x) { return for_float; }  \
  __HEDDLE_DEVICE Result name(double x) { return for_double; }   \
  __HEDDLE_OVERLOADS_1(name)
__HEDDLE_TO_INTEGER(int, ilogb, __heddle_ilogbf(x), __heddle_ilogb(x))
__HEDDLE_TO_INTEGER(long, lrint, __float2ll_rn(x), __double2ll_rn(x))
__HEDDLE_TO_INTEGER(long long, llrint, __float2ll_rn(x), __double2ll_rn(x))
__HEDDLE_TO_INTEGER(long, lround, __float2ll_rz(round(x)), __double2ll_rz(round(x)))
__HEDDLE_TO_INTEGER(long long, llround, __float2ll_rz(round(x)), __double2ll_rz(round(x)))

#define __HEDDLE_C_NAMES_ONLY(Real, f)                                                                      \
  __HEDDLE_DEVICE Real norm3d##f(Real x, Real y, Real z) { return __heddle_norm3d##f(x, y, z); }            \
  __HEDDLE_DEVICE Real rnorm3d##f(Real x, Real y, Real z) { return __heddle_rnorm3d##f(x, y, z); }          \
  __HEDDLE_DEVICE Real norm4d##f(Real x, Real y, Real z, Real w) { return __heddle_norm4d##f(x, y, z, w); } \
  __HEDDLE_DEVICE Real rnorm4d##f(Real x, Real y, Real z, Real w) {                                         \
    return __heddle_rnorm4d##f(x, y, z, w);                                                                 \
  }                                                                                                         \
  __HEDDLE_DEVICE Real norm##f(int count, const Real* values) { return __heddle_norm##f(count, values); }   \
  __HEDDLE_DEVICE Real rnorm##f(int count, const Real* values) { return __heddle_rnorm##f(count, values); } \
  __HEDDLE_DEVICE Real nan##f(const char*) { return __builtin_nan##f(""); }
__HEDDLE_C_NAMES_ONLY(float, f)
__HEDDLE_C_NAMES_ONLY(double, )

template <class First, class Second, class Third>
__HEDDLE_DEVICE __heddle::Promoted<First, Second, Third> fma(First x, Second y, Third z) {
  return fma(double(x), double(y), double(z));
}
#define __HEDDLE_PROMOTE_FIRST(name, Second)                               \
  template <class First>                                                   \
  __HEDDLE_DEVICE __heddle::Promoted<First> name(First x, Second second) { \
    return name(double(x), second);                                        \
  }
__HEDDLE_PROMOTE_FIRST(ldexp, int)
__HEDDLE_PROMOTE_FIRST(scalbn, int)
__HEDDLE_PROMOTE_FIRST(scalbln, long)
__HEDDLE_PROMOTE_FIRST(frexp, int*)

// Classification. <cmath> declares these in namespace std alone, so they are put there by hand.
#define __HEDDLE_CLASSIFY(name)                                                 \
  __HEDDLE_DEVICE constexpr bool name(float x) { return __builtin_##name(x); }  \
  __HEDDLE_DEVICE constexpr bool name(double x) { return __builtin_##name(x); } \
  template <class First, class = __heddle::Promoted<First>>                     \
  __HEDDLE_DEVICE constexpr bool name(First x) {                                \
    return name(double(x));                                                     \
  }                                                                             \
  namespace std {                                                               \
  using ::name;                                                                 \
  }
__HEDDLE_CLASSIFY(isnan)
__HEDDLE_CLASSIFY(isinf)
__HEDDLE_CLASSIFY(isfinite)
__HEDDLE_CLASSIFY(isnormal)
__HEDDLE_CLASSIFY(signbit)

#undef __HEDDLE_CLASSIFY
#undef __HEDDLE_PROMOTE_FIRST
#undef __HEDDLE_C_NAMES_ONLY
#undef __HEDDLE_TO_INTEGER
#undef __HEDDLE_IRREGULAR
#undef __HEDDLE_IRREGULAR_LIBRARY
#undef __HEDDLE_CALL_2
#undef __HEDDLE_CALL_1
#undef __HEDDLE_REPLACEABLE
#undef __HEDDLE_FAST_OR
#undef __HEDDLE_BUILTIN_2
#undef __HEDDLE_BUILTIN_1
#undef __HEDDLE_DEFINE_2
#undef __HEDDLE_DEFINE_1
#undef __HEDDLE_OVERLOADS_2
#undef __HEDDLE_OVERLOADS_1
