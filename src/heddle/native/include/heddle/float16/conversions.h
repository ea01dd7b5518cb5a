// Conversions, and moves between scalars and pairs. A part of format.h.

#define __HEDDLE_FUNCTION(Result, prefix, suffix, parameters, ...) \
  __HEDDLE_HOST_DEVICE Result __HEDDLE_NAME(prefix, suffix) parameters { return __VA_ARGS__; }

#define __HEDDLE_INTEGER(mode, name, Integer)                                                  \
  __HEDDLE_FUNCTION(__HEDDLE_SCALAR, __##name##2, mode, (Integer a),                           \
                    __HEDDLE_NAME(__float2, mode)(__heddle::from_integer<__HEDDLE_FORMAT>(a))) \
  __HEDDLE_FUNCTION(                                                                           \
      Integer, __, 2##name##mode, (__HEDDLE_SCALAR a),                                         \
      __heddle::to_integer<Integer>(__heddle::to_whole(__heddle::widen(a), __heddle::Rounding::mode)))
#define __HEDDLE_ROUNDING_MODE(mode)                                                  \
  __HEDDLE_FUNCTION(__HEDDLE_SCALAR, __float2, mode, (float a),                       \
                    __HEDDLE_FROM_BITS(__heddle::narrow##mode(__HEDDLE_FORMAT(), a))) \
  __HEDDLE_INTEGER(mode, short, short)                                                \
  __HEDDLE_INTEGER(mode, ushort, unsigned short)                                      \
  __HEDDLE_INTEGER(mode, int, int)                                                    \
  __HEDDLE_INTEGER(mode, uint, unsigned)                                              \
  __HEDDLE_INTEGER(mode, ll, long long)                                               \
  __HEDDLE_INTEGER(mode, ull, unsigned long long)
__HEDDLE_ROUNDING_MODE(_rn)
__HEDDLE_ROUNDING_MODE(_rz)
__HEDDLE_ROUNDING_MODE(_rd)
__HEDDLE_ROUNDING_MODE(_ru)
#undef __HEDDLE_ROUNDING_MODE
#undef __HEDDLE_INTEGER

__HEDDLE_FUNCTION(__HEDDLE_SCALAR, __float2, , (float a), __HEDDLE_NEAREST(a))
__HEDDLE_FUNCTION(__HEDDLE_SCALAR, __double2, , (double a), __HEDDLE_NEAREST(a))
__HEDDLE_FUNCTION(float, __, 2float, (__HEDDLE_SCALAR a), __heddle::widen(a))
__HEDDLE_FUNCTION(signed char, __, 2char_rz, (__HEDDLE_SCALAR a),
                  __heddle::to_integer<signed char>(__heddle::widen(a)))
__HEDDLE_FUNCTION(unsigned char, __, 2uchar_rz, (__HEDDLE_SCALAR a),
                  __heddle::to_integer<unsigned char>(__heddle::widen(a)))

__HEDDLE_FUNCTION(__HEDDLE_SCALAR, __short_as_, , (short a), __HEDDLE_FROM_BITS(a))
__HEDDLE_FUNCTION(__HEDDLE_SCALAR, __ushort_as_, , (unsigned short a), __HEDDLE_FROM_BITS(a))
__HEDDLE_FUNCTION(short, __, _as_short, (__HEDDLE_SCALAR a), short(a.__x))
__HEDDLE_FUNCTION(unsigned short, __, _as_ushort, (__HEDDLE_SCALAR a), a.__x)

// The instruction takes the upper element first.
__HEDDLE_FUNCTION(__HEDDLE_PAIR, __floats2, 2_rn, (float a, float b),
                  __HEDDLE_FROM_SM80(__heddle::bit_cast<__HEDDLE_PAIR>(__HEDDLE_PTX(
                                         unsigned, "r", "cvt.rn." __HEDDLE_PTX_TYPE "x2.f32 %0, %2, %1;",
                                         "f"(a), "f"(b))),
                                     __HEDDLE_PAIR(__HEDDLE_NEAREST(a), __HEDDLE_NEAREST(b))))
__HEDDLE_FUNCTION(__HEDDLE_PAIR, __float22, 2_rn, (float2 a), __HEDDLE_NAME(__floats2, 2_rn)(a.x, a.y))
__HEDDLE_FUNCTION(__HEDDLE_PAIR, __float2, 2_rn, (float a), __HEDDLE_NAME(__floats2, 2_rn)(a, a))
__HEDDLE_FUNCTION(float2, __, 22float2, (__HEDDLE_PAIR a), {__heddle::widen(a.x), __heddle::widen(a.y)})
__HEDDLE_HOST_DEVICE float __low2float(__HEDDLE_PAIR a) { return __heddle::widen(a.x); }
__HEDDLE_HOST_DEVICE float __high2float(__HEDDLE_PAIR a) { return __heddle::widen(a.y); }

__HEDDLE_FUNCTION(__HEDDLE_PAIR, make_, 2, (__HEDDLE_SCALAR a, __HEDDLE_SCALAR b), {a, b})
__HEDDLE_FUNCTION(__HEDDLE_PAIR, __halves2, 2, (__HEDDLE_SCALAR a, __HEDDLE_SCALAR b), {a, b})
__HEDDLE_FUNCTION(__HEDDLE_SCALAR, __low2, , (__HEDDLE_PAIR a), a.x)
__HEDDLE_FUNCTION(__HEDDLE_SCALAR, __high2, , (__HEDDLE_PAIR a), a.y)
__HEDDLE_FUNCTION(__HEDDLE_PAIR, __low2, 2, (__HEDDLE_PAIR a), {a.x, a.x})
__HEDDLE_FUNCTION(__HEDDLE_PAIR, __high2, 2, (__HEDDLE_PAIR a), {a.y, a.y})
__HEDDLE_FUNCTION(__HEDDLE_PAIR, __lows2, 2, (__HEDDLE_PAIR a, __HEDDLE_PAIR b), {a.x, b.x})
__HEDDLE_FUNCTION(__HEDDLE_PAIR, __highs2, 2, (__HEDDLE_PAIR a, __HEDDLE_PAIR b), {a.y, b.y})
__HEDDLE_HOST_DEVICE __HEDDLE_PAIR __lowhigh2highlow(__HEDDLE_PAIR a) { return {a.y, a.x}; }

#undef __HEDDLE_FUNCTION
