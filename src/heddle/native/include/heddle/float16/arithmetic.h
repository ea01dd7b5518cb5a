// Arithmetic, each operation rounded once. A part of format.h.
//
// Portable code computes in float and rounds again. That is harmless for a sum, a product or a quotient,
// since float has more than twice the digits (Figueroa, 1995).

#define __HEDDLE_ZERO __HEDDLE_FROM_BITS(0)
#define __HEDDLE_MINUS_ZERO __HEDDLE_FROM_BITS(__HEDDLE_FORMAT::sign)
#define __HEDDLE_ONE __HEDDLE_FROM_BITS(__HEDDLE_FORMAT::one)
#define __HEDDLE_MINUS_ONE __HEDDLE_FROM_BITS(__HEDDLE_FORMAT::sign | __HEDDLE_FORMAT::one)
#define __HEDDLE_NAN __HEDDLE_FROM_BITS(__HEDDLE_FORMAT::nan)

namespace __heddle {

__HEDDLE_HOST_DEVICE __HEDDLE_SCALAR saturated(__HEDDLE_SCALAR a) {
  return __HEDDLE_FROM_BITS(
      a.__x > __HEDDLE_FORMAT::infinity ? 0 : lesser<unsigned>(a.__x, __HEDDLE_FORMAT::one));
}

// A NaN that was a double may have its sign set.
__HEDDLE_HOST_DEVICE __HEDDLE_SCALAR rectified(__HEDDLE_SCALAR a) {
  if (__hisnan(a)) return __HEDDLE_NAN;
  return a.__x & __HEDDLE_FORMAT::sign ? __HEDDLE_ZERO : a;
}

// Minus zero counts as the smaller zero, and a number wins over NaN.
__HEDDLE_HOST_DEVICE __HEDDLE_SCALAR extreme(__HEDDLE_SCALAR a, __HEDDLE_SCALAR b, bool greatest) {
  bool is_below = (a.__x | b.__x) & __HEDDLE_FORMAT::sign ? a.__x > b.__x : a.__x < b.__x;
  if (__hisnan(a)) return __hisnan(b) ? __HEDDLE_NAN : b;
  return __HEDDLE_FROM_BITS(__hisnan(b) || is_below != greatest ? a.__x : b.__x);
}

}  // namespace __heddle

#define __HEDDLE_OPERATION_OR(arity, name, suffix, opcode, if_native, on_scalars, on_pairs)              \
  __HEDDLE_HOST_DEVICE __HEDDLE_SCALAR __h##name##suffix(__HEDDLE_PARAMETERS_##arity(__HEDDLE_SCALAR)) { \
    return if_native(__HEDDLE_ON_SCALARS(arity, opcode), on_scalars);                                    \
  }                                                                                                      \
  __HEDDLE_HOST_DEVICE __HEDDLE_PAIR __h##name##2##suffix(__HEDDLE_PARAMETERS_##arity(__HEDDLE_PAIR)) {  \
    return if_native(__HEDDLE_ON_PAIRS(arity, opcode), on_pairs);                                        \
  }
#define __HEDDLE_OPERATION(arity, name, suffix, opcode, if_native, portable) \
  __HEDDLE_OPERATION_OR(arity, name, suffix, opcode, if_native, portable,    \
                        __HEDDLE_BY_ELEMENT_##arity(__h##name##suffix))

__HEDDLE_OPERATION(1, neg, , "neg", __HEDDLE_IF_FUSES,
                   __hisnan(a) ? __HEDDLE_NAN : __HEDDLE_FROM_BITS(a.__x ^ 0x8000))
__HEDDLE_OPERATION(1, abs, , "abs", __HEDDLE_IF_FUSES,
                   __hisnan(a) ? __HEDDLE_NAN : __HEDDLE_FROM_BITS(a.__x & 0x7FFF))
__HEDDLE_OPERATION(2, max, , "max", __HEDDLE_FROM_SM80, __heddle::extreme(a, b, true))
__HEDDLE_OPERATION(2, min, , "min", __HEDDLE_FROM_SM80, __heddle::extreme(a, b, false))
__HEDDLE_OPERATION(2, max, _nan, "max.NaN", __HEDDLE_FROM_SM80,
                   __hisnan(a) || __hisnan(b) ? __HEDDLE_NAN : __hmax(a, b))
__HEDDLE_OPERATION(2, min, _nan, "min.NaN", __HEDDLE_FROM_SM80,
                   __hisnan(a) || __hisnan(b) ? __HEDDLE_NAN : __hmin(a, b))

__HEDDLE_OPERATION(3, fma, , "fma.rn", __HEDDLE_IF_FUSES,
                   __HEDDLE_NEAREST(__heddle::multiply_add_to_odd(__heddle::widen(a), __heddle::widen(b),
                                                                  __heddle::widen(c))))
__HEDDLE_OPERATION(3, fma, _sat, "fma.rn.sat", __HEDDLE_IF_SATURATES, __heddle::saturated(__hfma(a, b, c)))
__HEDDLE_OPERATION(3, fma, _relu, "fma.rn.relu", __HEDDLE_FROM_SM80, __heddle::rectified(__hfma(a, b, c)))

// A product and a sum that name no rounding mode may be fused.
#ifdef __HEDDLE_NO_FMAD__
#define __HEDDLE_FUSIBLE ".rn"
#else
#define __HEDDLE_FUSIBLE ""
#endif

// An architecture may have only the multiply-add, which does all three with a constant for an operand.
#define __HEDDLE_BINARY(name, sign, constant, ...)                                                       \
  __HEDDLE_OPERATION_OR(2, name, _rn, #name ".rn", __HEDDLE_IF_ADDS,                                     \
                        __HEDDLE_IF_FUSES(({                                                             \
                                            __HEDDLE_SCALAR c = constant;                                \
                                            __hfma(__VA_ARGS__);                                         \
                                          }),                                                            \
                                          __HEDDLE_NEAREST(__heddle::widen(a) sign __heddle::widen(b))), \
                        __HEDDLE_IF_FUSES(({                                                             \
                                            __HEDDLE_PAIR c(constant, constant);                         \
                                            __hfma2(__VA_ARGS__);                                        \
                                          }),                                                            \
                                          __HEDDLE_BY_ELEMENT_2(__h##name##_rn)))                        \
  __HEDDLE_OPERATION_OR(2, name, , #name __HEDDLE_FUSIBLE, __HEDDLE_IF_ADDS, __h##name##_rn(a, b),       \
                        __h##name##2_rn(a, b))                                                           \
  __HEDDLE_OPERATION(2, name, _sat, #name __HEDDLE_FUSIBLE ".sat", __HEDDLE_IF_SATURATES,                \
                     __heddle::saturated(__h##name(a, b)))
__HEDDLE_BINARY(add, +, __HEDDLE_ONE, a, c, b)
__HEDDLE_BINARY(sub, -, __HEDDLE_MINUS_ONE, b, c, a)
__HEDDLE_BINARY(mul, *, __HEDDLE_MINUS_ZERO, a, b, c)

__HEDDLE_HOST_DEVICE __HEDDLE_SCALAR __hdiv(__HEDDLE_SCALAR a, __HEDDLE_SCALAR b) {
  return __HEDDLE_NEAREST(__heddle::widen(a) / __heddle::widen(b));
}
__HEDDLE_HOST_DEVICE __HEDDLE_PAIR __h2div(__HEDDLE_PAIR a, __HEDDLE_PAIR b) {
  return __HEDDLE_BY_ELEMENT_2(__hdiv);
}

// a * b + c, where each pair is a complex number.
__HEDDLE_HOST_DEVICE __HEDDLE_PAIR __hcmadd(__HEDDLE_PAIR a, __HEDDLE_PAIR b, __HEDDLE_PAIR c) {
  return __hfma2({__hneg(a.y), a.y}, {b.y, b.x}, __hfma2({a.x, a.x}, b, c));
}

#undef __HEDDLE_BINARY
#undef __HEDDLE_FUSIBLE
#undef __HEDDLE_OPERATION
#undef __HEDDLE_OPERATION_OR
#undef __HEDDLE_NAN
#undef __HEDDLE_MINUS_ONE
#undef __HEDDLE_ONE
#undef __HEDDLE_MINUS_ZERO
#undef __HEDDLE_ZERO
