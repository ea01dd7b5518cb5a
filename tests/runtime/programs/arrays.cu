// Arrays, their copies, and the errors of arrays and of texture objects.
#include "texture_support.h"

static std::vector<short> contents(cudaArray_t array, size_t width, size_t height) {
  std::vector<short> values(width * height);
  OK(cudaMemcpy2DFromArray(values.data(), 2 * width, array, 0, 0, 2 * width, height, cudaMemcpyDeviceToHost));
  return values;
}

CASE(rectangles_go_to_from_and_between_arrays) {
  cudaArray_t a = ramp<short>({4, 3, 0}), b = ramp<short>({3, 2, 0});
  short* source = on_device(counting<short>(8, 100));
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  OK(cudaMemcpy2DToArrayAsync(a, 2, 1, source, 8, 4, 2, cudaMemcpyDefault, stream));
  OK(cudaMemcpy2DFromArrayAsync(source, 4, a, 4, 0, 4, 3, cudaMemcpyDeviceToDevice, stream));
  EXPECT(contents(a, 4, 3) == std::vector<short>({0, 1, 2, 3, 4, 100, 101, 7, 8, 104, 105, 11}));
  EXPECT(download(source, 6) == std::vector<short>({2, 3, 101, 7, 105, 11}));
  OK(cudaMemcpy2DArrayToArray(b, 2, 0, a, 0, 1, 4, 2));
  EXPECT(contents(b, 3, 2) == std::vector<short>({0, 4, 100, 3, 8, 104}));
}

CASE(runs_of_bytes_go_on_from_row_to_row) {
  cudaArray_t a = ramp<short>({3, 4, 0}), b = ramp<short>({4, 2, 0});
  OK(cudaMemcpyToArray(a, 4, 0, counting<short>(9, 100).data(), 18, cudaMemcpyHostToDevice));
  EXPECT(contents(a, 3, 4) == std::vector<short>({0, 1, 100, 101, 102, 103, 104, 105, 106, 107, 108, 11}));
  std::vector<short> part(5);
  OK(cudaMemcpyFromArray(part.data(), a, 2, 2, 10, cudaMemcpyDeviceToHost));
  EXPECT(part == std::vector<short>({105, 106, 107, 108, 11}));
  OK(cudaMemcpyArrayToArray(b, 2, 0, a, 0, 1, 12));
  EXPECT(contents(b, 4, 2) == std::vector<short>({0, 101, 102, 103, 104, 105, 106, 7}));
  FAILS(cudaMemcpyToArray(b, 2, 0, contents(a, 3, 4).data(), 16, cudaMemcpyHostToDevice),
        cudaErrorInvalidValue);
  EQUAL(contents(b, 4, 2)[1], 101);
}

CASE(boxes_count_texels_in_arrays_and_bytes_in_memory) {
  cudaMemcpy3DParms between = {};
  between.srcArray = ramp<int>({4, 4, 4});
  between.dstArray = ramp<int>({3, 3, 3}, cudaArrayLayered);
  between.srcPos = {1, 2, 1};
  between.dstPos = {1, 0, 1};
  between.extent = {2, 1, 2};
  between.kind = cudaMemcpyDeviceToDevice;
  OK(cudaMemcpy3DAsync(&between));
  std::vector<int> host(8, -1);
  cudaMemcpy3DParms out = {};
  out.srcArray = between.dstArray;
  out.srcPos = {0, 0, 1};
  out.dstPtr = make_cudaPitchedPtr(host.data(), 16, 4, 1);
  out.dstPos = {4, 0, 0};
  out.extent = {3, 1, 2};
  out.kind = cudaMemcpyDeviceToHost;
  OK(cudaMemcpy3D(&out));
  EXPECT(host == std::vector<int>({-1, 9, 25, 26, -1, 18, 41, 42}));
  out.srcPos.z = 2;
  FAILS(cudaMemcpy3D(&out), cudaErrorInvalidValue);
}

CASE(each_level_is_half_the_last) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<uchar4>();
  cudaMipmappedArray_t whole;
  OK(cudaMallocMipmappedArray(&whole, &format, {20, 3, 7}, 5, cudaArrayLayered));
  cudaArray_t level;
  OK(cudaGetMipmappedArrayLevel(&level, whole, 2));
  cudaChannelFormatDesc found;
  cudaExtent extent;
  unsigned flags;
  OK(cudaArrayGetInfo(&found, &extent, &flags, level));
  EXPECT(extent.width == 5 && extent.height == 1 && extent.depth == 7 && flags == cudaArrayLayered);
  EXPECT(found.w == 8 && found.f == cudaChannelFormatKindUnsigned);
  FAILS(cudaGetMipmappedArrayLevel(&level, whole, 5), cudaErrorInvalidValue);
  OK(cudaFreeMipmappedArray(whole));
  FAILS(cudaGetChannelDesc(&found, level), cudaErrorInvalidResourceHandle);
}

CASE(bad_arrays_and_copies_are_refused) {
  cudaArray_t array;
  const cudaChannelFormatDesc good = cudaCreateChannelDesc<float>();
  for (const auto& bad :
       {cudaCreateChannelDesc<double>(), cudaCreateChannelDesc(32, 32, 32, 0, good.f),
        cudaCreateChannelDesc(8, 0, 0, 0, good.f), cudaCreateChannelDesc(16, 32, 0, 0, good.f)})
    FAILS(cudaMallocArray(&array, &bad, 4, 4), cudaErrorInvalidChannelDescriptor);
  FAILS(cudaMallocArray(&array, &good, 1 << 20, 4), cudaErrorInvalidValue);
  FAILS(cudaMalloc3DArray(&array, &good, {4, 0, 4}), cudaErrorInvalidValue);
  FAILS(cudaMalloc3DArray(&array, &good, {4, 5, 6}, cudaArrayCubemap), cudaErrorInvalidValue);
  array = ramp({4, 4, 0});
  float host[32];
  FAILS(cudaMemcpy2DToArray(array, 0, 1, host, 16, 16, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  FAILS(cudaMemcpy2DToArray(array, 0, 0, host, 8, 16, 4, cudaMemcpyHostToDevice), cudaErrorInvalidPitchValue);
  FAILS(cudaMemcpy2DToArray(array, 0, 0, host, 16, 16, 4, cudaMemcpyDeviceToHost),
        cudaErrorInvalidMemcpyDirection);
  OK(cudaFreeArray(array));
  FAILS(cudaFreeArray(array), cudaErrorInvalidResourceHandle);
  OK(cudaFreeArray(nullptr));
}

CASE(bad_textures_are_refused) {
  cudaTextureObject_t made;
  auto create = [&](const cudaResourceDesc& texels, const cudaTextureDesc& sampling) {
    return cudaCreateTextureObject(&made, &texels, &sampling, nullptr);
  };
  const cudaResourceDesc integers = resource(ramp<int>({4, 4, 0}));
  FAILS(create(integers, Sampling().linear()), cudaErrorInvalidFilterSetting);
  FAILS(create(integers, Sampling().as_float()), cudaErrorInvalidNormSetting);
  FAILS(create(resource(zeros<float>(8) + 1, cudaCreateChannelDesc<float>(), 16), Sampling()),
        cudaErrorInvalidValue);
  OK(create(integers, Sampling(cudaAddressModeBorder)));
  cudaResourceDesc texels;
  cudaTextureDesc sampling;
  OK(cudaGetTextureObjectResourceDesc(&texels, made));
  OK(cudaGetTextureObjectTextureDesc(&sampling, made));
  EXPECT(texels.res.array.array == integers.res.array.array &&
         sampling.addressMode[1] == cudaAddressModeBorder);
  OK(cudaDestroyTextureObject(made));
  FAILS(cudaGetTextureObjectTextureDesc(&sampling, made), cudaErrorInvalidValue);
  OK(cudaDestroyTextureObject(made));
}

CASE(a_reset_frees_arrays_and_objects) {
  const cudaResourceDesc texels = resource(ramp({4, 4, 0}, cudaArraySurfaceLoadStore));
  const cudaTextureObject_t made = texture_of(texels);
  cudaSurfaceObject_t surface;
  OK(cudaCreateSurfaceObject(&surface, &texels));
  OK(cudaDeviceReset());
  cudaResourceDesc found;
  FAILS(cudaGetTextureObjectResourceDesc(&found, made), cudaErrorInvalidValue);
  FAILS(cudaGetSurfaceObjectResourceDesc(&found, surface), cudaErrorInvalidValue);
  FAILS(cudaFreeArray(texels.res.array.array), cudaErrorInvalidResourceHandle);
}
