// Loads one texel and turns its channels into what a fetch returns.
//
// A gang nearly always shares one texture, so a branch on its format is a scalar test.
#pragma once

#include "../../runtime/texture_abi.h"
#include "interface.h"

// What the caller will use of a fetch. Both are constants once the fetch is inlined.
struct Wanted {
  int channels;
  int real;
};

// Runs the statement for each wanted channel `c`.
#define FOR_CHANNELS(wanted) \
  _Pragma("unroll") for (int c = 0; c < 4; c++) if (c == 0 || c < (wanted).channels)

// Exact, and uses no subnormal float, which the processor may be set to flush.
INLINE float from_half(uint32 half) {
  const uint32 magnitude = half & 0x7fff;
  const uint32 rebased = (magnitude << 13) + pick(magnitude >= 0x7c00, 224u << 23, 112u << 23);
  return flip_sign(pick(magnitude < 0x400, float(int(magnitude)) * 0x1p-24f, from_bits<float>(rebased)),
                   half << 16);
}

// An integer that is to be normalised stays whole for now, since it is blended first.
INLINE uint32 to_real(const HeddleTexelFormat& format, int c, uint32 channel) {
  if (format.conversions[c] == HEDDLE_FROM_HALF) return to_bits(from_half(channel));
  if (format.conversions[c] == HEDDLE_FROM_SRGB) return to_bits(format.srgb[int(channel)]);
  return pick(format.conversions[c] == HEDDLE_NORMALISE, to_bits(float(int(channel))), channel);
}

// Memory is read in aligned words, since no vector unit gathers anything narrower.
INLINE Texel load_texel(const HeddleTexture& texture, Wanted wanted, int index) {
  const HeddleTexelFormat& format = texture.format;
  const int first = int(uint32(index) << (format.left & 31)) >> (format.right & 31);
  Texel texel = 0;
  texel[0] = texture.words[first];
  if (format.channel_bits == 32) {
    FOR_CHANNELS(wanted) {
      if (c > 0) texel[c] = c < format.channels ? (texture.words + c)[first] : 0;
    }
    return texel;
  }
  const uint32 low = texel[0] >> (uint32(index) << (format.bits_log2 & 31) & 31);
  const uint32 high = wanted.channels > 2 && format.left ? (texture.words + 1)[first] : low >> 16;
  const uint32 bits = format.channel_bits & 31, spare = -bits & 31;
  FOR_CHANNELS(wanted) {
    const uint32 pair = c < 2 ? low : high;
    uint32 channel = int((c % 2 ? pair >> bits : pair) << spare) >> spare & format.channel_mask;
    if (wanted.real) channel = to_real(format, c, channel);
    texel[c] = c == 0 || c < format.channels ? channel : 0;
  }
  return texel;
}

// A negative index stands for the border.
INLINE Texel texel_or_border(const HeddleTexture& texture, Wanted wanted, int index) {
  Texel texel = load_texel(texture, wanted, at_least(index, 0));
  FOR_CHANNELS(wanted) texel[c] = pick(index < 0, texture.border[c], uint32(texel[c]));
  return texel;
}

INLINE uint32 normalise(float whole, float largest) { return to_bits(at_least(whole / largest, -1)); }

// What a fetch returns for one texel alone.
INLINE Texel finish_texel(const HeddleTexelFormat& format, Wanted wanted, Texel texel) {
  FOR_CHANNELS(wanted) {
    if (wanted.real && format.conversions[c] == HEDDLE_NORMALISE)
      texel[c] = normalise(from_bits<float>(texel[c]), format.largest);
  }
  return texel;
}

// What it returns for a weighted sum, in 256ths. A blend has the precision of its format, or 16 bits if that
// is more, and ties round away from zero, or up for integers.
INLINE uint32 finish_blend(const HeddleTexelFormat& format, int c, double sum) {
  const float mean = sum * ((1 + 0x1p-45) / 256);
  if (format.conversions[c] == HEDDLE_NORMALISE) {
    const int whole = int(mean * 256);
    return normalise((whole * format.widening + (whole >> 12) * format.correction + 128) >> 8,
                     format.largest_blend);
  }
  uint32 bits = pick(abs(mean) < kSmallestNormal<float>, to_bits(mean) & 1u << 31, to_bits(mean));
  if (format.conversions[c] != HEDDLE_AS_IT_IS) {
    const float subnormal = copysign(floor(fma(abs(mean), 0x1p24f, 0.5f)) * 0x1p-24f, mean);
    bits = pick(abs(mean) < 0x1p-14f, to_bits(subnormal), (bits + 0x1000) & ~0x1fffu);
  }
  return pick(mean != mean, 0x7fffffffu, bits);
}
