// Arrays full of known values, and textures over them.
#pragma once

#include "cases.h"

template <class T>
std::vector<T> counting(size_t count, int first = 0) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; i++) values[i] = T(first + i);
  return values;
}

inline void upload(cudaArray_t array, const void* data) {
  cudaChannelFormatDesc format;
  cudaExtent size;
  OK(cudaArrayGetInfo(&format, &size, nullptr, array));
  cudaMemcpy3DParms copy = {};
  copy.extent = {size.width, size.height ? size.height : 1, size.depth ? size.depth : 1};
  const size_t row = size.width * (format.x + format.y + format.z + format.w) / 8;
  copy.srcPtr = make_cudaPitchedPtr(const_cast<void*>(data), row, size.width, copy.extent.height);
  copy.dstArray = array;
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
}

inline cudaArray_t array_of(const void* data, cudaChannelFormatDesc format, cudaExtent extent,
                            unsigned flags = 0) {
  cudaArray_t array;
  OK(cudaMalloc3DArray(&array, &format, extent, flags));
  upload(array, data);
  return array;
}

// Each texel holds its own index.
template <class T = float>
cudaArray_t ramp(cudaExtent extent, unsigned flags = 0) {
  const size_t count = extent.width * (extent.height ? extent.height : 1) * (extent.depth ? extent.depth : 1);
  return array_of(counting<T>(count).data(), cudaCreateChannelDesc<T>(), extent, flags);
}

inline cudaResourceDesc resource(cudaArray_t array) {
  cudaResourceDesc result = {};
  result.resType = cudaResourceTypeArray;
  result.res.array.array = array;
  return result;
}

inline cudaResourceDesc resource(void* memory, cudaChannelFormatDesc format, size_t bytes) {
  cudaResourceDesc result = {};
  result.resType = cudaResourceTypeLinear;
  result.res.linear = {memory, format, bytes};
  return result;
}

struct Sampling : cudaTextureDesc {
  explicit Sampling(cudaTextureAddressMode mode = cudaAddressModeClamp) : cudaTextureDesc() {
    addressMode[0] = addressMode[1] = addressMode[2] = mode;
  }
  Sampling& linear() { return filterMode = cudaFilterModeLinear, *this; }
  Sampling& normalised() { return normalizedCoords = 1, *this; }
  Sampling& as_float() { return readMode = cudaReadModeNormalizedFloat, *this; }
};

inline cudaTextureObject_t texture_of(const cudaResourceDesc& texels,
                                      const cudaTextureDesc& sampling = Sampling(),
                                      const cudaResourceViewDesc* view = nullptr) {
  cudaTextureObject_t result;
  OK(cudaCreateTextureObject(&result, &texels, &sampling, view));
  return result;
}

template <class T>
T* on_device(const std::vector<T>& values) {
  T* data = zeros<T>(values.size());
  OK(cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return data;
}

inline void expect_values(const std::vector<float>& got, const std::vector<float>& wanted, int line) {
  EQUAL(got.size(), wanted.size());
  for (size_t i = 0; i < got.size(); i++) {
    if (got[i] == wanted[i]) continue;
    printf("line %d: value %zu is %.9g, not %.9g\n", line, i, got[i], wanted[i]);
    exit(1);
  }
}
#define VALUES(got, ...) expect_values(got, __VA_ARGS__, __LINE__)
