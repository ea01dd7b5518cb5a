// Surfaces in software: bounds checks round plain loads and stores.
#pragma once

#include "../../runtime/texture_abi.h"
#include "interface.h"

// Where the access lies, or -1 if it is to be skipped. x is rounded down to a multiple of the size.
INLINE int surface_offset(const HeddleSurface& surface, int bytes, int mode, int x, int y, int z) {
  const int last_x = surface.row_bytes - bytes, last_y = surface.rows - 1, last_z = surface.slices - 1;
  if (mode == kClamp) {
    x = clamp(x, 0, last_x);
    y = clamp(y, 0, last_y);
    z = clamp(z, 0, last_z);
  }
  x &= -bytes;
  const bool is_inside = (x >= 0) & (x <= last_x) & (uint32(y) <= last_y) & (uint32(z) <= last_z);
  // A card reports an illegal address, and so does touching this one.
  if (mode == kTrap && !is_inside) *reinterpret_cast<volatile char*>(1) = 0;
  return pick<int>(is_inside, (uint32(z) * surface.rows + y) * surface.row_bytes + x, -1);
}

INLINE Texel read_surface(const HeddleSurface& surface, int bytes, int offset) {
  if (offset < 0) return 0;
  const char* address = surface.bytes + offset;
  const uint32* words = reinterpret_cast<const uint32*>(address);
  if (bytes == 1) return Texel{*reinterpret_cast<const unsigned char*>(address)};
  if (bytes == 2) return Texel{*reinterpret_cast<const unsigned short*>(address)};
  return Texel{words[0], bytes > 4 ? words[1] : 0, bytes > 8 ? words[2] : 0, bytes > 8 ? words[3] : 0};
}

INLINE void write_surface(const HeddleSurface& surface, int bytes, int offset, Texel value) {
  if (offset < 0) return;
  char* address = surface.bytes + offset;
  if (bytes == 1) *address = value.x;
  if (bytes == 2) *reinterpret_cast<unsigned short*>(address) = value.x;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    if (4 * i + 4 <= bytes) reinterpret_cast<uint32*>(address)[i] = value[i];
  }
}

#define SURFACE_FUNCTIONS(geometry)                                                                       \
  EXPORT Texel __heddle_surface_read_##geometry(const HeddleSurface* surface, int bytes, int mode, int x, \
                                                int y, int z) {                                           \
    return read_surface(*surface, bytes, surface_offset(*surface, bytes, mode, x, y, z));                 \
  }                                                                                                       \
  EXPORT void __heddle_surface_write_##geometry(const HeddleSurface* surface, int bytes, int mode, int x, \
                                                int y, int z, Texel value) {                              \
    write_surface(*surface, bytes, surface_offset(*surface, bytes, mode, x, y, z), value);                \
  }
SURFACE_FUNCTIONS(1d)
SURFACE_FUNCTIONS(2d)
SURFACE_FUNCTIONS(3d)
SURFACE_FUNCTIONS(a1d)
SURFACE_FUNCTIONS(a2d)
#undef SURFACE_FUNCTIONS
