// Reading textures in device code. The device library does the work, for four channels at a time.
#pragma once

#ifdef __CUDACC__
#pragma clang system_header

#include "channel_descriptor.h"
#include "heddle/device/wrapper.h"
#include "heddle/texture_geometries.h"
#include "surface_functions.h"

extern "C++" {

// `channels` and `real` say what the caller will use, so that a sampler in software can leave out the rest.
#define __HEDDLE_FETCH(name, ...)                                                                        \
  extern "C" __device__ __attribute__((pure, __nothrow__)) __heddle::TexelWords __heddle_texture_##name( \
      const void* texture, int channels, int real, __VA_ARGS__);
#define __HEDDLE_FETCHES(geometry)                                                                      \
  __HEDDLE_FETCH(geometry, float x, float y, float z, int layer)                                        \
  __HEDDLE_FETCH(geometry##_level, float x, float y, float z, int layer, float level)                   \
  __HEDDLE_FETCH(geometry##_gradient, float x, float y, float z, int layer, float, float, float, float, \
                 float, float)
__HEDDLE_FETCH(element, int index)
__HEDDLE_FETCH(gather, float x, float y, int channel)
__HEDDLE_FETCHES(1d)
__HEDDLE_FETCHES(2d)
__HEDDLE_FETCHES(3d)
__HEDDLE_FETCHES(a1d)
__HEDDLE_FETCHES(a2d)
__HEDDLE_FETCHES(cube)
__HEDDLE_FETCHES(acube)
#undef __HEDDLE_FETCHES
#undef __HEDDLE_FETCH

namespace __heddle {

template <class Channel>
__HEDDLE_DEVICE Channel channel_from(unsigned word) {
  return Channel(word);
}
template <>
__HEDDLE_DEVICE float channel_from<float>(unsigned word) {
  return bit_cast<float>(word);
}

template <class Texel, class Fetch, class... Coordinates>
__HEDDLE_DEVICE Texel fetch_texel(Fetch fetch, cudaTextureObject_t texture, Coordinates... coordinates) {
  using Format = Channels<Texel>;
  static_assert(Format::count != 0, "a texture gives one, two or four floats, or integers of up to 32 bits");
  const TexelWords words = fetch((const void*)texture, Format::count,
                                 int(Format::kind) == cudaChannelFormatKindFloat, coordinates...);
  typename Format::Type channels[Format::count];
#pragma unroll
  for (int c = 0; c < Format::count; c++) channels[c] = channel_from<typename Format::Type>(words[c]);
  return __builtin_bit_cast(Texel, channels);
}

}  // namespace __heddle

#define __HEDDLE_TEXTURE_FUNCTION(name, fetch, parameters, arguments, coordinates)                \
  template <class T>                                                                              \
  __HEDDLE_DEVICE T name(cudaTextureObject_t texObj, __HEDDLE_LIST parameters) {                  \
    return __heddle::fetch_texel<T>(__heddle_texture_##fetch, texObj, __HEDDLE_LIST coordinates); \
  }                                                                                               \
  template <class T>                                                                              \
  __HEDDLE_DEVICE void name(T* result, cudaTextureObject_t texObj, __HEDDLE_LIST parameters) {    \
    *result = name<T>(texObj, __HEDDLE_LIST arguments);                                           \
  }
__HEDDLE_TEXTURE_FUNCTIONS(__HEDDLE_TEXTURE_FUNCTION)
__HEDDLE_TEXTURE_FUNCTION(tex2Dgather, gather, (float x, float y, int comp = 0), (x, y, comp), (x, y, comp))
#undef __HEDDLE_TEXTURE_FUNCTION
}
#endif
