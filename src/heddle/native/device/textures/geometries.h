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
INLINE Texel sample_level(const HeddleTexture& level, Wanted wanted, Place place) {
  const int origin = layer_origin(level, place.layer);
  if constexpr (Dimensions == kCube) {
    return sample_cube(level, wanted, place.x, place.y, place.z, origin);
  } else {
    return sample<Dimensions>(level, wanted, place.x, place.y, place.z, origin);
  }
}

template <int Dimensions>
INLINE Texel sample_levels(const HeddleTexture* levels, Wanted wanted, Place place, float level) {
  const bool blends = wanted.real && levels->blends_levels;
  const float chosen = clamp(level + levels->level_bias, levels->lowest_level, levels->highest_level);
  const int fixed = int(chosen * kOne) + pick(blends, 0, kOne / 2), fraction = fixed & (kOne - 1);
  Blend blend;
#pragma nounroll
  for (int next = 0; next < 2; next++) {
    const HeddleTexture& texture = levels[(fixed >> kFractionShift) + (next & (fraction != 0))];
    const Texel texel = sample_level<Dimensions>(texture, wanted, place);
    if (!blends) return texel;
    blend.add(wanted, texel, pick(next, fraction, kOne - fraction));
  }
  return blend.result(wanted);
}

// The square of how many texels a step along this slope crosses.
template <int Dimensions>
INLINE float squared_step(const HeddleTexture& texture, Place place, float x, float y, float z) {
  if constexpr (Dimensions == kCube) {
    const float direction[] = {place.x, place.y, place.z};
    const FacePoint at = project(direction, direction), slope = project(direction, {x, y, z});
    const float scale = 0.5f / (at.major * at.major);
    return squared_step<2>(texture, place, (slope.s * at.major - at.s * slope.major) * scale,
                           (slope.t * at.major - at.t * slope.major) * scale, 0);
  } else {
    const float u = x * texture.axes[0].scale, v = y * texture.axes[1].scale, w = z * texture.axes[2].scale;
    return fma(u, u, fma(v, v, w * w));
  }
}

#define TEXTURE_FUNCTION(name, ...) \
  EXPORT Texel __heddle_texture_##name(const HeddleTexture* texture, int channels, int real, __VA_ARGS__)
#define SAMPLERS(geometry, dimensions)                                                                      \
  TEXTURE_FUNCTION(geometry, float x, float y, float z, int layer) {                                        \
    return sample_level<dimensions>(texture[texture->default_level], {channels, real}, {x, y, z, layer});   \
  }                                                                                                         \
  TEXTURE_FUNCTION(geometry##_level, float x, float y, float z, int layer, float level) {                   \
    return sample_levels<dimensions>(texture, {channels, real}, {x, y, z, layer}, level);                   \
  }                                                                                                         \
  TEXTURE_FUNCTION(geometry##_gradient, float x, float y, float z, int layer, float xx, float xy, float xz, \
                   float yx, float yy, float yz) {                                                          \
    const Place place = {x, y, z, layer};                                                                   \
    const float longest = at_least(squared_step<dimensions>(*texture, place, xx, xy, xz),                   \
                                   squared_step<dimensions>(*texture, place, yx, yy, yz));                  \
    return __heddle_texture_##geometry##_level(texture, channels, real, x, y, z, layer,                     \
                                               0.5f * __heddle_log2f(longest));                             \
  }
SAMPLERS(1d, 1)
SAMPLERS(2d, 2)
SAMPLERS(3d, 3)
SAMPLERS(a1d, 1)
SAMPLERS(a2d, 2)
SAMPLERS(cube, kCube)
SAMPLERS(acube, kCube)

// An index that is out of range reads zero, whatever the address mode.
TEXTURE_FUNCTION(element, int index) {
  if (uint32(index) >= uint32(texture->axes[0].last + 1)) return 0;
  return load_texel(*texture, {channels, real}, index);
}

// One channel of the four texels that a blend would use, anticlockwise from the one at (0, 1).
TEXTURE_FUNCTION(gather, float x, float y, int channel) {
  const auto position = locate<2>(*texture, true, x, y, 0, texture->origin);
  Texel result = 0;
#pragma nounroll
  for (int i = 0; i < 4; i++) {
    const Texel texel =
        texel_or_border(*texture, {channel + 1, real}, corner_index(*texture, position, 0x0132 >> 4 * i & 3));
    result = Texel{result.y, result.z, result.w, nth<uint32>(channel, texel.x, texel.y, texel.z, texel.w)};
  }
  return result;
}

#undef SAMPLERS
#undef TEXTURE_FUNCTION
