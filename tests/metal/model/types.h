// Scalar types (section 2.1), atomic types (2.6) and address spaces (4).
#pragma once

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
struct half {  // only ever stored or widened
  ushort bits;

  explicit operator float() const {
    const uint sign = uint(bits & 0x8000) << 16, exponent = bits >> 10 & 31, fraction = bits & 1023;
    const uint normal = (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13;
    const uint size = exponent ? normal : __builtin_bit_cast(uint, float(fraction) / 16777216.f);
    return __builtin_bit_cast(float, sign | size);
  }
};
typedef uint uint3 __attribute__((ext_vector_type(3)));

#define device __attribute__((address_space(1)))
#define constant const __attribute__((address_space(2)))
#define MODEL_THREADGROUP __attribute__((address_space(3)))
#define thread
#define coherent(scope)

template <class To, class From>
To as_type(From value) {
  static_assert(sizeof(To) == sizeof(From), "as_type needs types of one size");
  return __builtin_bit_cast(To, value);
}

namespace model {

template <class T>
struct Atomic {
  static_assert(sizeof(T) == 4, "atomics have 32 bits");
  typedef T Value;
  Atomic(const Atomic&) = delete;

 private:
  T value_;
};

}  // namespace model

namespace metal {

typedef model::Atomic<int> atomic_int;
typedef model::Atomic<uint> atomic_uint;

}  // namespace metal
