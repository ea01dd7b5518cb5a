// Texture and surface references, as programs before CUDA 12 have them.
#include "texture_support.h"

texture<float, 2> image;
static texture<uchar2, 1, cudaReadModeNormalizedFloat> pairs;
static texture<int> never_fetched;
namespace grid {
texture<int> cells;
surface<void, cudaSurfaceType2D> canvas;
}  // namespace grid

__device__ float by_value(texture<float, 2> reference, float x) { return tex2D(reference, x, 0.5f); }
__global__ void sample(float* result) { *result = by_value(image, 1.25f); }
__global__ void fetch_pair(float2* result) { *result = tex1Dfetch(pairs, 1); }
__global__ void fetch_cell(int* result, int index) { *result = tex1Dfetch(grid::cells, index); }
__global__ void paint() { surf2Dwrite(7.0f, grid::canvas, 4, 0); }

static float sampled() {
  float* result = zeros<float>(1);
  sample<<<1, 1>>>(result);
  return value_at(result);
}

CASE(a_launch_sees_the_settings_as_they_are) {
  OK(cudaBindTextureToArray(image, ramp({4, 4})));
  EXPECT(sampled() == 1);
  image.filterMode = cudaFilterModeLinear;
  EXPECT(sampled() == 0.75f);
  OK(cudaBindTexture2D(nullptr, image, on_device(counting<float>(64, 10)), 4, 2, 128));
  EXPECT(sampled() == 10.75f);
}

CASE(a_launch_keeps_the_binding_that_it_had) {
  int *first = on_device<int>({1}), *second = on_device<int>({2}), *results = zeros<int>(2);
  OK(cudaBindTexture(nullptr, grid::cells, first));
  fetch_cell<<<1, 1>>>(results, 0);
  OK(cudaBindTexture(nullptr, &grid::cells, second, &grid::cells.channelDesc, sizeof(int)));
  fetch_cell<<<1, 1>>>(results + 1, 0);
  OK(cudaUnbindTexture(grid::cells));
  EXPECT(download(results, 2) == std::vector<int>({1, 2}));
}

CASE(misaligned_memory_needs_its_offset) {
  int *cells = on_device(counting<int>(16)), *result = zeros<int>(1);
  FAILS(cudaBindTexture(nullptr, grid::cells, cells + 3, 16), cudaErrorInvalidValue);
  size_t offset, again;
  OK(cudaBindTexture(&offset, grid::cells, cells + 3, 16));
  OK(cudaGetTextureAlignmentOffset(&again, grid::cells));
  EXPECT(offset == 12 && again == 12);
  fetch_cell<<<1, 1>>>(result, 2 + offset / sizeof(int));
  EQUAL(value_at(result), 5);
}

CASE(static_references_bind) {
  OK(cudaBindTexture(nullptr, pairs, on_device<uchar2>({{0, 0}, {255, 51}}), 4));
  OK(cudaBindTexture(nullptr, never_fetched, zeros<int>(1), 4));
  float* result = zeros<float>(2);
  fetch_pair<<<1, 1>>>(reinterpret_cast<float2*>(result));
  VALUES(download(result, 2), {1, 0.2f});
}

CASE(a_texture_reads_what_a_surface_wrote) {
  const cudaArray_t array = ramp({4, 4}, cudaArraySurfaceLoadStore);
  OK(cudaBindSurfaceToArray(grid::canvas, array));
  OK(cudaBindTextureToArray(image, array));
  paint<<<1, 1>>>();
  EXPECT(sampled() == 7);
}

CASE(bad_bindings_are_refused) {
  const textureReference stranger = image;
  size_t offset;
  FAILS(cudaUnbindTexture(&stranger), cudaErrorInvalidTexture);
  FAILS(cudaGetTextureAlignmentOffset(&offset, image), cudaErrorInvalidTextureBinding);
  FAILS(cudaBindTextureToArray(image, ramp<short>({4, 4}), image.channelDesc),
        cudaErrorInvalidChannelDescriptor);
}
