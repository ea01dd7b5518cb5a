// cuRAND's sources of bits, for the host and the device.
#pragma once

#include "../../vector_functions.h"

#define __HEDDLE_RANDOM static inline __attribute__((__unused__)) __host__ __device__

// Marsaglia, "Xorshift RNGs" (2003). The last four fields keep the second of a pair of normal draws.
typedef struct curandStateXORWOW {
  unsigned d, v[5];
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
} curandStateXORWOW_t, curandState_t, curandState;

// Salmon and others, "Parallel random numbers: as easy as 1, 2, 3" (2011).
typedef struct curandStatePhilox4_32_10 {
  uint4 ctr, output;
  uint2 key;
  unsigned STATE;  // how many words of `output` are spent
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
} curandStatePhilox4_32_10_t;

namespace __heddle {

template <class Word>
struct SobolState {
  Word i, x, c, direction_vectors[8 * sizeof(Word)];
};

}  // namespace __heddle

typedef struct curandStateSobol32 : __heddle::SobolState<unsigned> {
} curandStateSobol32_t;
typedef struct curandStateSobol64 : __heddle::SobolState<unsigned long long> {
} curandStateSobol64_t;

namespace __heddle {

__HEDDLE_RANDOM void xorshift(unsigned (&v)[5]) {
  const unsigned first = v[0] ^ v[0] >> 2;
  v[0] = v[1], v[1] = v[2], v[2] = v[3], v[3] = v[4];
  v[4] ^= v[4] << 4 ^ first ^ first << 1;
}

// Takes count * 2^power steps. The step is linear, so any number of them is a sum of the next 160 states.
__HEDDLE_RANDOM void jump(curandState* state, unsigned long long count, int power) {
  static constexpr unsigned polynomials[][5] = {
#include "jumps.inc"
  };
  for (; count; count >>= 1, power++) {
    if (!(count & 1)) continue;
    unsigned v[5], sum[5] = {};
    for (int i = 0; i < 5; i++) v[i] = state->v[i];
    for (int word = 0; word < 5; word++) {
      const unsigned terms = polynomials[power][word];
      for (int bit = 0; bit < 32; bit++, xorshift(v)) {
        for (int i = 0; i < 5; i++) sum[i] ^= v[i] & -(terms >> bit & 1);
      }
    }
    for (int i = 0; i < 5; i++) state->v[i] = sum[i];
  }
}

}  // namespace __heddle

__HEDDLE_RANDOM unsigned curand(curandState* state) {
  __heddle::xorshift(state->v);
  return state->v[4] + (state->d += 362437);
}

__HEDDLE_RANDOM void skipahead(unsigned long long count, curandState* state) {
  __heddle::jump(state, count, 0);
  state->d += 362437 * unsigned(count);
}

__HEDDLE_RANDOM void skipahead_sequence(unsigned long long count, curandState* state) {
  __heddle::jump(state, count, 67);
}

// The seed is spread over Marsaglia's starting words as NVIDIA's library does it, so that the sequences are
// the same.
__HEDDLE_RANDOM void curand_init(unsigned long long seed, unsigned long long sequence,
                                 unsigned long long offset, curandState* state) {
  const unsigned low = (unsigned(seed) ^ 0xaad26b49) * 1099087573u,
                 high = (unsigned(seed >> 32) ^ 0xf7dcefdd) * 2591861531u;
  curandState start = {6615241 + low + high,
                       {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low},
                       0,
                       0,
                       0,
                       0};
  skipahead_sequence(sequence, &start);
  skipahead(offset, &start);
  *state = start;
}

__HEDDLE_RANDOM uint4 curand_Philox4x32_10(uint4 words, uint2 key) {
  for (int round = 0; round < 10; round++, key.x += 0x9e3779b9, key.y += 0xbb67ae85) {
    const unsigned long long first = 0xd2511f53ull * words.x, second = 0xcd9e8d57ull * words.z;
    words = make_uint4(second >> 32 ^ words.y ^ key.x, second, first >> 32 ^ words.w ^ key.y, first);
  }
  return words;
}

namespace __heddle {

// Adds to the counter's two halves.
__HEDDLE_RANDOM void advance(curandStatePhilox4_32_10* state, unsigned long long low,
                             unsigned long long high) {
  const uint4 before = state->ctr;
  const unsigned long long below = (before.y * 0x100000000ull | before.x) + low;
  const unsigned long long above = (before.w * 0x100000000ull | before.z) + high + (below < low);
  state->ctr = make_uint4(below, below >> 32, above, above >> 32);
  state->output = curand_Philox4x32_10(state->ctr, state->key);
}

__HEDDLE_RANDOM unsigned word_of(uint4 words, unsigned index) {
  return index == 0 ? words.x : index == 1 ? words.y : index == 2 ? words.z : words.w;
}

template <class Word>
__HEDDLE_RANDOM Word sobol_point(const Word* directions, Word index) {
  Word point = 0;
  for (Word gray = index ^ index >> 1; gray; gray >>= 1, directions++) point ^= *directions & -(gray & 1);
  return point;
}

template <class Word>
__HEDDLE_RANDOM void start_sobol(const Word* directions, Word offset, SobolState<Word>* state) {
  for (unsigned bit = 0; bit < 8 * sizeof(Word); bit++) state->direction_vectors[bit] = directions[bit];
  state->i = offset, state->x = sobol_point(directions, offset), state->c = 0;
}

}  // namespace __heddle

__HEDDLE_RANDOM unsigned curand(curandStatePhilox4_32_10* state) {
  const unsigned word = __heddle::word_of(state->output, state->STATE);
  if (!(state->STATE = (state->STATE + 1) % 4)) __heddle::advance(state, 1, 0);
  return word;
}

__HEDDLE_RANDOM uint4 curand4(curandStatePhilox4_32_10* state) {
  const uint4 a = state->output;
  __heddle::advance(state, 1, 0);
  const uint4 b = state->output;
  return state->STATE == 0   ? a
         : state->STATE == 1 ? make_uint4(a.y, a.z, a.w, b.x)
         : state->STATE == 2 ? make_uint4(a.z, a.w, b.x, b.y)
                             : make_uint4(a.w, b.x, b.y, b.z);
}

__HEDDLE_RANDOM void skipahead(unsigned long long count, curandStatePhilox4_32_10* state) {
  const unsigned spent = state->STATE + count % 4;
  state->STATE = spent % 4;
  __heddle::advance(state, count / 4 + spent / 4, 0);
}

__HEDDLE_RANDOM void skipahead_sequence(unsigned long long count, curandStatePhilox4_32_10* state) {
  __heddle::advance(state, 0, count);
}

__HEDDLE_RANDOM void curand_init(unsigned long long seed, unsigned long long sequence,
                                 unsigned long long offset, curandStatePhilox4_32_10* state) {
  *state = curandStatePhilox4_32_10();
  state->key = make_uint2(seed, seed >> 32), state->STATE = offset % 4;
  __heddle::advance(state, offset / 4, sequence);
}

template <class Word>
__HEDDLE_RANDOM Word curand(__heddle::SobolState<Word>* state) {
  const Word point = state->x, top = Word(1) << (8 * sizeof(Word) - 1);
  state->x ^= state->direction_vectors[__builtin_ctzll(++state->i | top)];
  return point;
}

template <class Word>
__HEDDLE_RANDOM void skipahead(unsigned long long count, __heddle::SobolState<Word>* state) {
  state->x = __heddle::sobol_point<Word>(state->direction_vectors, state->i += count);
}

__HEDDLE_RANDOM void curand_init(const unsigned* directions, unsigned offset, curandStateSobol32* state) {
  __heddle::start_sobol(directions, offset, state);
}

__HEDDLE_RANDOM void curand_init(const unsigned long long* directions, unsigned long long offset,
                                 curandStateSobol64* state) {
  __heddle::start_sobol(directions, offset, state);
}
