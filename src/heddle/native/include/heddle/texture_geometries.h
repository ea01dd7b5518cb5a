// The tables from which the functions of textures and surfaces are made, for objects and for references.
#pragma once

namespace __heddle {
typedef unsigned TexelWords __attribute__((__ext_vector_type__(4)));
}

#define __HEDDLE_LIST(...) __VA_ARGS__

// A row is X(name, the library's function, (parameters), (their names), (the library's arguments)).
// clang-format off
#define __HEDDLE_TEXTURE_FUNCTIONS(X) \
  X(tex1Dfetch, element, (int x), (x), (x)) \
  __HEDDLE_SAMPLERS(X, tex1D, 1d, (float x), (x), (x, 0.f, 0.f, 0), float, __HEDDLE_SLOPE_1) \
  __HEDDLE_SAMPLERS(X, tex2D, 2d, (float x, float y), (x, y), (x, y, 0.f, 0), float2, __HEDDLE_SLOPE_2) \
  __HEDDLE_SAMPLERS(X, tex3D, 3d, (float x, float y, float z), (x, y, z), (x, y, z, 0), float4, __HEDDLE_SLOPE_3) \
  __HEDDLE_SAMPLERS(X, tex1DLayered, a1d, (float x, int layer), (x, layer), (x, 0.f, 0.f, layer), float, \
                    __HEDDLE_SLOPE_1) \
  __HEDDLE_SAMPLERS(X, tex2DLayered, a2d, (float x, float y, int layer), (x, y, layer), (x, y, 0.f, layer), \
                    float2, __HEDDLE_SLOPE_2) \
  __HEDDLE_SAMPLERS(X, texCubemap, cube, (float x, float y, float z), (x, y, z), (x, y, z, 0), float4, \
                    __HEDDLE_SLOPE_3) \
  __HEDDLE_SAMPLERS(X, texCubemapLayered, acube, (float x, float y, float z, int layer), (x, y, z, layer), \
                    (x, y, z, layer), float4, __HEDDLE_SLOPE_3)

#define __HEDDLE_SAMPLERS(X, name, geometry, parameters, names, place, Slope, slope) \
  X(name, geometry, parameters, names, place) \
  X(name##Lod, geometry##_level, (__HEDDLE_LIST parameters, float level), (__HEDDLE_LIST names, level), \
    (__HEDDLE_LIST place, level)) \
  X(name##Grad, geometry##_gradient, (__HEDDLE_LIST parameters, Slope dPdx, Slope dPdy), \
    (__HEDDLE_LIST names, dPdx, dPdy), (__HEDDLE_LIST place, slope(dPdx), slope(dPdy)))
#define __HEDDLE_SLOPE_1(d) d, 0.f, 0.f
#define __HEDDLE_SLOPE_2(d) d.x, d.y, 0.f
#define __HEDDLE_SLOPE_3(d) d.x, d.y, d.z

// The library's arguments are x in bytes, y, and the slice or layer.
#define __HEDDLE_SURFACE_FUNCTIONS(X) \
  X(surf1D, 1d, (int x), (x), (x, 0, 0)) \
  X(surf2D, 2d, (int x, int y), (x, y), (x, y, 0)) \
  X(surf3D, 3d, (int x, int y, int z), (x, y, z), (x, y, z)) \
  X(surf1DLayered, a1d, (int x, int layer), (x, layer), (x, 0, layer)) \
  X(surf2DLayered, a2d, (int x, int y, int layer), (x, y, layer), (x, y, layer)) \
  X(surfCubemap, a2d, (int x, int y, int face), (x, y, face), (x, y, face)) \
  X(surfCubemapLayered, a2d, (int x, int y, int layerFace), (x, y, layerFace), (x, y, layerFace))
// clang-format on
