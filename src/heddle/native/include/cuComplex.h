/* Complex numbers for C and C++, on the host and the device. */
#pragma once

#include <math.h>

#include "vector_types.h"

typedef float2 cuFloatComplex;
typedef double2 cuDoubleComplex;
typedef cuFloatComplex cuComplex;

#define __HEDDLE_COMPLEX_FUNCTION static __inline__ __attribute__((__unused__)) __host__ __device__

/* Division scales both operands first, so that the squares neither overflow nor underflow. */
#define __HEDDLE_COMPLEX(Complex, Real, f)                                                     \
  __HEDDLE_COMPLEX_FUNCTION Complex make_##Complex(Real real, Real imaginary) {                \
    Complex number = {real, imaginary};                                                        \
    return number;                                                                             \
  }                                                                                            \
  __HEDDLE_COMPLEX_FUNCTION Real cuCreal##f(Complex a) { return a.x; }                         \
  __HEDDLE_COMPLEX_FUNCTION Real cuCimag##f(Complex a) { return a.y; }                         \
  __HEDDLE_COMPLEX_FUNCTION Real cuCabs##f(Complex a) { return hypot##f(a.x, a.y); }           \
  __HEDDLE_COMPLEX_FUNCTION Complex cuConj##f(Complex a) { return make_##Complex(a.x, -a.y); } \
  __HEDDLE_COMPLEX_FUNCTION Complex cuCadd##f(Complex a, Complex b) {                          \
    return make_##Complex(a.x + b.x, a.y + b.y);                                               \
  }                                                                                            \
  __HEDDLE_COMPLEX_FUNCTION Complex cuCsub##f(Complex a, Complex b) {                          \
    return make_##Complex(a.x - b.x, a.y - b.y);                                               \
  }                                                                                            \
  __HEDDLE_COMPLEX_FUNCTION Complex cuCmul##f(Complex a, Complex b) {                          \
    return make_##Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                       \
  }                                                                                            \
  __HEDDLE_COMPLEX_FUNCTION Complex cuCfma##f(Complex a, Complex b, Complex c) {               \
    return make_##Complex(a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x);           \
  }                                                                                            \
  __HEDDLE_COMPLEX_FUNCTION Complex cuCdiv##f(Complex a, Complex b) {                          \
    Real scale = 1 / fmax##f(fabs##f(b.x), fabs##f(b.y));                                      \
    Complex divisor = make_##Complex(b.x * scale, b.y * scale);                                \
    Complex product = cuCmul##f(make_##Complex(a.x * scale, a.y * scale), cuConj##f(divisor)); \
    Real norm = divisor.x * divisor.x + divisor.y * divisor.y;                                 \
    return make_##Complex(product.x / norm, product.y / norm);                                 \
  }
__HEDDLE_COMPLEX(cuFloatComplex, float, f)
__HEDDLE_COMPLEX(cuDoubleComplex, double, )
#undef __HEDDLE_COMPLEX

__HEDDLE_COMPLEX_FUNCTION cuComplex make_cuComplex(float real, float imaginary) {
  return make_cuFloatComplex(real, imaginary);
}
__HEDDLE_COMPLEX_FUNCTION cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) {
  return make_cuDoubleComplex(a.x, a.y);
}
__HEDDLE_COMPLEX_FUNCTION cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) {
  return make_cuFloatComplex((float)a.x, (float)a.y);
}
#undef __HEDDLE_COMPLEX_FUNCTION
