// The sampler's entry points: each geometry, at its first level, at a given level, and by gradients.
#pragma once

#include "../math/logarithm.h"
#include "cubemaps.h"

constexpr int kCube = 0;  // in place of a count of dimensions

struct Place {
  float x, y, z;
  int layer;
};

template <int Dimensions>
INLINE void sample_level(Samples& samples, const HeddleTexture& level, Place place, int share) {
  const int origin = layer_origin(level, place.layer);
  if constexpr (Dimensions == kCube) {
    sample_cube(samples, level, place.x, place.y, place.z, origin, share);
  } else {
    sample<Dimensions>(samples, level, place.x, place.y, place.z, origin, share);
  }
}

template <int Dimensions>
INLINE Texel fetch(const HeddleTexture* levels, Wanted wanted, Place place) {
  const HeddleTexture& texture = levels[levels->default_level];
  Samples samples = {wanted, wanted.real && texture.is_linear};
  sample_level<Dimensions>(samples, texture, place, kOne);
  return finish(samples, texture.format);
}

template <int Dimensions>
INLINE Texel fetch(const HeddleTexture* levels, Wanted wanted, Place place, float level) {
  const bool blends_levels = wanted.real && levels->blends_levels;
  const float chosen = clamp(level + levels->level_bias, levels->lowest_level, levels->highest_level);
  const int fixed = int(chosen * kOne) + pick(blends_levels, 0, kOne / 2);
  const int fraction = pick(blends_levels, fixed & (kOne - 1), 0);
  Samples samples = {wanted, blends_levels || (wanted.real && levels->is_linear)};
#pragma nounroll
  for (int next = blends_levels; next >= 0; next--) {
    const int share = pick(next, fraction, kOne - fraction);
    if (share) sample_level<Dimensions>(samples, levels[(fixed >> kFractionShift) + next], place, share);
  }
  return finish(samples, levels->format);
}

// How far a slope goes along each axis, in texels.
using Step = float __attribute__((ext_vector_type(3)));

template <int Dimensions>
INLINE Step step_of(const HeddleTexture& texture, Place place, float x, float y, float z) {
  if constexpr (Dimensions == kCube) {
    const float direction[] = {place.x, place.y, place.z};
    const FacePoint at = project(direction, direction), slope = project(direction, {x, y, z});
    const float scale = 0.5f / (at.major * at.major);
    return step_of<2>(texture, place, (slope.s * at.major - at.s * slope.major) * scale,
                      (slope.t * at.major - at.t * slope.major) * scale, 0);
  } else {
    return Step{x * texture.axes[0].size, y * texture.axes[1].size, z * texture.axes[2].size};
  }
}

// The card's estimate of a length.
INLINE float length(Step step) {
  const float x = abs(step.x), y = abs(step.y), z = abs(step.z);
  const float low = at_most(x, y), high = at_least(x, y);
  return at_least(high, z) + 11.0f / 32 * clamp(z, low, high) + 0.25f * at_most(low, z);
}

// The level at which the longest way across the footprint, along a side or a diagonal, is one texel.
INLINE float level_of(Step a, Step b) {
  const float diagonal = 11.0f / 16 * at_least(length(a + b), length(a - b));
  return __heddle_log2f(at_least(at_least(length(a), length(b)), diagonal)) + 0.5f / kOne;
}

#define TEXTURE_FUNCTION(name, ...) \
  EXPORT Texel __heddle_texture_##name(const HeddleTexture* texture, int channels, int real, __VA_ARGS__)
#define SAMPLERS(geometry, dimensions)                                                                      \
  TEXTURE_FUNCTION(geometry, float x, float y, float z, int layer) {                                        \
    return fetch<dimensions>(texture, {channels, real}, {x, y, z, layer});                                  \
  }                                                                                                         \
  TEXTURE_FUNCTION(geometry##_level, float x, float y, float z, int layer, float level) {                   \
    return fetch<dimensions>(texture, {channels, real}, {x, y, z, layer}, level);                           \
  }                                                                                                         \
  TEXTURE_FUNCTION(geometry##_gradient, float x, float y, float z, int layer, float xx, float xy, float xz, \
                   float yx, float yy, float yz) {                                                          \
    const Place place = {x, y, z, layer};                                                                   \
    const float level = level_of(step_of<dimensions>(*texture, place, xx, xy, xz),                          \
                                 step_of<dimensions>(*texture, place, yx, yy, yz));                         \
    [[clang::noinline]] return __heddle_texture_##geometry##_level(texture, channels, real, x, y, z, layer, \
                                                                   level);                                  \
  }
// Geometries that are sampled alike share one body, which keeps the library quick to build.
#define ALIAS(geometry, other)                                                                              \
  TEXTURE_FUNCTION(geometry, float x, float y, float z, int layer) {                                        \
    [[clang::noinline]] return __heddle_texture_##other(texture, channels, real, x, y, z, layer);           \
  }                                                                                                         \
  TEXTURE_FUNCTION(geometry##_level, float x, float y, float z, int layer, float level) {                   \
    [[clang::noinline]] return __heddle_texture_##other##_level(texture, channels, real, x, y, z, layer,    \
                                                                level);                                     \
  }                                                                                                         \
  TEXTURE_FUNCTION(geometry##_gradient, float x, float y, float z, int layer, float xx, float xy, float xz, \
                   float yx, float yy, float yz) {                                                          \
    [[clang::noinline]] return __heddle_texture_##other##_gradient(texture, channels, real, x, y, z, layer, \
                                                                   xx, xy, xz, yx, yy, yz);                 \
  }
SAMPLERS(a1d, 1)
SAMPLERS(a2d, 2)
SAMPLERS(3d, 3)
SAMPLERS(acube, kCube)
ALIAS(1d, a2d)  // A card samples it as two dimensions, at y = 0, so a border in y is blended in.
ALIAS(2d, a2d)
ALIAS(cube, acube)

// An index that is out of range reads zero, whatever the address mode.
TEXTURE_FUNCTION(element, int index) {
  if (uint32(index) >= uint32(texture->axes[0].size)) return 0;
  return finish_texel(texture->format, {channels, real}, load_texel(*texture, {channels, real}, index));
}

// One channel of the four texels that a blend would use, anticlockwise from the one at (0, 1).
TEXTURE_FUNCTION(gather, float x, float y, int channel) {
  const auto position = locate<2>(*texture, true, x, y, 0, texture->origin);
  const Wanted wanted = {channel + 1, real};
  Texel result = 0;
#pragma nounroll
  for (int i = 0; i < 4; i++) {
    const int index = corner_index(*texture, position, 0x0132 >> 4 * i & 3);
    const Texel texel = finish_texel(texture->format, wanted, texel_or_border(*texture, wanted, index));
    result = Texel{result.y, result.z, result.w, nth<uint32>(channel, texel.x, texel.y, texel.z, texel.w)};
  }
  return result;
}

#undef ALIAS
#undef SAMPLERS
#undef TEXTURE_FUNCTION
