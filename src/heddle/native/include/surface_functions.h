// Reading and writing surfaces in device code. A surface holds plain bytes, and x counts them.
#pragma once

#ifdef __CUDACC__
#pragma clang system_header

#include "heddle/device/wrapper.h"
#include "heddle/texture_geometries.h"
#include "surface_types.h"

extern "C++" {

#define __HEDDLE_ACCESSES(geometry)                                                                         \
  extern "C" __device__ __attribute__((__nothrow__)) __heddle::TexelWords __heddle_surface_read_##geometry( \
      const void* surface, int bytes, int mode, int x, int y, int z);                                       \
  extern "C" __device__ __attribute__((__nothrow__)) void __heddle_surface_write_##geometry(                \
      const void* surface, int bytes, int mode, int x, int y, int z, __heddle::TexelWords);
__HEDDLE_ACCESSES(1d)
__HEDDLE_ACCESSES(2d)
__HEDDLE_ACCESSES(3d)
__HEDDLE_ACCESSES(a1d)
__HEDDLE_ACCESSES(a2d)
#undef __HEDDLE_ACCESSES

namespace __heddle {

template <class Value>
struct SurfaceElement {
  static_assert(sizeof(Value) <= 16 && !(sizeof(Value) & (sizeof(Value) - 1)),
                "a surface is read and written 1, 2, 4, 8 or 16 bytes at a time");

  static __HEDDLE_DEVICE Value from(TexelWords words) {
    Value value;
    __builtin_memcpy((void*)&value, &words, sizeof value);
    return value;
  }
  static __HEDDLE_DEVICE TexelWords to_words(const Value& value) {
    TexelWords words = 0;
    __builtin_memcpy(&words, &value, sizeof value);
    return words;
  }
};

}  // namespace __heddle

#define __HEDDLE_SURFACE_FUNCTION(name, geometry, parameters, arguments, place)                        \
  template <class T>                                                                                   \
  __HEDDLE_DEVICE T name##read(cudaSurfaceObject_t surfObj, __HEDDLE_LIST parameters,                  \
                               cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                  \
    return __heddle::SurfaceElement<T>::from(                                                          \
        __heddle_surface_read_##geometry((const void*)surfObj, sizeof(T), mode, __HEDDLE_LIST place)); \
  }                                                                                                    \
  template <class T>                                                                                   \
  __HEDDLE_DEVICE void name##read(T* data, cudaSurfaceObject_t surfObj, __HEDDLE_LIST parameters,      \
                                  cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {               \
    *data = name##read<T>(surfObj, __HEDDLE_LIST arguments, mode);                                     \
  }                                                                                                    \
  template <class T>                                                                                   \
  __HEDDLE_DEVICE void name##write(T data, cudaSurfaceObject_t surfObj, __HEDDLE_LIST parameters,      \
                                   cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {              \
    __heddle_surface_write_##geometry((const void*)surfObj, sizeof(T), mode, __HEDDLE_LIST place,      \
                                      __heddle::SurfaceElement<T>::to_words(data));                    \
  }
__HEDDLE_SURFACE_FUNCTIONS(__HEDDLE_SURFACE_FUNCTION)
#undef __HEDDLE_SURFACE_FUNCTION
}
#endif
