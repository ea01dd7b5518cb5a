// SIMD within a word (__vadd4 and its kin), and the DPX functions (__vimax3_s32 and its kin).
#pragma once

namespace __heddle {

template <bool is_signed>
struct HalfWord {
  using Type = short;
};
template <>
struct HalfWord<false> {
  using Type = unsigned short;
};

#define __HEDDLE_LANES static __HEDDLE_DEVICE unsigned

// Arithmetic on all lanes of a word at once. Each lane's top bit is handled apart, so that no carry crosses.
// A comparison gives flags: the top bits of the lanes for which it holds.
template <int width, bool is_signed>
struct PackedLanes {
  static constexpr unsigned ones = (1u << width) - 1, low = ~0u / ones, top = low << (width - 1);
  static constexpr unsigned bias = is_signed ? top : 0;

  __HEDDLE_LANES bits(unsigned flags) { return flags >> (width - 1); }
  __HEDDLE_LANES mask(unsigned flags) { return bits(flags) * ones; }
  __HEDDLE_LANES pick(unsigned flags, unsigned x, unsigned y) { return y ^ ((x ^ y) & mask(flags)); }

  __HEDDLE_LANES add(unsigned x, unsigned y) { return ((x & ~top) + (y & ~top)) ^ ((x ^ y) & top); }
  __HEDDLE_LANES subtract(unsigned x, unsigned y) { return ((x | top) - (y & ~top)) ^ (~(x ^ y) & top); }
  __HEDDLE_LANES half_sum(unsigned x, unsigned y) {
    return (((x ^ bias) & (y ^ bias)) + ((x ^ y) >> 1 & ~top)) ^ bias;
  }
  // A half is rounded away from zero.
  __HEDDLE_LANES average(unsigned x, unsigned y) {
    return half_sum(x, y) + ((x ^ y) & low & ~bits(half_sum(x, y) & bias));
  }

  __HEDDLE_LANES ne(unsigned x, unsigned y) { return ((((x ^ y) & ~top) + ~top) | (x ^ y)) & top; }
  __HEDDLE_LANES eq(unsigned x, unsigned y) { return ne(x, y) ^ top; }
  __HEDDLE_LANES gt(unsigned x, unsigned y) { return (half_sum(x, ~y) ^ bias) & top; }
  __HEDDLE_LANES le(unsigned x, unsigned y) { return gt(x, y) ^ top; }
  __HEDDLE_LANES lt(unsigned x, unsigned y) { return gt(y, x); }
  __HEDDLE_LANES ge(unsigned x, unsigned y) { return le(y, x); }

  __HEDDLE_LANES limit(unsigned overflow, unsigned sign, unsigned value) {
    return pick(overflow & top, ~top + bits(sign & top), value);
  }
  __HEDDLE_LANES saturating_add(unsigned x, unsigned y) {
    const unsigned sum = add(x, y);
    return is_signed ? limit(~(x ^ y) & (x ^ sum), x, sum) : sum | mask(half_sum(x, y) & top);
  }
  __HEDDLE_LANES saturating_subtract(unsigned x, unsigned y) {
    const unsigned difference = subtract(x, y);
    return is_signed ? limit((x ^ y) & (x ^ difference), x, difference) : difference & mask(gt(x, y));
  }

  // For two lanes these are single instructions, from sm_90 on.
  using Pair = typename HalfWord<is_signed>::Type __attribute__((vector_size(4)));
  static __HEDDLE_DEVICE Pair pair(unsigned x) { return __builtin_bit_cast(Pair, x); }
  __HEDDLE_LANES maximum(unsigned x, unsigned y) {
    if (width == 8) return pick(gt(x, y), x, y);
    return __builtin_bit_cast(unsigned, __builtin_elementwise_max(pair(x), pair(y)));
  }
  __HEDDLE_LANES minimum(unsigned x, unsigned y) {
    if (width == 8) return pick(gt(x, y), y, x);
    return __builtin_bit_cast(unsigned, __builtin_elementwise_min(pair(x), pair(y)));
  }

  __HEDDLE_LANES distance(unsigned x, unsigned y) { return (maximum(x, y) ^ bias) - (minimum(x, y) ^ bias); }
  __HEDDLE_LANES saturating_size(unsigned x) { return distance(x, 0) - bits(distance(x, 0) & top); }
  __HEDDLE_LANES total_distance(unsigned x, unsigned y) {
    unsigned word = distance(x, y);
    if (width == 8) word = (word & 0x00ff00ff) + (word >> 8 & 0x00ff00ff);
    return (word & 0xffff) + (word >> 16);
  }
};
#undef __HEDDLE_LANES

}  // namespace __heddle

// All are templates, so unused ones cost little.
#define __HEDDLE_PACKED __HEDDLE_OVERRIDABLE __HEDDLE_DEVICE unsigned
#define __HEDDLE_UNARY(name, count, ...)               \
  __HEDDLE_PACKED name##count(unsigned x) {            \
    using L = __heddle::PackedLanes<32 / count, true>; \
    return __VA_ARGS__;                                \
  }
#define __HEDDLE_BINARY(name, count, is_signed, ...)        \
  __HEDDLE_PACKED name##count(unsigned x, unsigned y) {     \
    using L = __heddle::PackedLanes<32 / count, is_signed>; \
    return __VA_ARGS__;                                     \
  }

#define __HEDDLE_COMPARISON(relation, sign, count, is_signed)                           \
  __HEDDLE_BINARY(__vcmp##relation##sign, count, is_signed, L::mask(L::relation(x, y))) \
  __HEDDLE_BINARY(__vset##relation##sign, count, is_signed, L::bits(L::relation(x, y)))

#define __HEDDLE_BY_SIGN(sign, count, is_signed)                                   \
  __HEDDLE_BINARY(__vadd##sign##s, count, is_signed, L::saturating_add(x, y))      \
  __HEDDLE_BINARY(__vsub##sign##s, count, is_signed, L::saturating_subtract(x, y)) \
  __HEDDLE_BINARY(__vabsdiff##sign, count, is_signed, L::distance(x, y))           \
  __HEDDLE_BINARY(__vsad##sign, count, is_signed, L::total_distance(x, y))         \
  __HEDDLE_BINARY(__vavg##sign, count, is_signed, L::average(x, y))                \
  __HEDDLE_BINARY(__vmax##sign, count, is_signed, L::maximum(x, y))                \
  __HEDDLE_BINARY(__vmin##sign, count, is_signed, L::minimum(x, y))                \
  __HEDDLE_COMPARISON(ge, sign, count, is_signed)                                  \
  __HEDDLE_COMPARISON(gt, sign, count, is_signed)                                  \
  __HEDDLE_COMPARISON(le, sign, count, is_signed)                                  \
  __HEDDLE_COMPARISON(lt, sign, count, is_signed)

#define __HEDDLE_BY_COUNT(count)                                \
  __HEDDLE_UNARY(__vabs, count, L::distance(x, 0))              \
  __HEDDLE_UNARY(__vabsss, count, L::saturating_size(x))        \
  __HEDDLE_UNARY(__vneg, count, L::subtract(0, x))              \
  __HEDDLE_UNARY(__vnegss, count, L::saturating_subtract(0, x)) \
  __HEDDLE_BINARY(__vadd, count, false, L::add(x, y))           \
  __HEDDLE_BINARY(__vsub, count, false, L::subtract(x, y))      \
  __HEDDLE_BINARY(__vhaddu, count, false, L::half_sum(x, y))    \
  __HEDDLE_COMPARISON(eq, , count, false)                       \
  __HEDDLE_COMPARISON(ne, , count, false)                       \
  __HEDDLE_BY_SIGN(s, count, true)                              \
  __HEDDLE_BY_SIGN(u, count, false)
__HEDDLE_BY_COUNT(2)
__HEDDLE_BY_COUNT(4)
#undef __HEDDLE_BY_COUNT
#undef __HEDDLE_BY_SIGN
#undef __HEDDLE_COMPARISON
#undef __HEDDLE_BINARY
#undef __HEDDLE_UNARY

// A DPX function is built from the minimum or maximum of two words, their wrapping sum, and a clamp at zero.
#define __HEDDLE_DPX __HEDDLE_OVERRIDABLE __HEDDLE_DEVICE
#define __HEDDLE_WORD_SUM(x, y) (unsigned(x) + unsigned(y))

#define __HEDDLE_DPX_PLAIN(name, type, Word, pick, add)                                          \
  __HEDDLE_DPX Word __vi##name##3_##type(Word x, Word y, Word z) { return pick(pick(x, y), z); } \
  __HEDDLE_DPX Word __viadd##name##_##type(Word x, Word y, Word z) { return pick(Word(add(x, y)), z); }

#define __HEDDLE_DPX_RELU(name, type, Word, pick, maximum)                                        \
  __HEDDLE_DPX Word __vi##name##_##type##_relu(Word x, Word y) { return maximum(pick(x, y), 0); } \
  __HEDDLE_DPX Word __vi##name##3_##type##_relu(Word x, Word y, Word z) {                         \
    return maximum(__vi##name##3_##type(x, y, z), 0);                                             \
  }                                                                                               \
  __HEDDLE_DPX Word __viadd##name##_##type##_relu(Word x, Word y, Word z) {                       \
    return maximum(__viadd##name##_##type(x, y, z), 0);                                           \
  }

#define __HEDDLE_DPX_WORD(name, type, Word)                                             \
  __HEDDLE_DPX_PLAIN(name, type, Word, __builtin_elementwise_##name, __HEDDLE_WORD_SUM) \
  __HEDDLE_DPX Word __vib##name##_##type(Word x, Word y, bool* first_won) {             \
    Word result = __builtin_elementwise_##name(x, y);                                   \
    *first_won = result == x;                                                           \
    return result;                                                                      \
  }

#define __HEDDLE_DPX_HALVES(name, sign)                                                    \
  __HEDDLE_DPX_PLAIN(name, sign##16x2, unsigned, __v##name##sign##2, __vadd2)              \
  __HEDDLE_PACKED __vib##name##_##sign##16x2(unsigned x, unsigned y, bool* first_won_high, \
                                             bool* first_won_low) {                        \
    unsigned result = __v##name##sign##2(x, y);                                            \
    *first_won_high = (result ^ x) >> 16 == 0;                                             \
    *first_won_low = (result ^ x) << 16 == 0;                                              \
    return result;                                                                         \
  }

#define __HEDDLE_DPX_FAMILY(name)                                                            \
  __HEDDLE_DPX_WORD(name, s32, int)                                                          \
  __HEDDLE_DPX_WORD(name, u32, unsigned)                                                     \
  __HEDDLE_DPX_HALVES(name, s)                                                               \
  __HEDDLE_DPX_HALVES(name, u)                                                               \
  __HEDDLE_DPX_RELU(name, s32, int, __builtin_elementwise_##name, __builtin_elementwise_max) \
  __HEDDLE_DPX_RELU(name, s16x2, unsigned, __v##name##s2, __vmaxs2)
__HEDDLE_DPX_FAMILY(min)
__HEDDLE_DPX_FAMILY(max)
#undef __HEDDLE_DPX_FAMILY
#undef __HEDDLE_DPX_HALVES
#undef __HEDDLE_DPX_WORD
#undef __HEDDLE_DPX_RELU
#undef __HEDDLE_DPX_PLAIN
#undef __HEDDLE_WORD_SUM
#undef __HEDDLE_DPX
#undef __HEDDLE_PACKED
