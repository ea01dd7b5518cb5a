// Addressing and filtering within one level. "Texture Fetching" in the CUDA Programming Guide gives the
// formulas. Where they are rounded, and how, is as measured on a card.
#pragma once

#include "texels.h"

constexpr int kFractionShift = HEDDLE_FRACTION_BITS, kOne = 1 << kFractionShift;

template <int Dimensions>
struct Position {
  int along[Dimensions];  // in 256ths of a texel
  int origin;             // the texel at which the layer or face starts
};

// Rounds down. The tiny addend makes a subnormal coordinate count as zero.
INLINE int to_fixed(float x, const HeddleAxis& axis) { return int(floor(fma(x, axis.scale, 0x1p-105f))); }

// In 512ths of a texel. The product with the size is made in two parts, since it has up to 40 bits.
INLINE int from_normalised(float x, const HeddleAxis& axis) {
  const float near = pick(axis.repeats, fma(rint(x * 0.5f), -2, x), clamp(x, -2, 2));
  const int fixed = to_fixed(near, axis) & axis.wrap_mask, extra = axis.extra_bits & 31;
  return (fixed >> extra) * axis.size + ((fixed & ~(-1u << extra)) * axis.size >> extra);
}

// A blend starts half a texel back, and rounds to nearest. A point sample rounds down.
template <int Dimensions>
INLINE Position<Dimensions> locate(const HeddleTexture& texture, bool is_linear, float x, float y, float z,
                                   int origin) {
  const float coordinates[] = {x, y, z};
  Position<Dimensions> position = {{}, origin};
  if (texture.is_normalised) {
#pragma unroll
    for (int a = 0; a < Dimensions; a++) position.along[a] = from_normalised(coordinates[a], texture.axes[a]);
  } else {
#pragma unroll
    for (int a = 0; a < Dimensions; a++)
      position.along[a] = to_fixed(at_least(coordinates[a], -2), texture.axes[a]);
  }
#pragma unroll
  for (int a = 0; a < Dimensions; a++)
    position.along[a] =
        (position.along[a] + pick(is_linear & (texture.axes[a].scale != 0), 1 - kOne, 0)) >> 1;
  return position;
}

// The texel at a corner of the cell that holds the position, or a negative number for the border.
template <int Dimensions>
INLINE int corner_index(const HeddleTexture& texture, const Position<Dimensions>& position, int corner) {
  uint32 index = position.origin, signs = 0;
#pragma unroll
  for (int a = 0; a < Dimensions; a++) {
    const HeddleAxis& axis = texture.axes[a];
    int i = (position.along[a] >> kFractionShift) + (corner >> a & 1);
    i ^= i >> 31 & axis.mirror_mask;
    const uint32 inside = a == 0 ? i : uint32(i) * axis.stride;
    const uint32 offset = pick<uint32>(i < 0, axis.below, pick<uint32>(i >= axis.size, axis.above, inside));
    index += offset;
    signs |= offset;
  }
  return index | (signs & 1u << 31);
}

// The corner's part of `share`, which is split along z, then x, then y, each time into whole 256ths. Ties go
// to the far side, but along y to the side that x took.
template <int Dimensions>
INLINE int corner_weight(const Position<Dimensions>& position, int corner, int share) {
#pragma unroll
  for (int step = 0; step < Dimensions; step++) {
    const int a = Dimensions == 3 ? (step + 2) % 3 : step;
    const int half = kOne / 2 - (a == 1 && !(corner & 1));
    const int far = (share * (position.along[a] & (kOne - 1)) + half) >> kFractionShift;
    share = pick(corner >> a & 1, far, share - far);
  }
  return share;
}

// Gathers the texels of one fetch: their weighted sum if it `blends`, and else the only one.
struct Samples {
  Wanted wanted;
  bool blends;
  Texel only = 0;
  double sums[4] = {-0.0, -0.0, -0.0, -0.0};
};

INLINE void add(Samples& samples, Texel texel, int weight) {
  samples.only = texel;
  if (!samples.blends) return;
  FOR_CHANNELS(samples.wanted)
  samples.sums[c] = fma<double>(from_bits<float>(texel[c]), weight, samples.sums[c]);
}

INLINE Texel finish(const Samples& samples, const HeddleTexelFormat& format) {
  if (!samples.blends) return finish_texel(format, samples.wanted, samples.only);
  Texel texel = 0;
  FOR_CHANNELS(samples.wanted) texel[c] = finish_blend(format, c, samples.sums[c]);
  return texel;
}

// One loop serves both filters, so that each fetch in a kernel brings one copy of the addressing and
// decoding.
template <int Dimensions>
INLINE void sample(Samples& samples, const HeddleTexture& texture, float x, float y, float z, int origin,
                   int share) {
  const bool is_linear = samples.wanted.real && texture.is_linear;
  auto position = locate<Dimensions>(texture, is_linear, x, y, z, origin);
#pragma unroll
  for (int a = 0; a < Dimensions; a++)
    position.along[a] = clamp(position.along[a], texture.axes[a].lowest, texture.axes[a].highest);
#pragma nounroll
  for (int corner = pick(is_linear, (1 << Dimensions) - 1, 0); corner >= 0; corner--) {
    const int weight = is_linear ? corner_weight(position, corner, share) : share;
    if (weight == 0) continue;  // Programs often blend at the centres of texels, where one corner is all.
    add(samples, texel_or_border(texture, samples.wanted, corner_index(texture, position, corner)), weight);
  }
}

INLINE int layer_origin(const HeddleTexture& texture, int layer) {
  return texture.origin + at_most(uint32(layer), texture.last_layer) * texture.layer_stride;
}
