// What a texture or surface object points to on the CPU: what the runtime and the device library's sampler
// agree on. Objects that users keep depend on this layout; see HEDDLE_ABI_VERSION.
//
// All that follows from the object's settings is worked out here, once, so that a fetch has few branches.
#pragma once

// A place along an axis has 8 bits of fraction, and one more until it is rounded.
enum { HEDDLE_FRACTION_BITS = 8 };

struct HeddleAxis {
  float scale;  // from a coordinate to fixed point; 0 if no coordinate can matter
  // A normalised coordinate has this many bits more than a place, and is then multiplied by the size.
  unsigned extra_bits;
  unsigned repeats;
  int wrap_mask;        // all ones, unless it wraps
  int mirror_mask;      // all ones if it mirrors
  int lowest, highest;  // the places that clamping allows
  int size;
  int stride;  // in texels
  // What stands in for the texels beyond each end: an offset in texels, or -1 for the border colour.
  int below, above;
};

// What turns a channel of 8 or 16 bits into a float.
enum HeddleConversion : unsigned { HEDDLE_AS_IT_IS, HEDDLE_FROM_HALF, HEDDLE_NORMALISE, HEDDLE_FROM_SRGB };

struct HeddleTexelFormat {
  unsigned channels;
  unsigned channel_bits;
  unsigned channel_mask;  // cuts a sign-extended channel down, if it is unsigned
  unsigned bits_log2;     // of a whole texel
  // Texel i starts in word (i << left) >> right.
  unsigned left, right;
  HeddleConversion conversions[4];
  const float* srgb;
  // The integers that are normalised to 1: a channel's own, and a blend's, which always has 16 bits.
  float largest, largest_blend;
  // A blend of integers is widened to 16 bits as sum * widening + (sum >> 12) * correction.
  int widening, correction;
};

// One level. A mipmapped texture is an array of these.
struct HeddleTexture {
  const unsigned* words;
  HeddleTexelFormat format;
  HeddleAxis axes[3];
  int origin;  // the texel at which layer 0 starts
  unsigned last_layer;
  int layer_stride;  // in texels; a layer of a cubemap has six faces
  unsigned is_normalised;
  unsigned is_linear;
  unsigned is_seamless;
  unsigned border[4];  // as a texel is after loading, and so not yet normalised

  unsigned default_level;  // for a fetch that names none
  unsigned blends_levels;
  float level_bias;
  float lowest_level, highest_level;
};

struct HeddleSurface {
  char* bytes;
  int row_bytes;
  int rows;
  int slices;
};
