// The core for high-level synthesis: integers only, and loops of fixed length. The pragmas are Vitis HLS's.
#include "matrix_core.h"

enum { ALIGNED_BITS = 25, TERMS = MATRIX_CORE_SIZE + 1, PRODUCT_BIAS = 127 - 2 * 15 };

typedef struct {
  uint32_t significand;
  int exponent, is_negative, is_infinite, is_nan;
} number;

static number decode(uint32_t bits, int exponent_bits, int fraction_bits) {
#pragma HLS INLINE
  const uint32_t top = (1u << exponent_bits) - 1, exponent = bits >> fraction_bits & top;
  const uint32_t fraction = bits & ((1u << fraction_bits) - 1);
  number n;
  n.significand = fraction | (uint32_t)(exponent != 0) << fraction_bits;
  n.exponent = exponent ? (int)exponent : 1;
  n.is_negative = (int)(bits >> (exponent_bits + fraction_bits));
  n.is_infinite = exponent == top && !fraction;
  n.is_nan = exponent == top && fraction;
  return n;
}

// Exact, with ALIGNED_BITS of fraction and a float's bias.
static number multiply(number a, number b) {
#pragma HLS INLINE
  number n;
  n.significand = a.significand * b.significand << (ALIGNED_BITS - 20);
  n.exponent = a.exponent + b.exponent + PRODUCT_BIAS;
  n.is_negative = a.is_negative != b.is_negative;
  n.is_infinite = a.is_infinite || b.is_infinite;
  n.is_nan = a.is_nan || b.is_nan || (n.is_infinite && !n.significand);
  return n;
}

// Cuts off. Only C itself can be subnormal, and nothing overflows.
static uint32_t encode(int64_t total, int largest) {
#pragma HLS INLINE
  const uint32_t magnitude = (uint32_t)(total < 0 ? -total : total), sign = (uint32_t)(total < 0) << 31;
  int top = 0;
  for (int bit = 0; bit < 32; bit++) {
#pragma HLS UNROLL
    if (magnitude >> bit) top = bit;
  }
  const int exponent = largest + top - ALIGNED_BITS;
  if (!magnitude || exponent <= 0) return sign | magnitude >> (ALIGNED_BITS - 23);
  return sign | (uint32_t)exponent << 23 | (magnitude << (31 - top) >> 8 & 0x7fffff);
}

static uint32_t sum(const number terms[TERMS]) {
#pragma HLS INLINE
  int largest = 0, is_nan = 0, has_plus = 0, has_minus = 0;
  int64_t total = 0;
  for (int k = 0; k < TERMS; k++) {
#pragma HLS UNROLL
    if (terms[k].significand && terms[k].exponent > largest) largest = terms[k].exponent;
    is_nan |= terms[k].is_nan;
    has_plus |= terms[k].is_infinite && !terms[k].is_negative;
    has_minus |= terms[k].is_infinite && terms[k].is_negative;
  }
  for (int k = 0; k < TERMS; k++) {
#pragma HLS UNROLL
    const unsigned gap = (unsigned)(largest - terms[k].exponent);
    const int64_t aligned = gap < 32 ? terms[k].significand >> gap : 0;
    total += terms[k].is_negative ? -aligned : aligned;
  }
  if (is_nan || (has_plus && has_minus)) return 0x7fffffff;
  return has_plus ? 0x7f800000 : has_minus ? 0xff800000 : encode(total, largest);
}

void matrix_core(const half_tile a, const half_tile b, const float_tile c, float_tile d) {
#pragma HLS ARRAY_RESHAPE variable = a complete dim = 2
#pragma HLS ARRAY_PARTITION variable = b complete dim = 0
#pragma HLS ARRAY_RESHAPE variable = c complete dim = 2
#pragma HLS ARRAY_RESHAPE variable = d complete dim = 2
  for (int row = 0; row < MATRIX_CORE_SIZE; row++) {
#pragma HLS PIPELINE II = 1
    for (int column = 0; column < MATRIX_CORE_SIZE; column++) {
#pragma HLS UNROLL
      number terms[TERMS];
      terms[0] = decode(c[row][column], 8, 23);
      terms[0].significand <<= ALIGNED_BITS - 23;
      for (int k = 0; k < MATRIX_CORE_SIZE; k++) {
#pragma HLS UNROLL
        terms[k + 1] = multiply(decode(a[row][k], 5, 10), decode(b[k][column], 5, 10));
      }
      d[row][column] = sum(terms);
    }
  }
}
