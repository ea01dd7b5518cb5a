// What a texture or surface object points to on the CPU: what the runtime and the device library's sampler
// agree on. Objects that users keep depend on this layout; see HEDDLE_ABI_VERSION.
//
// All that follows from the object's settings is worked out here, once, so that a fetch has few branches.
#pragma once

enum HeddleAddressing : unsigned { HEDDLE_CLAMP, HEDDLE_WRAP, HEDDLE_MIRROR };

struct HeddleAxis {
  float scale;  // from a coordinate to texels
  HeddleAddressing addressing;
  int last;    // the index of the last texel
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
  HeddleConversion conversion;
  float largest;  // the channel value that is normalised to 1
  const float* srgb;
  unsigned absent[4];  // what a channel reads as if the format lacks it
};

// One level. A mipmapped texture is an array of these.
struct HeddleTexture {
  const unsigned* words;
  HeddleTexelFormat format;
  HeddleAxis axes[3];
  int origin;  // the texel at which layer 0 starts
  unsigned last_layer;
  int layer_stride;  // in texels; a layer of a cubemap has six faces
  unsigned repeats;  // whether any axis wraps or mirrors
  unsigned is_linear;
  unsigned is_seamless;
  unsigned border[4];  // as a fetch returns it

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
