// SIMD within a word (__vadd4 and its kin), and the DPX functions (__vimax3_s32 and its kin).
#pragma once

namespace __heddle {

// Applies an operation to the lanes of three words. Lanes are widened to int, and results cut back.
template <class Lane, class Operation>
__HEDDLE_DEVICE unsigned map_lanes(unsigned x, unsigned y, unsigned z, Operation operation) {
  constexpr int width = 8 * sizeof(Lane);
  unsigned result = 0;
#pragma unroll
  for (int shift = 0; shift < 32; shift += width) {
    unsigned lane = operation(Lane(x >> shift), Lane(y >> shift), Lane(z >> shift));
    result |= (lane & ((1u << width) - 1)) << shift;
  }
  return result;
}

template <class Lane>
__HEDDLE_DEVICE int saturate_lane(int value) {
  constexpr int count = 1 << 8 * sizeof(Lane);
  constexpr int lowest = Lane(-1) < 0 ? -count / 2 : 0;
  return __builtin_elementwise_min(__builtin_elementwise_max(value, lowest), lowest + count - 1);
}

template <class Lane>
__HEDDLE_DEVICE unsigned sum_lanes(unsigned word) {
  if (sizeof(Lane) == 1) word = (word & 0x00ff00ff) + (word >> 8 & 0x00ff00ff);
  return (word & 0xffff) + (word >> 16);
}

}  // namespace __heddle

// Each function is an expression in the lanes a, b and c. All are templates, so unused ones cost little.
#define __HEDDLE_LANES(Element, x, y, z, ...)                                                             \
  __heddle::map_lanes<Element>(x, y, z, [](int a, int b, int c) __attribute__((always_inline, nodebug)) { \
    using Lane = Element;                                                                                 \
    return __VA_ARGS__;                                                                                   \
  })
#define __HEDDLE_PACKED __HEDDLE_OVERRIDABLE __HEDDLE_DEVICE unsigned
#define __HEDDLE_UNARY(name, Element, ...) \
  __HEDDLE_PACKED name(unsigned x) { return __HEDDLE_LANES(Element, x, 0, 0, __VA_ARGS__); }
#define __HEDDLE_BINARY(name, Element, ...) \
  __HEDDLE_PACKED name(unsigned x, unsigned y) { return __HEDDLE_LANES(Element, x, y, 0, __VA_ARGS__); }

#define __HEDDLE_COMPARISON(name, Element, relation)         \
  __HEDDLE_BINARY(__vcmp##name, Element, -int(a relation b)) \
  __HEDDLE_BINARY(__vset##name, Element, int(a relation b))

// The average rounds a half away from zero.
#define __HEDDLE_BY_SIGN(sign, count, Element)                                           \
  __HEDDLE_BINARY(__vadd##sign##s##count, Element, __heddle::saturate_lane<Lane>(a + b)) \
  __HEDDLE_BINARY(__vsub##sign##s##count, Element, __heddle::saturate_lane<Lane>(a - b)) \
  __HEDDLE_BINARY(__vabsdiff##sign##count, Element, __builtin_abs(a - b))                \
  __HEDDLE_BINARY(__vavg##sign##count, Element, (a + b + (a + b >= 0)) >> 1)             \
  __HEDDLE_BINARY(__vmax##sign##count, Element, a > b ? a : b)                           \
  __HEDDLE_BINARY(__vmin##sign##count, Element, a < b ? a : b)                           \
  __HEDDLE_COMPARISON(ge##sign##count, Element, >=)                                      \
  __HEDDLE_COMPARISON(gt##sign##count, Element, >)                                       \
  __HEDDLE_COMPARISON(le##sign##count, Element, <=)                                      \
  __HEDDLE_COMPARISON(lt##sign##count, Element, <)                                       \
  __HEDDLE_PACKED __vsad##sign##count(unsigned x, unsigned y) {                          \
    return __heddle::sum_lanes<Element>(__vabsdiff##sign##count(x, y));                  \
  }

#define __HEDDLE_BY_COUNT(count, Signed, Unsigned)                                         \
  __HEDDLE_UNARY(__vabs##count, Signed, __builtin_abs(a))                                  \
  __HEDDLE_UNARY(__vabsss##count, Signed, __heddle::saturate_lane<Lane>(__builtin_abs(a))) \
  __HEDDLE_UNARY(__vneg##count, Signed, -a)                                                \
  __HEDDLE_UNARY(__vnegss##count, Signed, __heddle::saturate_lane<Lane>(-a))               \
  __HEDDLE_BINARY(__vadd##count, Unsigned, a + b)                                          \
  __HEDDLE_BINARY(__vsub##count, Unsigned, a - b)                                          \
  __HEDDLE_BINARY(__vhaddu##count, Unsigned, (a + b) >> 1)                                 \
  __HEDDLE_COMPARISON(eq##count, Unsigned, ==)                                             \
  __HEDDLE_COMPARISON(ne##count, Unsigned, !=)                                             \
  __HEDDLE_BY_SIGN(s, count, Signed)                                                       \
  __HEDDLE_BY_SIGN(u, count, Unsigned)
__HEDDLE_BY_COUNT(2, short, unsigned short)
__HEDDLE_BY_COUNT(4, signed char, unsigned char)
#undef __HEDDLE_BY_COUNT
#undef __HEDDLE_BY_SIGN
#undef __HEDDLE_COMPARISON
#undef __HEDDLE_BINARY
#undef __HEDDLE_UNARY
#undef __HEDDLE_LANES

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
