// What fetches from textures give, and what surfaces do.
#include "texture_support.h"

// Each fetch is a kernel that takes a list of places, and gives the floats of each result in turn.
#define FETCH(name, Result, ...)                                                                        \
  __global__ void name##_kernel(cudaTextureObject_t t, const float4* places, Result* results) {         \
    const float4 p = places[threadIdx.x];                                                               \
    results[threadIdx.x] = __VA_ARGS__;                                                                 \
  }                                                                                                     \
  static std::vector<float> name(cudaTextureObject_t t, const std::vector<float4>& places) {            \
    Result* results = zeros<Result>(places.size());                                                     \
    name##_kernel<<<1, places.size()>>>(t, on_device(places), results);                                 \
    return download(reinterpret_cast<float*>(results), places.size() * sizeof(Result) / sizeof(float)); \
  }

template <class Vector>
__device__ float4 floats(Vector v) {
  return make_float4(v.x, v.y, v.z, v.w);
}

__device__ float through_pointer(cudaTextureObject_t t, float x, float y) {
  unsigned char value;
  tex2D(&value, t, x, y);
  return value;
}

FETCH(element, float, tex1Dfetch<float>(t, p.x))
FETCH(shorts, float4, floats(tex1Dfetch<short4>(t, p.x)))
FETCH(line, float, tex1D<float>(t, p.x))
FETCH(plane, float, tex2D<float>(t, p.x, p.y))
FETCH(colour, float4, tex2D<float4>(t, p.x, p.y))
FETCH(byte, float, through_pointer(t, p.x, p.y))
FETCH(volume, float, tex3D<float>(t, p.x, p.y, p.z))
FETCH(lines, float, tex1DLayered<float>(t, p.x, p.y))
FETCH(planes, float, tex2DLayered<float>(t, p.x, p.y, p.z))
FETCH(cube, float, texCubemap<float>(t, p.x, p.y, p.z))
FETCH(cubes, float, texCubemapLayered<float>(t, p.x, p.y, p.z, p.w))
FETCH(gathered, float4, tex2Dgather<float4>(t, p.x, p.y, 1))
FETCH(at_level, float, tex2DLod<float>(t, p.x, p.y, p.z))
FETCH(by_slope, float, tex2DGrad<float>(t, 0.5f, 0.5f, make_float2(p.x, p.y), make_float2(p.z, p.w)))

CASE(address_modes_extend_a_texture) {
  const cudaResourceDesc texels =
      resource(array_of(counting<float>(4, 1).data(), cudaCreateChannelDesc<float>(), {4}));
  const std::vector<float4> places = {{-1.125f}, {-0.375f}, {0}, {0.625f}, {1.125f}, {1.875f}, {2.375f}};
  auto sampled = [&](const Sampling& sampling) { return line(texture_of(texels, sampling), places); };
  VALUES(sampled(Sampling(cudaAddressModeClamp).normalised()), {1, 1, 1, 3, 4, 4, 4});
  VALUES(sampled(Sampling(cudaAddressModeWrap).normalised()), {4, 3, 1, 3, 1, 4, 2});
  VALUES(sampled(Sampling(cudaAddressModeMirror).normalised()), {4, 2, 1, 3, 4, 1, 2});
  VALUES(sampled(Sampling(cudaAddressModeBorder).normalised()), {0, 0, 1, 3, 0, 0, 0});
  VALUES(sampled(Sampling(cudaAddressModeWrap).normalised().linear()), {4, 3, 2.5f, 3, 1, 4, 2});
  VALUES(sampled(Sampling(cudaAddressModeWrap)), {1, 1, 1, 1, 2, 2, 3});  // Unnormalised, it clamps.
}

CASE(blends_have_eight_bits_of_fraction) {
  VALUES(line(texture_of(resource(ramp({8})), Sampling().linear()), {{2.5f}, {2.75f}, {2.8f}, {-9}, {9}}),
         {2, 2.25f, 2 + 77 / 256.0f, 0, 7});
  VALUES(plane(texture_of(resource(ramp({8, 4})), Sampling().linear()), {{1, 1}, {2.75f, 2.25f}, {8, 4}}),
         {4.5f, 16.25f, 31});
  VALUES(volume(texture_of(resource(ramp({4, 4, 4})), Sampling().linear()), {{1, 1, 1}, {0.75f, 2.5f, 3}}),
         {10.5f, 48.25f});
}

static std::vector<float> from_bits(std::vector<unsigned> words) {
  std::vector<float> values(words.size());
  memcpy(values.data(), words.data(), words.size() * sizeof(float));
  return values;
}

// The results in the next three cases were recorded on a card.

CASE(normalised_coordinates_lose_their_low_bits) {
  auto sampled = [](size_t width, const Sampling& sampling, float x) {
    const cudaArray_t array =
        array_of(counting<float>(width, 1).data(), cudaCreateChannelDesc<float>(), {width});
    return line(texture_of(resource(array), sampling), {{x}});
  };
  VALUES(sampled(7, Sampling().normalised(), 0.142857164f), {1});
  VALUES(sampled(1000, Sampling().normalised().linear(), 0.465279341f), from_bits({0x43e8e380}));
  VALUES(sampled(4, Sampling(cudaAddressModeBorder).normalised().linear(), 0.375f),
         {1});  // Half is y's border.
}

CASE(blends_round_as_the_card_does) {
  const cudaArray_t slab =
      array_of(counting<float>(4 * 2047, 1).data(), cudaCreateChannelDesc<float>(), {2047, 2, 2});
  VALUES(volume(texture_of(resource(slab), Sampling().normalised().linear()), {{0.0505440235f}}),
         from_bits({0x42cfee00}));
  const unsigned short tiny[] = {1, 2};
  VALUES(line(texture_of(resource(array_of(tiny, cudaCreateChannelDescHalf(), {2})), Sampling().linear()),
              {{1}, {0.75f}}),
         {0x1p-23f, 0x1p-24f});
  const unsigned short integers[] = {0xee76, 0x4f4e, 0xc0e6, 0x4e4d, 0x8ee3, 0x92f6, 0xff2d, 0x1dca,
                                     0xf1f5, 0x9a67, 0x79dc, 0x67cd, 0xc9a0, 0xc733, 0xfb9c, 0xbe23};
  const unsigned short halves[] = {0x3844, 0xb3a2, 0xb332, 0x47e1, 0x3e20, 0xbbec, 0xc322, 0x37ef,
                                   0x44d2, 0x3b1c, 0x336e, 0xb550, 0x3bcd, 0x4275, 0x3a2b, 0xbc39};
  auto blend = [](const void* data, cudaChannelFormatDesc format, const Sampling& sampling) {
    return colour(texture_of(resource(array_of(data, format, {2, 2})), sampling),
                  {{0.90234375f, 1.08984375f}});
  };
  const Sampling whole = Sampling().linear().as_float();
  VALUES(blend(integers, cudaCreateChannelDesc<uchar4>(), whole),
         from_bits({0x3f1dea9e, 0x3f498aca, 0x3f2718a7, 0x3eb5a8b6}));
  VALUES(blend(integers, cudaCreateChannelDesc<char4>(), whole),
         from_bits({0x3e4c0198, 0xbedeb9bd, 0x3df911f2, 0x3b7601ec}));
  VALUES(blend(integers, cudaCreateChannelDesc<ushort4>(), whole),
         from_bits({0x3f573cd7, 0x3f116091, 0x3f4022c0, 0x3ed3ead4}));
  VALUES(blend(halves, cudaCreateChannelDescHalf4(), Sampling().linear()),
         from_bits({0x4013c000, 0x3f5c4000, 0xbec00000, 0x3fd38000}));
  const std::vector<uchar4> encoded(4, {252, 100, 0, 252});
  Sampling srgb = Sampling().as_float();
  srgb.sRGB = 1;
  VALUES(blend(encoded.data(), cudaCreateChannelDesc<uchar4>(), srgb),
         from_bits({0x3f7a0000, 0x3e020000, 0, 0x3f7cfcfd}));
}

CASE(a_seamless_cubemap_blends_across_faces) {
  const cudaResourceDesc texels = resource(
      array_of(counting<float>(96, 1).data(), cudaCreateChannelDesc<float>(), {4, 4, 6}, cudaArrayCubemap));
  const float4 edge = {-0.968874097f, 0.0789424181f, 0.930745602f},
               corner = {-0.483276486f, 0.551334739f, -0.566934943f};
  Sampling sampling = Sampling().normalised().linear();
  VALUES(cube(texture_of(texels, sampling), {edge}), from_bits({0x41cac000}));
  sampling.seamlessCubemap = 1;
  VALUES(cube(texture_of(texels, sampling), {edge, corner}), from_bits({0x42315000, 0x425a6000}));
}

CASE(the_border_has_a_colour) {
  Sampling sampling = Sampling(cudaAddressModeBorder).linear();
  for (int c = 0; c < 4; c++) sampling.borderColor[c] = 10 * (c + 1);
  const cudaArray_t array = array_of(counting<float>(16).data(), cudaCreateChannelDesc<float4>(), {2, 2});
  VALUES(colour(texture_of(resource(array), sampling), {{-4, 1}, {0, 0.5f}, {1.5f, 1.5f}}),
         {10, 20, 30, 40, 5, 10.5f, 16, 21.5f, 12, 13, 14, 15});
}

CASE(narrow_channels_become_floats) {
  const unsigned char bytes[] = {0, 51, 128, 255, 127, 129, 1, 2};
  auto read = [&](const void* data, cudaChannelFormatDesc format, const Sampling& sampling) {
    return colour(texture_of(resource(array_of(data, format, {1, 1})), sampling), {{0.5f, 0.5f}});
  };
  VALUES(read(bytes, cudaCreateChannelDesc<uchar4>(), Sampling().as_float()), {0, 0.2f, 128 / 255.0f, 1});
  const signed char extremes[] = {-128, -127, 0, 127};
  VALUES(read(extremes, cudaCreateChannelDesc<char4>(), Sampling().as_float()), {-1, -1, 0, 1});
  const unsigned short words[] = {0, 13107, 65535, 1};
  VALUES(read(words, cudaCreateChannelDesc<ushort4>(), Sampling().as_float()), {0, 0.2f, 1, 1 / 65535.0f});
  const unsigned short halves[] = {0x3c00, 0xc100, 0x0001, 0x7c00};
  VALUES(read(halves, cudaCreateChannelDescHalf4(), Sampling()), {1, -2.5f, 0x1p-24f, INFINITY});
  VALUES(byte(texture_of(resource(ramp<unsigned char>({7, 5}))), {{0, 0}, {3, 1}, {5, 2}, {6, 4}}),
         {0, 10, 19, 34});
}

CASE(memory_is_fetched_by_index_or_by_row) {
  float* memory = on_device(counting<float>(256, 1));
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  VALUES(element(texture_of(resource(memory, format, 40)), {{0}, {9}, {10}, {-1}}), {1, 10, 0, 0});
  VALUES(shorts(texture_of(resource(on_device(counting<short>(8, -6)), cudaCreateChannelDesc<short4>(), 16)),
                {{1}}),
         {-2, -1, 0, 1});
  cudaResourceDesc rows = {};
  rows.resType = cudaResourceTypePitch2D;
  rows.res.pitch2D = {memory, format, 5, 3, 128};
  VALUES(plane(texture_of(rows, Sampling().linear()), {{0.5f, 1.5f}, {9, 9}, {1, 1}}), {33, 69, 17.5f});
}

CASE(layers_are_not_blended) {
  const Sampling linear = Sampling().linear();
  VALUES(lines(texture_of(resource(ramp({4, 0, 3}, cudaArrayLayered)), linear), {{1, 0}, {1, 2}, {1, 7}}),
         {0.5f, 8.5f, 8.5f});
  VALUES(planes(texture_of(resource(ramp({2, 2, 3}, cudaArrayLayered)), linear), {{1, 1, 1}, {9, 9, 2}}),
         {5.5f, 11});
}

CASE(a_direction_chooses_a_face) {
  const std::vector<float4> places = {{2, 1, 1, 1},  {-2, 1, 1, 1}, {1, 2, 1, 1},
                                      {1, -2, 1, 1}, {1, 1, 2, 1},  {1, 1, -2, 1}};
  const Sampling sampling = Sampling().normalised();
  VALUES(cube(texture_of(resource(ramp({2, 2, 6}, cudaArrayCubemap)), sampling), places),
         {0, 5, 11, 13, 17, 20});
  VALUES(cubes(texture_of(resource(ramp({2, 2, 12}, cudaArrayCubemap | cudaArrayLayered)), sampling), places),
         {24, 29, 35, 37, 41, 44});
}

CASE(a_gather_gives_one_channel_of_four_texels) {
  const cudaArray_t array =
      array_of(counting<float>(32).data(), cudaCreateChannelDesc<float2>(), {4, 4}, cudaArrayTextureGather);
  VALUES(gathered(texture_of(resource(array)), {{1, 2}}), {17, 19, 11, 9});
}

// Every texel of a level holds ten times its number.
static cudaResourceDesc pyramid() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc texels = {};
  texels.resType = cudaResourceTypeMipmappedArray;
  OK(cudaMallocMipmappedArray(&texels.res.mipmap.mipmap, &format, {16, 16}, 5));
  for (int i = 0; i < 5; i++) {
    cudaArray_t level;
    OK(cudaGetMipmappedArrayLevel(&level, texels.res.mipmap.mipmap, i));
    upload(level, std::vector<float>(256, 10 * i).data());
  }
  return texels;
}

CASE(levels_are_chosen_or_blended) {
  const cudaResourceDesc texels = pyramid();
  const std::vector<float4> places = {{0, 0, -1}, {0, 0, 1.25f}, {0, 0, 1.75f}, {0, 0, 9}};
  Sampling sampling = Sampling().normalised();
  sampling.maxMipmapLevelClamp = 3;
  sampling.disableTrilinearOptimization = 1;
  VALUES(at_level(texture_of(texels, sampling), places), {0, 10, 20, 30});
  VALUES(by_slope(texture_of(texels, sampling), {{0.01f}, {0.125f}, {0, 0.01f, 0, 0.25f}}), {0, 10, 20});
  sampling.mipmapFilterMode = cudaFilterModeLinear;
  VALUES(at_level(texture_of(texels, sampling), places), {0, 12.5f, 17.5f, 30});
}

CASE(a_view_narrows_and_reinterprets) {
  const cudaResourceViewDesc levels = {cudaResViewFormatFloat1, 16, 16, 0, 2, 3, 0, 0};
  Sampling sampling = Sampling().normalised();
  sampling.maxMipmapLevelClamp = 9;
  VALUES(at_level(texture_of(pyramid(), sampling, &levels), {{0, 0, 0}, {0, 0, 4}}), {20, 30});
  const cudaArray_t bits =
      array_of(counting<float>(12).data(), cudaCreateChannelDesc<int>(), {2, 2, 3}, cudaArrayLayered);
  const cudaResourceViewDesc layers = {cudaResViewFormatFloat1, 2, 2, 3, 0, 0, 1, 2};
  VALUES(planes(texture_of(resource(bits), Sampling(), &layers), {{0, 0, 0}, {1, 1, 1}}), {4, 11});
}

__global__ void fetch_from_each(const cudaTextureObject_t* textures, float* results) {
  results[threadIdx.x] = tex1D<float>(textures[threadIdx.x], 1.25f);
}

CASE(each_thread_may_have_its_own_texture) {
  const cudaResourceDesc texels = resource(ramp({4}));
  float* results = zeros<float>(3);
  const std::vector<cudaTextureObject_t> textures = {
      texture_of(texels), texture_of(texels, Sampling().linear()),
      texture_of(resource(ramp<unsigned char>({256})),
                 Sampling(cudaAddressModeWrap).normalised().as_float())};
  fetch_from_each<<<1, 3>>>(on_device(textures), results);
  VALUES(download(results, 3), {1, 0.75f, 64 / 255.0f});
}

static cudaSurfaceObject_t surface_of(cudaArray_t array) {
  const cudaResourceDesc texels = resource(array);
  cudaSurfaceObject_t surface;
  OK(cudaCreateSurfaceObject(&surface, &texels));
  return surface;
}

FETCH(clamped, float, surf2Dread<float>(t, p.x, p.y, cudaBoundaryModeClamp))
FETCH(zeroed, float, surf2Dread<float>(t, p.x, p.y, cudaBoundaryModeZero))
FETCH(trapped, float, surf2Dread<float>(t, p.x, p.y))

CASE(boundary_modes_clamp_or_give_zero) {
  const cudaSurfaceObject_t surface = surface_of(ramp({4, 3}, cudaArraySurfaceLoadStore));
  const std::vector<float4> places = {{4, 1}, {-4, 1}, {16, 1}, {8, 3}};
  VALUES(clamped(surface, places), {5, 4, 7, 10});
  VALUES(zeroed(surface, places), {5, 0, 0, 0});
}

CASE(an_access_beyond_a_surface_faults) {
  const cudaSurfaceObject_t surface = surface_of(ramp({4, 3}, cudaArraySurfaceLoadStore));
  VALUES(trapped(surface, {{12, 2}}), {11});
  trapped_kernel<<<1, 1>>>(surface, on_device<float4>({{16, 0}}), zeros<float>(1));
  EQUAL(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

__global__ void in_assembly(cudaTextureObject_t texture, cudaSurfaceObject_t surface, float4* result) {
  asm("tex.a2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"
      : "=f"(result->x), "=f"(result->y), "=f"(result->z), "=f"(result->w)
      : "l"(texture), "r"(1), "f"(1.0f), "f"(0.5f));
  unsigned short low, high;
  asm volatile("suld.b.1d.v2.b16.clamp {%0, %1}, [%2, {%3}];"
               : "=h"(low), "=h"(high)
               : "l"(surface), "r"(40));
  asm volatile("sust.b.1d.v2.b16.trap [%2, {%3}], {%1, %0};" ::"h"(low), "h"(high), "l"(surface), "r"(0));
}

CASE(inline_ptx_reaches_textures_and_surfaces) {
  const cudaArray_t layers =
      array_of(counting<float>(16).data(), cudaCreateChannelDesc<float4>(), {2, 1, 2}, cudaArrayLayered);
  const cudaArray_t pairs =
      array_of(counting<short>(4).data(), cudaCreateChannelDesc<short2>(), {2}, cudaArraySurfaceLoadStore);
  float* result = zeros<float>(4);
  in_assembly<<<1, 1>>>(texture_of(resource(layers), Sampling().linear()), surface_of(pairs),
                        (float4*)result);
  VALUES(download(result, 4), {10, 11, 12, 13});
  std::vector<short> written(4);
  OK(cudaMemcpyFromArray(written.data(), pairs, 0, 0, 8, cudaMemcpyDeviceToHost));
  EXPECT(written == std::vector<short>({3, 2, 2, 3}));
}

// Hands a value along through each geometry and size of element.
__global__ void relay(cudaSurfaceObject_t line, cudaSurfaceObject_t plane, cudaSurfaceObject_t volume,
                      cudaSurfaceObject_t lines, cudaSurfaceObject_t planes) {
  const int i = threadIdx.x;
  const unsigned char first = surf1Dread<unsigned char>(line, i);
  surf1Dwrite<unsigned char>(first + 100, line, i, cudaBoundaryModeZero);
  surf2Dwrite<short>(-first, plane, 2 * i, 1);
  surf2Dwrite<short>(1, plane, 2 * i, 2, cudaBoundaryModeZero);
  float4 wide;
  surf3Dread(&wide, volume, 16 * i, 1, 1);
  surf3Dwrite(make_float4(wide.w, wide.z, wide.y, wide.x), volume, 16 * i, 0, 0);
  surf1DLayeredwrite(make_int2(i, surf1DLayeredread<int2>(lines, 8 * i, 1).y), lines, 8 * i, 0);
  surf2DLayeredwrite(surf2DLayeredread<float>(planes, 4 * i, 0, 1), planes, 4 * i, 0, 0);
}

template <class T>
std::vector<T> first_slice(cudaArray_t array, size_t row_bytes, size_t width, size_t height) {
  std::vector<T> values(row_bytes * height / sizeof(T));
  cudaMemcpy3DParms copy = {};
  copy.srcArray = array;
  copy.dstPtr = make_cudaPitchedPtr(values.data(), row_bytes, width, height);
  copy.extent = {width, height, 1};
  copy.kind = cudaMemcpyDeviceToHost;
  OK(cudaMemcpy3D(&copy));
  return values;
}

CASE(surfaces_move_elements_of_every_size) {
  constexpr unsigned writable = cudaArraySurfaceLoadStore, layered = writable | cudaArrayLayered;
  const cudaArray_t line = ramp<unsigned char>({2}, writable), plane = ramp<short>({2, 2}, writable);
  const cudaArray_t volume =
      array_of(counting<float>(32).data(), cudaCreateChannelDesc<float4>(), {2, 2, 2}, writable);
  const cudaArray_t lines =
      array_of(counting<int>(8).data(), cudaCreateChannelDesc<int2>(), {2, 0, 2}, layered);
  const cudaArray_t planes = ramp({2, 2, 2}, layered);
  relay<<<1, 2>>>(surface_of(line), surface_of(plane), surface_of(volume), surface_of(lines),
                  surface_of(planes));
  EXPECT(first_slice<unsigned char>(line, 2, 2, 1) == std::vector<unsigned char>({100, 101}));
  EXPECT(first_slice<short>(plane, 4, 2, 2) == std::vector<short>({0, 1, 0, -1}));
  VALUES(first_slice<float>(volume, 32, 2, 1), {27, 26, 25, 24, 31, 30, 29, 28});
  EXPECT(first_slice<int>(lines, 16, 2, 1) == std::vector<int>({0, 5, 1, 7}));
  VALUES(first_slice<float>(planes, 8, 2, 2), {4, 5, 2, 3});
}
