/* The built-in vector types and dim3, laid out as in the Programming Guide's table of alignments. */
#pragma once
#define __VECTOR_TYPES_H__ /* programs test for this name */

#include "host_defines.h"

/* One row for each family: X(prefix of the type names, element type). */
#define __HEDDLE_VECTOR_FAMILIES(X) \
  X(char, signed char)              \
  X(uchar, unsigned char)           \
  X(short, short)                   \
  X(ushort, unsigned short)         \
  X(int, int)                       \
  X(uint, unsigned int)             \
  X(long, long)                     \
  X(ulong, unsigned long)           \
  X(longlong, long long)            \
  X(ulonglong, unsigned long long)  \
  X(float, float)                   \
  X(double, double)

#define __HEDDLE_VECTOR_TYPE(Vector, alignment, ...) \
  struct __align__(alignment) Vector {               \
    __VA_ARGS__;                                     \
  };                                                 \
  typedef struct Vector Vector;
#define __HEDDLE_VECTOR_TYPES(family, Element)                       \
  __HEDDLE_VECTOR_TYPE(family##1, sizeof(Element), Element x)        \
  __HEDDLE_VECTOR_TYPE(family##2, 2 * sizeof(Element), Element x, y) \
  __HEDDLE_VECTOR_TYPE(family##3, sizeof(Element), Element x, y, z)  \
  __HEDDLE_VECTOR_TYPE(family##4, sizeof(Element) < 4 ? 4 * sizeof(Element) : 16, Element x, y, z, w)
__HEDDLE_VECTOR_FAMILIES(__HEDDLE_VECTOR_TYPES)
#undef __HEDDLE_VECTOR_TYPE
#undef __HEDDLE_VECTOR_TYPES

typedef struct dim3 {
  unsigned int x, y, z;
#if defined(__cplusplus) && __cplusplus >= 201103L
  __host__ __device__ constexpr dim3(unsigned int vx = 1, unsigned int vy = 1, unsigned int vz = 1)
      : x(vx), y(vy), z(vz) {}
  /* A template, so that the copy constructor wins for blockDim and its kin, which convert to both types. */
  template <int = 0>
  __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __host__ __device__ constexpr operator uint3() const { return uint3{x, y, z}; }
#elif defined(__cplusplus)
  dim3(unsigned int vx = 1, unsigned int vy = 1, unsigned int vz = 1) : x(vx), y(vy), z(vz) {}
  dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
#endif
} dim3;
