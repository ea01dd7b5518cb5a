// PTX's integer instructions that LLVM has no generic form for.
#pragma once

#include "modifiers.h"

// The low `width` bits, where a width of 32 or more means all.
INLINE uint32 low_bits(uint32 width) { return pick(width < 32, (1u << (width & 31)) - 1, ~0u); }

// The field of a word at this bit position, extended as Field is.
template <class Field>
INLINE uint32 field(uint32 word, int position) {
  return Field(word >> position);
}

INLINE uint32 permute(uint32 low, uint32 high, uint32 selectors) {
  uint32 result = 0;
  for (int k = 0; k < 4; k++) {
    uint32 selector = selectors >> 4 * k;
    uint32 byte = pick(selector & 4, high, low) >> 8 * (selector & 3) & 0xff;
    result |= pick(selector & 8, (byte >> 7) * 0xff, byte) << 8 * k;
  }
  return result;
}

// A named mode of prmt is a choice among four fixed selectors.
INLINE uint32 permute_by_mode(uint32 low, uint32 high, uint32 choice, uint64 selectors) {
  return permute(low, high, uint32(selectors >> 16 * (choice & 3)));
}

EXPORT uint32 NVVM(prmt)(uint32 x, uint32 y, uint32 selectors) { return permute(x, y, selectors); }
EXPORT uint32 NVVM(prmt_f4e)(uint32 x, uint32 y, uint32 c) {
  return permute_by_mode(x, y, c, 0x6543'5432'4321'3210);
}
EXPORT uint32 NVVM(prmt_b4e)(uint32 x, uint32 y, uint32 c) {
  return permute_by_mode(x, y, c, 0x0123'7012'6701'5670);
}
EXPORT uint32 NVVM(prmt_rc8)(uint32 x, uint32 c) { return permute_by_mode(x, 0, c, 0x3333'2222'1111'0000); }
EXPORT uint32 NVVM(prmt_ecl)(uint32 x, uint32 c) { return permute_by_mode(x, 0, c, 0x3333'3222'3211'3210); }
EXPORT uint32 NVVM(prmt_ecr)(uint32 x, uint32 c) { return permute_by_mode(x, 0, c, 0x3210'2210'1110'0000); }
EXPORT uint32 NVVM(prmt_rc16)(uint32 x, uint32 c) { return permute_by_mode(x, 0, c, 0x3232'1010'3232'1010); }

EXPORT uint32 NVVM(mul24_i)(uint32 x, uint32 y) {
  return uint32(int(x << 8) >> 8) * uint32(int(y << 8) >> 8);
}
EXPORT uint32 NVVM(mul24_ui)(uint32 x, uint32 y) { return (x & 0xffffff) * (y & 0xffffff); }

EXPORT short NVVM(mulhi_s)(short x, short y) { return x * y >> 16; }
EXPORT unsigned short NVVM(mulhi_us)(unsigned short x, unsigned short y) { return uint32(x) * y >> 16; }
EXPORT int NVVM(mulhi_i)(int x, int y) { return int64(x) * y >> 32; }
EXPORT uint32 NVVM(mulhi_ui)(uint32 x, uint32 y) { return uint64(x) * y >> 32; }

// In 32-bit halves, since vector units have no wider product. The explicit carry keeps LLVM from
// recognising the idiom and bringing back a 128-bit multiplication.
EXPORT uint64 NVVM(mulhi_ull)(uint64 x, uint64 y) {
  uint64 first = (x >> 32) * uint32(y) + (uint64(uint32(x)) * uint32(y) >> 32);
  uint64 second = first + uint32(x) * (y >> 32);
  return (x >> 32) * (y >> 32) + __builtin_elementwise_fshr(uint64(second < first), second, 32ull);
}
EXPORT uint64 NVVM(mulhi_ll)(int64 x, int64 y) {
  return NVVM(mulhi_ull)(x, y) - (x >> 63 & y) - (y >> 63 & x);
}

#define SUM_OF_DIFFERENCE(suffix, Integer, Unsigned)                       \
  EXPORT Unsigned NVVM(sad_##suffix)(Integer x, Integer y, Unsigned sum) { \
    return sum + (Unsigned)at_least(x, y) - (Unsigned)at_most(x, y);       \
  }
SUM_OF_DIFFERENCE(s, short, unsigned short)
SUM_OF_DIFFERENCE(us, unsigned short, unsigned short)
SUM_OF_DIFFERENCE(i, int, uint32)
SUM_OF_DIFFERENCE(ui, uint32, uint32)
SUM_OF_DIFFERENCE(ll, int64, uint64)
SUM_OF_DIFFERENCE(ull, uint64, uint64)
#undef SUM_OF_DIFFERENCE

#define DOT_PRODUCTS(signs, left, right)                                                         \
  EXPORT uint32 NVVM(idp4a_##signs)(uint32 x, uint32 y, uint32 sum) {                            \
    for (int k = 0; k < 4; k++) sum += field<left char>(x, 8 * k) * field<right char>(y, 8 * k); \
    return sum;                                                                                  \
  }                                                                                              \
  EXPORT uint32 NVVM(idp2a_##signs)(uint32 x, uint32 y, bool high, uint32 sum) {                 \
    for (int k = 0; k < 2; k++)                                                                  \
      sum += field<left short>(x, 16 * k) * field<right char>(y, 16 * high + 8 * k);             \
    return sum;                                                                                  \
  }
DOT_PRODUCTS(s_s, signed, signed)
DOT_PRODUCTS(s_u, signed, unsigned)
DOT_PRODUCTS(u_s, unsigned, signed)
DOT_PRODUCTS(u_u, unsigned, unsigned)
#undef DOT_PRODUCTS

// The position of the set bit that is `offset` set bits up or down from `base`, counting base itself.
EXPORT uint32 NVVM(fns)(uint32 mask, uint32 base, int offset) {
  if (offset == 0) return pick(mask >> (base & 31) & 1, base, ~0u);
  int direction = pick(offset > 0, 1, -1);
  for (uint32 position = base; position < 32; position += direction) {
    offset -= direction * int(mask >> position & 1);
    if (offset == 0) return position;
  }
  return ~0u;
}

// bfind: the position of the highest bit that is not a sign bit, or the shift that would bring it to the top.
template <class Unsigned>
INLINE uint32 find_leading(Unsigned x, bool as_shift) {
  int zeros = __builtin_clzg(x, 0);
  return pick(x == 0, ~0u, uint32(pick(as_shift, zeros, 8 * int(sizeof x) - 1 - zeros)));
}
EXPORT uint32 NVVM(flo_u_i32)(uint32 x, bool as_shift) { return find_leading(x, as_shift); }
EXPORT uint32 NVVM(flo_u_i64)(uint64 x, bool as_shift) { return find_leading(x, as_shift); }
EXPORT uint32 NVVM(flo_s_i32)(int x, bool as_shift) { return find_leading(uint32(x ^ x >> 31), as_shift); }
EXPORT uint32 NVVM(flo_s_i64)(int64 x, bool as_shift) { return find_leading(uint64(x ^ x >> 63), as_shift); }

EXPORT uint32 NVVM(fshl_clamp_i32)(uint32 high, uint32 low, uint32 shift) {
  return pick(shift < 32, __builtin_elementwise_fshl(high, low, shift), low);
}
EXPORT uint32 NVVM(fshr_clamp_i32)(uint32 high, uint32 low, uint32 shift) {
  return pick(shift < 32, __builtin_elementwise_fshr(high, low, shift), high);
}

EXPORT uint32 NVVM(bmsk_clamp)(uint32 start, uint32 width) {
  return pick(start < 32, low_bits(width) << (start & 31), 0u);
}
EXPORT uint32 NVVM(bmsk_wrap)(uint32 start, uint32 width) { return NVVM(bmsk_clamp)(start & 31, width & 31); }
EXPORT uint32 NVVM(zext_clamp)(uint32 x, uint32 width) { return x & low_bits(width); }
EXPORT uint32 NVVM(zext_wrap)(uint32 x, uint32 width) { return x & low_bits(width & 31); }
EXPORT uint32 NVVM(sext_clamp)(uint32 x, uint32 width) {
  uint32 sign = low_bits(width) ^ low_bits(width) >> 1;
  return ((x & low_bits(width)) ^ sign) - sign;
}
EXPORT uint32 NVVM(sext_wrap)(uint32 x, uint32 width) { return NVVM(sext_clamp)(x, width & 31); }
