// The scalar and the pair, and their bits. A part of format.h.

#define __HEDDLE_RAW __HEDDLE_TYPE(_raw)
#define __HEDDLE_RAW_PAIR __HEDDLE_TYPE(2_raw)

struct __HEDDLE_OTHER;

namespace __heddle {

// The roundings that the types and the conversions share.
#define __HEDDLE_NARROW(suffix, mode, if_single, Wide, type, constraint)                                     \
  __HEDDLE_HOST_DEVICE unsigned short narrow##suffix(__HEDDLE_FORMAT, Wide value) {                          \
    return if_single(__HEDDLE_PTX(unsigned short, "h",                                                       \
                                  "cvt." mode "." __HEDDLE_PTX_TYPE "." type " %0, %1;", constraint(value)), \
                     narrow_portably<__HEDDLE_FORMAT>(value, Rounding::suffix));                             \
  }
__HEDDLE_NARROW(_rn, "rn", __HEDDLE_IF_ROUNDS, float, "f32", "f")
__HEDDLE_NARROW(_rz, "rz", __HEDDLE_IF_ROUNDS, float, "f32", "f")
__HEDDLE_NARROW(_rd, "rm", __HEDDLE_IF_DIRECTS, float, "f32", "f")
__HEDDLE_NARROW(_ru, "rp", __HEDDLE_IF_DIRECTS, float, "f32", "f")
__HEDDLE_NARROW(_rn, "rn", __HEDDLE_IF_DIRECTS, double, "f64", "d")
#undef __HEDDLE_NARROW

__HEDDLE_HOST_DEVICE float widen(__HEDDLE_FORMAT, unsigned short bits) {
  return __HEDDLE_IF_WIDENS(__HEDDLE_PTX(float, "f", "cvt.f32." __HEDDLE_PTX_TYPE " %0, %1;", "h"(bits)),
                            widen_portably(__HEDDLE_FORMAT(), bits));
}

}  // namespace __heddle

struct __align__(2) __HEDDLE_SCALAR {
  unsigned short __x;

  __HEDDLE_SCALAR() = default;

  // A volatile value is read and written by way of the raw struct.
  __HEDDLE_HOST_DEVICE constexpr __HEDDLE_SCALAR(const __HEDDLE_RAW& raw) : __x(raw.x) {}
  __HEDDLE_HOST_DEVICE operator __HEDDLE_RAW() const { return {__x}; }
  __HEDDLE_HOST_DEVICE operator __HEDDLE_RAW() const volatile { return {__x}; }
  __HEDDLE_HOST_DEVICE __HEDDLE_SCALAR& operator=(const __HEDDLE_RAW& raw) { return __x = raw.x, *this; }
  __HEDDLE_HOST_DEVICE volatile __HEDDLE_SCALAR& operator=(const __HEDDLE_RAW& raw) volatile {
    __x = raw.x;
    return *this;
  }
  __HEDDLE_HOST_DEVICE volatile __HEDDLE_SCALAR& operator=(const volatile __HEDDLE_RAW& raw) volatile {
    __x = raw.x;
    return *this;
  }

#ifdef __HEDDLE_WITH_CONVERSIONS
#define __HEDDLE_FROM(Number, wide)                                                                         \
  __HEDDLE_HOST_DEVICE __HEDDLE_SCALAR(Number value) : __x(__heddle::narrow_rn(__HEDDLE_FORMAT(), wide)) {} \
  __HEDDLE_HOST_DEVICE __HEDDLE_SCALAR& operator=(Number value) { return *this = __HEDDLE_SCALAR(value); }
#define __HEDDLE_TO(Integer) \
  __HEDDLE_HOST_DEVICE operator Integer() const { return __heddle::to_integer<Integer>(operator float()); }
#define __HEDDLE_BOTH_WAYS(Integer) \
  __HEDDLE_FROM(Integer, __heddle::from_integer<__HEDDLE_FORMAT>(value)) __HEDDLE_TO(Integer)

  __host__ __device__ explicit inline __HEDDLE_SCALAR(__HEDDLE_OTHER value);  // in cuda_bf16.h
  __HEDDLE_HOST_DEVICE operator float() const { return __heddle::widen(__HEDDLE_FORMAT(), __x); }
  __HEDDLE_HOST_DEVICE constexpr operator bool() const { return (__x & 0x7FFF) != 0; }
  __HEDDLE_FROM(float, value)
  __HEDDLE_FROM(double, value)
  __HEDDLE_TO(char)
  __HEDDLE_TO(signed char)
  __HEDDLE_TO(unsigned char)
  __HEDDLE_BOTH_WAYS(short)
  __HEDDLE_BOTH_WAYS(unsigned short)
  __HEDDLE_BOTH_WAYS(int)
  __HEDDLE_BOTH_WAYS(unsigned)
  __HEDDLE_BOTH_WAYS(long)
  __HEDDLE_BOTH_WAYS(unsigned long)
  __HEDDLE_BOTH_WAYS(long long)
  __HEDDLE_BOTH_WAYS(unsigned long long)

#undef __HEDDLE_BOTH_WAYS
#undef __HEDDLE_TO
#undef __HEDDLE_FROM
#endif
};

struct __align__(4) __HEDDLE_PAIR {
  __HEDDLE_SCALAR x, y;

  __HEDDLE_PAIR() = default;
  __HEDDLE_HOST_DEVICE constexpr __HEDDLE_PAIR(const __HEDDLE_SCALAR& low, const __HEDDLE_SCALAR& high)
      : x(low), y(high) {}
  __HEDDLE_HOST_DEVICE constexpr __HEDDLE_PAIR(const __HEDDLE_RAW_PAIR& raw)
      : x(__HEDDLE_RAW{raw.x}), y(__HEDDLE_RAW{raw.y}) {}
  __HEDDLE_HOST_DEVICE operator __HEDDLE_RAW_PAIR() const { return {x.__x, y.__x}; }
};

#undef __HEDDLE_RAW_PAIR
#undef __HEDDLE_RAW

namespace __heddle {

__HEDDLE_HOST_DEVICE unsigned short bits(__HEDDLE_SCALAR value) { return value.__x; }
__HEDDLE_HOST_DEVICE unsigned bits(__HEDDLE_PAIR pair) { return bit_cast<unsigned>(pair); }
__HEDDLE_HOST_DEVICE float widen(__HEDDLE_SCALAR value) { return widen(__HEDDLE_FORMAT(), value.__x); }

}  // namespace __heddle
