// The channel format of each type that a texel can have.
#pragma once

#include "cuda_runtime_api.h"

#ifdef __cplusplus
extern "C++" {

namespace __heddle {

// A type that is no texel has no channels.
template <class Texel>
struct Channels {
  enum { count = 0, bits = 0, kind = cudaChannelFormatKindNone };
};

#define __HEDDLE_CHANNELS(Texel, Channel, format_kind) \
  template <>                                          \
  struct Channels<Texel> {                             \
    typedef Channel Type;                              \
    enum {                                             \
      count = sizeof(Texel) / sizeof(Channel),         \
      bits = 8 * sizeof(Channel),                      \
      kind = cudaChannelFormatKind##format_kind        \
    };                                                 \
  };
#define __HEDDLE_FAMILY(family, Channel, kind) \
  __HEDDLE_CHANNELS(Channel, Channel, kind)    \
  __HEDDLE_CHANNELS(family##1, Channel, kind)  \
  __HEDDLE_CHANNELS(family##2, Channel, kind)  \
  __HEDDLE_CHANNELS(family##4, Channel, kind)
__HEDDLE_FAMILY(char, signed char, Signed)
__HEDDLE_FAMILY(uchar, unsigned char, Unsigned)
__HEDDLE_FAMILY(short, short, Signed)
__HEDDLE_FAMILY(ushort, unsigned short, Unsigned)
__HEDDLE_FAMILY(int, int, Signed)
__HEDDLE_FAMILY(uint, unsigned, Unsigned)
__HEDDLE_FAMILY(float, float, Float)
#if CHAR_MIN < 0
__HEDDLE_CHANNELS(char, char, Signed)
#else
__HEDDLE_CHANNELS(char, char, Unsigned)
#endif
#undef __HEDDLE_FAMILY
#undef __HEDDLE_CHANNELS

inline cudaChannelFormatDesc channel_format(int count, int bits, int kind) {
  cudaChannelFormatDesc format = {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0,
                                  cudaChannelFormatKind(kind)};
  return format;
}

}  // namespace __heddle

template <class T>
inline cudaChannelFormatDesc cudaCreateChannelDesc() {
  typedef __heddle::Channels<T> Channels;
  return __heddle::channel_format(Channels::count, Channels::bits, Channels::kind);
}

#define __HEDDLE_HALF_FORMAT(suffix, count)                                 \
  inline cudaChannelFormatDesc cudaCreateChannelDescHalf##suffix() {        \
    return __heddle::channel_format(count, 16, cudaChannelFormatKindFloat); \
  }
__HEDDLE_HALF_FORMAT(, 1)
__HEDDLE_HALF_FORMAT(1, 1)
__HEDDLE_HALF_FORMAT(2, 2)
__HEDDLE_HALF_FORMAT(4, 4)
#undef __HEDDLE_HALF_FORMAT
}
#endif
