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
  const int size = texture.axes[0].size;
  const float s = 2 * i + 1 - size, t = 2 * j + 1 - size, m = size;
  const float direction[] = {nth<float>(face, m, -m, s, s, s, -s), nth<float>(face, -t, -t, m, -m, -t, -t),
                             nth<float>(face, -s, s, t, -t, m, -m)};
  const FacePoint point = project(direction, direction);
  const int column = at_most(int(point.s + m) / 2, size - 1), row = at_most(int(point.t + m) / 2, size - 1);
  return face_origin(texture, origin, point.face) + row * size + column;
}

using Sums = double __attribute__((ext_vector_type(4)));

// Only three texels meet at a corner of the cube, so there they share the fourth's weight. A remainder of one
// goes to the texel of this face, and of two to the others.
COLD Sums blend_seamlessly(const HeddleTexture* texture, float s, float t, int origin, int face, int share) {
  const Wanted all = {4, true};
  const auto position = locate<2>(*texture, true, s, t, 0, 0);
  const int last = texture->axes[0].size - 1;
  const int i = position.along[0] >> kFractionShift, j = position.along[1] >> kFractionShift;
  const bool is_at_corner = (i < 0 || i == last) && (j < 0 || j == last);
  const int missing = is_at_corner ? (i >= 0) + 2 * (j >= 0) : -1;
  const int spare = is_at_corner ? corner_weight(position, missing, share) : 0;
  Samples samples = {all, true};
#pragma nounroll
  for (int corner = 0; corner < 4; corner++) {
    const int weight =
        corner_weight(position, corner, share) + spare / 3 + (spare % 3 == (corner == (missing ^ 3) ? 1 : 2));
    if (corner == missing || weight == 0) continue;
    const int index = index_across_edge(*texture, origin, face, i + corner % 2, j + corner / 2);
    add(samples, load_texel(*texture, all, index), weight);
  }
  return Sums{samples.sums[0], samples.sums[1], samples.sums[2], samples.sums[3]};
}

INLINE void sample_cube(Samples& samples, const HeddleTexture& texture, float x, float y, float z, int origin,
                        int share) {
  const float direction[] = {x, y, z};
  const FacePoint point = project(direction, direction);
  const float s = face_coordinate(point.s, point.major), t = face_coordinate(point.t, point.major);
  if (samples.wanted.real && texture.is_seamless) {
    const Sums sums = blend_seamlessly(&texture, s, t, origin, point.face, share);
    FOR_CHANNELS(samples.wanted) samples.sums[c] += sums[c];
  } else {
    sample<2>(samples, texture, s, t, 0, face_origin(texture, origin, point.face), share);
  }
}
