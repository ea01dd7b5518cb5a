/* make_int2, make_float4 and the other constructors of the built-in vector types. */
#pragma once

#include "vector_types.h"

#define __HEDDLE_VECTOR_MAKER(Vector, parameters, ...)                                                 \
  static __inline__                                                                                    \
      __attribute__((always_inline, __unused__)) __host__ __device__ Vector make_##Vector parameters { \
    Vector vector = {__VA_ARGS__};                                                                     \
    return vector;                                                                                     \
  }
#define __HEDDLE_VECTOR_MAKERS(family, Element)                                \
  __HEDDLE_VECTOR_MAKER(family##1, (Element x), x)                             \
  __HEDDLE_VECTOR_MAKER(family##2, (Element x, Element y), x, y)               \
  __HEDDLE_VECTOR_MAKER(family##3, (Element x, Element y, Element z), x, y, z) \
  __HEDDLE_VECTOR_MAKER(family##4, (Element x, Element y, Element z, Element w), x, y, z, w)
__HEDDLE_VECTOR_FAMILIES(__HEDDLE_VECTOR_MAKERS)
#undef __HEDDLE_VECTOR_MAKERS
#undef __HEDDLE_VECTOR_MAKER
