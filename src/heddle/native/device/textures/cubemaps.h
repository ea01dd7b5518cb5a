// Sampling a cubemap; see "Cubemap Textures" in the CUDA Programming Guide.
#pragma once

#include "sampler.h"

// Where a direction meets the cube: at (s, t) / major on a face, with each in [-1, 1].
struct FacePoint {
  int face;
  float s, t, major;
};

// The axis and sign that `direction` chooses also apply to `v`, which may be a slope of it.
INLINE FacePoint project(const float (&direction)[3], const float (&v)[3]) {
  const float x = abs(direction[0]), y = abs(direction[1]), z = abs(direction[2]);
  const bool along_z = (z >= x) & (z >= y), along_y = !along_z & (y >= x);
  const bool is_negative = pick(along_z, direction[2], pick(along_y, direction[1], direction[0])) < 0;
  const float sign = pick(is_negative, -1.0f, 1.0f);
  return {pick(along_z, 4, pick(along_y, 2, 0)) + is_negative,
          pick(along_z, sign * v[0], pick(along_y, v[0], -sign * v[2])), pick(along_y, sign * v[2], -v[1]),
          sign * pick(along_z, v[2], pick(along_y, v[1], v[0]))};
}

INLINE float face_coordinate(float minor, float major) { return fma(minor / major, 0.5f, 0.5f); }

INLINE int face_origin(const HeddleTexture& texture, int origin, int face) {
  return origin + face * texture.axes[2].stride;
}

// Texel (i, j) of a face, where one of the two may be just over the edge, and so on the next face.
INLINE int index_across_edge(const HeddleTexture& texture, int origin, int face, int i, int j) {
  const int size = texture.axes[0].last + 1;
  const float s = 2 * i + 1 - size, t = 2 * j + 1 - size, m = size;
  const float direction[] = {nth<float>(face, m, -m, s, s, s, -s), nth<float>(face, -t, -t, m, -m, -t, -t),
                             nth<float>(face, -s, s, t, -t, m, -m)};
  const FacePoint point = project(direction, direction);
  const int column = at_most(int(point.s + m) / 2, size - 1), row = at_most(int(point.t + m) / 2, size - 1);
  return face_origin(texture, origin, point.face) + row * size + column;
}

// Only three texels meet at a corner of the cube, so there they share the fourth's weight.
COLD Texel sample_seamlessly(const HeddleTexture* texture, float s, float t, int origin, int face) {
  const Wanted all = {4, true};
  const auto position = locate<2>(*texture, true, s, t, 0, 0);
  const uint32 last = texture->axes[0].last;
  float sums[4] = {}, totals[4] = {}, missing = 0;
#pragma nounroll
  for (int corner = 0; corner < 4; corner++) {
    const int i = (position.along[0] >> kFractionShift) + corner % 2;
    const int j = (position.along[1] >> kFractionShift) + corner / 2;
    const float weight = corner_weight(position, corner);
    if (i > last && j > last) {
      missing = weight;
      continue;
    }
    const Texel texel = load_texel(*texture, all, index_across_edge(*texture, origin, face, i, j));
    FOR_CHANNELS(all) {
      sums[c] = fma(from_bits<float>(texel[c]), weight, sums[c]);
      totals[c] += from_bits<float>(texel[c]);
    }
  }
  Texel result;
  FOR_CHANNELS(all)
  result[c] = to_bits(pick(missing != 0, fma(totals[c], missing / 3, sums[c]), sums[c]) / kOne);
  return result;
}

INLINE Texel sample_cube(const HeddleTexture& texture, Wanted wanted, float x, float y, float z, int origin) {
  const float direction[] = {x, y, z};
  const FacePoint point = project(direction, direction);
  const float s = face_coordinate(point.s, point.major), t = face_coordinate(point.t, point.major);
  if (wanted.real && texture.is_seamless) return sample_seamlessly(&texture, s, t, origin, point.face);
  return sample<2>(texture, wanted, s, t, 0, face_origin(texture, origin, point.face));
}
