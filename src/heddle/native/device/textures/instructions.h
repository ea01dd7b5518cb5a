// PTX's tex, tld4, suld and sust. Sizes, modes and channels are constants once these are inlined.
#pragma once

#include "interface.h"

// The type of a texture instruction's result only types its registers; the texture decides what the bits are.
#define TEXTURE_FUNCTION(name, parameters, instruction, ...)                             \
  EXPORT Texel __heddle_texture_##name(const void* texture, int, int, LIST parameters) { \
    return TEXTURE_INSTRUCTION(instruction, __VA_ARGS__);                                \
  }
#define TEXTURE_INSTRUCTION(instruction, ...)                                                  \
  ({                                                                                           \
    uint32 r, g, b, a;                                                                         \
    asm(instruction : "=r"(r), "=r"(g), "=r"(b), "=r"(a) : "l"(uint64(texture)), __VA_ARGS__); \
    Texel{r, g, b, a};                                                                         \
  })
#define LIST(...) __VA_ARGS__
#define RESULT " {%0, %1, %2, %3}, [%4, "

TEXTURE_FUNCTION(element, (int index), "tex.1d.v4.u32.s32" RESULT "{%5}];", "r"(index))

#define PLACE float x, float y, float z, int layer
#define PLACE_OPERANDS "f"(x), "f"(y), "f"(z), "r"(layer)
#define SAMPLERS(geometry, place, slopes)                                                                    \
  TEXTURE_FUNCTION(geometry, (PLACE), "tex." #geometry ".v4.u32.f32" RESULT place "];", PLACE_OPERANDS)      \
  TEXTURE_FUNCTION(geometry##_level, (PLACE, float level),                                                   \
                   "tex.level." #geometry ".v4.u32.f32" RESULT place "], %9;", PLACE_OPERANDS, "f"(level))   \
  TEXTURE_FUNCTION(geometry##_gradient, (PLACE, float xx, float xy, float xz, float yx, float yy, float yz), \
                   "tex.grad." #geometry ".v4.u32.f32" RESULT place "], " slopes ";", PLACE_OPERANDS,        \
                   "f"(xx), "f"(xy), "f"(xz), "f"(yx), "f"(yy), "f"(yz))
#define SLOPES_1 "{%9}, {%12}"
#define SLOPES_2 "{%9, %10}, {%12, %13}"
#define SLOPES_3 "{%9, %10, %11, %11}, {%12, %13, %14, %14}"
SAMPLERS(1d, "{%5}", SLOPES_1)
SAMPLERS(2d, "{%5, %6}", SLOPES_2)
SAMPLERS(3d, "{%5, %6, %7, %7}", SLOPES_3)
SAMPLERS(a1d, "{%8, %5}", SLOPES_1)
SAMPLERS(a2d, "{%8, %5, %6, %6}", SLOPES_2)
SAMPLERS(cube, "{%5, %6, %7, %7}", SLOPES_3)
SAMPLERS(acube, "{%8, %5, %6, %7}", SLOPES_3)

#define GATHER(channel) \
  TEXTURE_INSTRUCTION("tld4." #channel ".2d.v4.u32.f32" RESULT "{%5, %6}];", "f"(x), "f"(y))
EXPORT Texel __heddle_texture_gather(const void* texture, int, int, float x, float y, int channel) {
  return channel == 1 ? GATHER(g) : channel == 2 ? GATHER(b) : channel == 3 ? GATHER(a) : GATHER(r);
}

// PTX lets a register be wider than the 8 or 16 bits that a surface instruction moves.
#define FOR_EACH_MODE(X, ...)  \
  if (mode == kZero) {         \
    X(".zero", __VA_ARGS__);   \
  } else if (mode == kClamp) { \
    X(".clamp", __VA_ARGS__);  \
  } else {                     \
    X(".trap", __VA_ARGS__);   \
  }
#define FOR_EACH_ACCESS(X, ...)                                  \
  if (bytes == 1) {                                              \
    FOR_EACH_MODE(X, ".b8", "{%0}", __VA_ARGS__)                 \
  } else if (bytes == 2) {                                       \
    FOR_EACH_MODE(X, ".b16", "{%0}", __VA_ARGS__)                \
  } else if (bytes == 4) {                                       \
    FOR_EACH_MODE(X, ".b32", "{%0}", __VA_ARGS__)                \
  } else if (bytes == 8) {                                       \
    FOR_EACH_MODE(X, ".v2.b32", "{%0, %1}", __VA_ARGS__)         \
  } else {                                                       \
    FOR_EACH_MODE(X, ".v4.b32", "{%0, %1, %2, %3}", __VA_ARGS__) \
  }
#define SURFACE_OPERANDS "l"(uint64(surface)), "r"(x), "r"(y), "r"(z)
#define LOAD(mode, type, data, geometry, place)                           \
  asm volatile("suld.b." geometry type mode " " data ", [%4, " place "];" \
               : "=r"(r), "=r"(g), "=r"(b), "=r"(a)                       \
               : SURFACE_OPERANDS                                         \
               : "memory")
#define STORE(mode, type, data, geometry, place)                                                        \
  asm volatile("sust.b." geometry type mode " [%4, " place "], " data ";" ::"r"(value.x), "r"(value.y), \
               "r"(value.z), "r"(value.w), SURFACE_OPERANDS                                             \
               : "memory")
#define SURFACE_FUNCTIONS(geometry, place)                                                              \
  EXPORT Texel __heddle_surface_read_##geometry(const void* surface, int bytes, int mode, int x, int y, \
                                                int z) {                                                \
    uint32 r, g, b, a;                                                                                  \
    FOR_EACH_ACCESS(LOAD, #geometry, place)                                                             \
    return Texel{r, g, b, a};                                                                           \
  }                                                                                                     \
  EXPORT void __heddle_surface_write_##geometry(const void* surface, int bytes, int mode, int x, int y, \
                                                int z, Texel value) {                                   \
    FOR_EACH_ACCESS(STORE, #geometry, place)                                                            \
  }
SURFACE_FUNCTIONS(1d, "{%5}")
SURFACE_FUNCTIONS(2d, "{%5, %6}")
SURFACE_FUNCTIONS(3d, "{%5, %6, %7, %7}")
SURFACE_FUNCTIONS(a1d, "{%7, %5}")
SURFACE_FUNCTIONS(a2d, "{%7, %5, %6, %6}")
