// Addressing and filtering within one level; see "Texture Fetching" in the CUDA Programming Guide.
#pragma once

#include "texels.h"

// A place along an axis, in texels with 8 bits of fraction: the hardware's own precision.
constexpr int kFractionShift = 8, kOne = 1 << kFractionShift;

template <int Dimensions>
struct Position {
  int along[Dimensions];
  int origin;  // the texel at which the layer or face starts
};

// Brings a normalised coordinate into [0, 1].
INLINE float fold(float x, HeddleAddressing addressing) {
  const float mirrored = abs(fma(rint(x * 0.5f), -2, x));
  return pick(addressing == HEDDLE_WRAP, at_most(x - floor(x), 1 - 0x1p-24f),
              pick(addressing == HEDDLE_MIRROR, mirrored, x));
}

// A blend starts half a texel back, and rounds to nearest. A point sample rounds down.
template <int Dimensions>
INLINE Position<Dimensions> locate(const HeddleTexture& texture, bool blends, float x, float y, float z,
                                   int origin) {
  float coordinates[] = {x, y, z};
  if (texture.repeats) {
#pragma unroll
    for (int a = 0; a < Dimensions; a++) coordinates[a] = fold(coordinates[a], texture.axes[a].addressing);
  }
  Position<Dimensions> position = {{}, origin};
#pragma unroll
  for (int a = 0; a < Dimensions; a++) {
    const float halves = at_least(coordinates[a] * (texture.axes[a].scale * 2 * kOne), -4 * kOne);
    position.along[a] = (int(floor(halves)) + pick(blends, 1 - kOne, 0)) >> 1;
  }
  return position;
}

// The texel at a corner of the cell that holds the position, or a negative number for the border.
template <int Dimensions>
INLINE int corner_index(const HeddleTexture& texture, const Position<Dimensions>& position, int corner) {
  uint32 index = position.origin, signs = 0;
#pragma unroll
  for (int a = 0; a < Dimensions; a++) {
    const HeddleAxis& axis = texture.axes[a];
    const int i = (position.along[a] >> kFractionShift) + (corner >> a & 1);
    const uint32 inside = a == 0 ? i : uint32(i) * axis.stride;
    const uint32 offset = pick<uint32>(i < 0, axis.below, pick<uint32>(i > axis.last, axis.above, inside));
    index += offset;
    signs |= offset;
  }
  return index | (signs & 1u << 31);
}

// In 256ths. The weights of a cell's corners sum to one.
template <int Dimensions>
INLINE int corner_weight(const Position<Dimensions>& position, int corner) {
  int weight = kOne;
#pragma unroll
  for (int a = Dimensions - 1; a >= 0; a--) {
    const int far = (weight * (position.along[a] & (kOne - 1)) + kOne / 2) >> kFractionShift;
    weight = pick(corner >> a & 1, far, weight - far);
  }
  return weight;
}

struct Blend {
  double sums[4] = {};

  __attribute__((device, always_inline)) void add(Wanted wanted, Texel texel, int weight) {
    FOR_CHANNELS(wanted) {
      sums[c] = fma<double>(pick(weight != 0, from_bits<float>(texel[c]), 0.0f), weight, sums[c]);
    }
  }

  __attribute__((device, always_inline)) Texel result(Wanted wanted) const {
    Texel texel = 0;
    FOR_CHANNELS(wanted) texel[c] = to_bits(float(sums[c] * (1.0 / kOne)));
    return texel;
  }
};

// One loop serves both filters, so that each fetch in a kernel brings one copy of the addressing and
// decoding.
template <int Dimensions>
INLINE Texel sample(const HeddleTexture& texture, Wanted wanted, float x, float y, float z, int origin) {
  const bool blends = wanted.real && texture.is_linear;
  const auto position = locate<Dimensions>(texture, blends, x, y, z, origin);
  Blend blend;
#pragma nounroll
  for (int corner = 0; corner < 1 << Dimensions; corner++) {
    const Texel texel = texel_or_border(texture, wanted, corner_index(texture, position, corner));
    if (!blends) return texel;
    blend.add(wanted, texel, corner_weight(position, corner));
  }
  return blend.result(wanted);
}

INLINE int layer_origin(const HeddleTexture& texture, int layer) {
  return texture.origin + at_most(uint32(layer), texture.last_layer) * texture.layer_stride;
}
