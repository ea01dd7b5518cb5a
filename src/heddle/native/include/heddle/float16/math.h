// Math functions, correctly rounded. A part of format.h.

#define __HEDDLE_ON_BOTH(name) \
  __HEDDLE_DEVICE __HEDDLE_PAIR h2##name(__HEDDLE_PAIR a) { return __HEDDLE_BY_ELEMENT_1(h##name); }

// Float gives these exactly, or so rounded that a second rounding does no harm.
#define __HEDDLE_ALGEBRAIC(name, function)                     \
  __HEDDLE_DEVICE __HEDDLE_SCALAR h##name(__HEDDLE_SCALAR a) { \
    return __HEDDLE_NEAREST(function(__heddle::widen(a)));     \
  }                                                            \
  __HEDDLE_ON_BOTH(name)
__HEDDLE_ALGEBRAIC(ceil, __builtin_ceilf)
__HEDDLE_ALGEBRAIC(floor, __builtin_floorf)
__HEDDLE_ALGEBRAIC(rint, __builtin_rintf)
__HEDDLE_ALGEBRAIC(trunc, __builtin_truncf)
__HEDDLE_ALGEBRAIC(rcp, __frcp_rn)
__HEDDLE_ALGEBRAIC(sqrt, __fsqrt_rn)
__HEDDLE_ALGEBRAIC(rsqrt, ::rsqrtf)  // no result is within 2^-21.5 of a tie, which is more than its error

// Float is within 2 ulps. If twice that error could change the rounding, as for one argument in a thousand,
// double settles it (Ziv, 1991).
#define __HEDDLE_TRANSCENDENTAL(name)                                                                 \
  __HEDDLE_DEVICE __HEDDLE_SCALAR h##name(__HEDDLE_SCALAR a) {                                        \
    float argument = __heddle::widen(a), estimate = __builtin_elementwise_##name(argument);           \
    __HEDDLE_SCALAR inner = __HEDDLE_NEAREST(estimate * (1 - 4 * __FLT_EPSILON__));                   \
    if (__builtin_expect(inner.__x == __HEDDLE_NEAREST(estimate * (1 + 4 * __FLT_EPSILON__)).__x, 1)) \
      return inner;                                                                                   \
    return __HEDDLE_NEAREST(__builtin_elementwise_##name(double(argument)));                          \
  }                                                                                                   \
  __HEDDLE_ON_BOTH(name)
__HEDDLE_TRANSCENDENTAL(sin)
__HEDDLE_TRANSCENDENTAL(cos)
__HEDDLE_TRANSCENDENTAL(tanh)
__HEDDLE_TRANSCENDENTAL(exp)
__HEDDLE_TRANSCENDENTAL(exp2)
__HEDDLE_TRANSCENDENTAL(exp10)
__HEDDLE_TRANSCENDENTAL(log)
__HEDDLE_TRANSCENDENTAL(log2)
__HEDDLE_TRANSCENDENTAL(log10)

__HEDDLE_DEVICE __HEDDLE_SCALAR htanh_approx(__HEDDLE_SCALAR a) {
  return __HEDDLE_IF_ESTIMATES(__HEDDLE_ON_SCALARS(1, "tanh.approx"),
                               __HEDDLE_NEAREST(__tanhf(__heddle::widen(a))));
}
__HEDDLE_DEVICE __HEDDLE_PAIR h2tanh_approx(__HEDDLE_PAIR a) {
  return __HEDDLE_IF_ESTIMATES(__HEDDLE_ON_PAIRS(1, "tanh.approx"), __HEDDLE_BY_ELEMENT_1(htanh_approx));
}

#undef __HEDDLE_TRANSCENDENTAL
#undef __HEDDLE_ALGEBRAIC
#undef __HEDDLE_ON_BOTH
