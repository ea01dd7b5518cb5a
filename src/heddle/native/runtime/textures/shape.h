// The format and size of an array, and the sizes that follow from them.
#pragma once

#include "support/arithmetic.h"
#include "texture_types.h"

namespace heddle {

inline unsigned channel_count(const cudaChannelFormatDesc& f) { return !!f.x + !!f.y + !!f.z + !!f.w; }
inline size_t texel_bytes(const cudaChannelFormatDesc& f) { return channel_count(f) * f.x / 8; }

// The format that a view reads texels in. Its formats come in threes, of one, two and four channels.
inline cudaChannelFormatDesc viewed_format(const cudaChannelFormatDesc& own,
                                           const cudaResourceViewDesc* view) {
  if (!view || view->format == cudaResViewFormatNone) return own;
  const int family = (view->format - 1) / 3, count = 1 << (view->format - 1) % 3;
  const bool is_float = view->format >= cudaResViewFormatHalf1;
  const int bits = is_float ? 16 << family % 2 : 8 << family / 2;
  return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0,
          is_float     ? cudaChannelFormatKindFloat
          : family % 2 ? cudaChannelFormatKindSigned
                       : cudaChannelFormatKindUnsigned};
}

struct ArrayShape {
  cudaChannelFormatDesc format;
  cudaExtent extent;  // in texels, with 0 for a dimension that the array lacks
  unsigned flags;
  unsigned levels;  // 0 unless it is mipmapped

  // If so, the depth counts layers or faces, which are not filtered and which every level has all of.
  bool is_stack() const { return flags & (cudaArrayLayered | cudaArrayCubemap); }

  cudaExtent extent_of(unsigned level) const {
    auto halved = [&](size_t size) { return size ? greater(size >> level, 1) : 0; };
    return {halved(extent.width), halved(extent.height), is_stack() ? extent.depth : halved(extent.depth)};
  }

  // The same, with 1 for a dimension that the array lacks.
  cudaExtent size_of(unsigned level) const {
    const cudaExtent size = extent_of(level);
    return {size.width, greater(size.height, 1), greater(size.depth, 1)};
  }
};

}  // namespace heddle
