// `texture<>` and `surface<>` variables, which CUDA 12 dropped. Newer programs use both names for their own
// things, so the front end includes this only when a source turns out to need it.
#pragma once
#pragma clang system_header

#include "../cuda_runtime.h"

// On the device, clang makes a variable of either type 64 bits wide. Binding stores an object's handle there.
template <class T, int type = cudaTextureType1D, cudaTextureReadMode mode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture : textureReference {
  __host__ texture(int normalizedCoords = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
                   cudaTextureAddressMode addressing = cudaAddressModeClamp,
                   cudaChannelFormatDesc format = cudaCreateChannelDesc<T>())
      : textureReference() {
    normalized = normalizedCoords;
    filterMode = filter;
    addressMode[0] = addressMode[1] = addressMode[2] = addressing;
    channelDesc = format;
  }
};

template <class T, int type = cudaSurfaceType1D>
struct __attribute__((device_builtin_surface_type)) surface : surfaceReference {
  __host__ surface(cudaChannelFormatDesc format = cudaCreateChannelDesc<T>()) { channelDesc = format; }
};

// Binding

#define __HEDDLE_FOR_TEXTURES template <class T, int type, cudaTextureReadMode mode>
#define __HEDDLE_TEXTURE const texture<T, type, mode>& tex

__HEDDLE_FOR_TEXTURES cudaError_t cudaBindTexture(size_t* offset, __HEDDLE_TEXTURE, const void* devPtr,
                                                  const cudaChannelFormatDesc& desc, size_t size = UINT_MAX) {
  return ::cudaBindTexture(offset, &tex, devPtr, &desc, size);
}

__HEDDLE_FOR_TEXTURES cudaError_t cudaBindTexture(size_t* offset, __HEDDLE_TEXTURE, const void* devPtr,
                                                  size_t size = UINT_MAX) {
  return ::cudaBindTexture(offset, &tex, devPtr, &tex.channelDesc, size);
}

__HEDDLE_FOR_TEXTURES cudaError_t cudaBindTexture2D(size_t* offset, __HEDDLE_TEXTURE, const void* devPtr,
                                                    const cudaChannelFormatDesc& desc, size_t width,
                                                    size_t height, size_t pitch) {
  return ::cudaBindTexture2D(offset, &tex, devPtr, &desc, width, height, pitch);
}

__HEDDLE_FOR_TEXTURES cudaError_t cudaBindTexture2D(size_t* offset, __HEDDLE_TEXTURE, const void* devPtr,
                                                    size_t width, size_t height, size_t pitch) {
  return ::cudaBindTexture2D(offset, &tex, devPtr, &tex.channelDesc, width, height, pitch);
}

__HEDDLE_FOR_TEXTURES cudaError_t cudaBindTextureToArray(__HEDDLE_TEXTURE, cudaArray_const_t array,
                                                         const cudaChannelFormatDesc& desc) {
  return ::cudaBindTextureToArray(&tex, array, &desc);
}

__HEDDLE_FOR_TEXTURES cudaError_t cudaBindTextureToArray(__HEDDLE_TEXTURE, cudaArray_const_t array) {
  cudaChannelFormatDesc desc;
  const cudaError_t error = ::cudaGetChannelDesc(&desc, array);
  return error ? error : ::cudaBindTextureToArray(&tex, array, &desc);
}

__HEDDLE_FOR_TEXTURES cudaError_t cudaBindTextureToMipmappedArray(__HEDDLE_TEXTURE,
                                                                  cudaMipmappedArray_const_t array,
                                                                  const cudaChannelFormatDesc& desc) {
  return ::cudaBindTextureToMipmappedArray(&tex, array, &desc);
}

__HEDDLE_FOR_TEXTURES cudaError_t cudaBindTextureToMipmappedArray(__HEDDLE_TEXTURE,
                                                                  cudaMipmappedArray_const_t array) {
  cudaArray_t level;
  cudaChannelFormatDesc desc;
  cudaError_t error = ::cudaGetMipmappedArrayLevel(&level, array, 0);
  if (!error) error = ::cudaGetChannelDesc(&desc, level);
  return error ? error : ::cudaBindTextureToMipmappedArray(&tex, array, &desc);
}

__HEDDLE_FOR_TEXTURES cudaError_t cudaUnbindTexture(__HEDDLE_TEXTURE) { return ::cudaUnbindTexture(&tex); }

__HEDDLE_FOR_TEXTURES cudaError_t cudaGetTextureAlignmentOffset(size_t* offset, __HEDDLE_TEXTURE) {
  return ::cudaGetTextureAlignmentOffset(offset, &tex);
}

template <class T, int type>
cudaError_t cudaBindSurfaceToArray(const surface<T, type>& surf, cudaArray_const_t array,
                                   const cudaChannelFormatDesc& desc) {
  return ::cudaBindSurfaceToArray(&surf, array, &desc);
}

template <class T, int type>
cudaError_t cudaBindSurfaceToArray(const surface<T, type>& surf, cudaArray_const_t array) {
  cudaChannelFormatDesc desc;
  const cudaError_t error = ::cudaGetChannelDesc(&desc, array);
  return error ? error : ::cudaBindSurfaceToArray(&surf, array, &desc);
}

// Device code

namespace __heddle {

template <class Reference>
__HEDDLE_DEVICE unsigned long long handle_in(const Reference& reference) {
  return *(const unsigned long long*)&reference;
}

template <class Channel, int count>
struct TexelOf;
#define __HEDDLE_TEXEL(Channel, count, Texel) \
  template <>                                 \
  struct TexelOf<Channel, count> {            \
    using Type = Texel;                       \
  };
__HEDDLE_TEXEL(float, 1, float1)
__HEDDLE_TEXEL(float, 2, float2)
__HEDDLE_TEXEL(float, 4, float4)
__HEDDLE_TEXEL(char, 4, char4)
__HEDDLE_TEXEL(signed char, 4, char4)
__HEDDLE_TEXEL(unsigned char, 4, uchar4)
__HEDDLE_TEXEL(short, 4, short4)
__HEDDLE_TEXEL(unsigned short, 4, ushort4)
__HEDDLE_TEXEL(int, 4, int4)
__HEDDLE_TEXEL(unsigned, 4, uint4)
#undef __HEDDLE_TEXEL

// What a fetch gives: the texel, or as many floats.
template <class T, cudaTextureReadMode mode, bool is_vector = __is_class(T)>
struct Fetched {
  using Type = T;
};
template <class T>
struct Fetched<T, cudaReadModeNormalizedFloat, false> {
  using Type = float;
};
template <class T>
struct Fetched<T, cudaReadModeNormalizedFloat, true> : TexelOf<float, Channels<T>::count> {};

template <class T, cudaTextureReadMode mode>
using Gathered = typename TexelOf<typename Channels<typename Fetched<T, mode>::Type>::Type, 4>::Type;

}  // namespace __heddle

#define __HEDDLE_TEXTURE_FUNCTION(name, fetch, parameters, arguments, coordinates)      \
  __HEDDLE_FOR_TEXTURES __HEDDLE_DEVICE typename __heddle::Fetched<T, mode>::Type name( \
      __HEDDLE_TEXTURE, __HEDDLE_LIST parameters) {                                     \
    return name<typename __heddle::Fetched<T, mode>::Type>(__heddle::handle_in(tex),    \
                                                           __HEDDLE_LIST arguments);    \
  }
__HEDDLE_TEXTURE_FUNCTIONS(__HEDDLE_TEXTURE_FUNCTION)
#undef __HEDDLE_TEXTURE_FUNCTION

__HEDDLE_FOR_TEXTURES __HEDDLE_DEVICE __heddle::Gathered<T, mode> tex2Dgather(__HEDDLE_TEXTURE, float x,
                                                                              float y, int comp = 0) {
  return tex2Dgather<__heddle::Gathered<T, mode>>(__heddle::handle_in(tex), x, y, comp);
}

#undef __HEDDLE_TEXTURE
#undef __HEDDLE_FOR_TEXTURES

#define __HEDDLE_SURFACE_FUNCTION(name, geometry, parameters, arguments, place)                       \
  template <class T, int type>                                                                        \
  __HEDDLE_DEVICE T name##read(const surface<void, type>& surf, __HEDDLE_LIST parameters,             \
                               cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                 \
    return name##read<T>(__heddle::handle_in(surf), __HEDDLE_LIST arguments, mode);                   \
  }                                                                                                   \
  template <class T, int type>                                                                        \
  __HEDDLE_DEVICE void name##read(T* data, const surface<void, type>& surf, __HEDDLE_LIST parameters, \
                                  cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {              \
    name##read(data, __heddle::handle_in(surf), __HEDDLE_LIST arguments, mode);                       \
  }                                                                                                   \
  template <class T, int type>                                                                        \
  __HEDDLE_DEVICE void name##write(T data, const surface<void, type>& surf, __HEDDLE_LIST parameters, \
                                   cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {             \
    name##write(data, __heddle::handle_in(surf), __HEDDLE_LIST arguments, mode);                      \
  }
__HEDDLE_SURFACE_FUNCTIONS(__HEDDLE_SURFACE_FUNCTION)
#undef __HEDDLE_SURFACE_FUNCTION
