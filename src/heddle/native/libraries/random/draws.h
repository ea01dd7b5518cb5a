// What each thread of the host API does, and so how its results are ordered. A host generator takes the
// threads in turn.
#pragma once

#include <stdint.h>

#include "curand_kernel.h"

namespace heddle::random {

constexpr unsigned xorwow_sequences = 4096, philox_sequences = 65536, block_threads = 128;

enum class Shape : uint8_t { bits, uniform, normal, log_normal };

struct Drawing {
  void* out;
  uint64_t count;
  Shape shape;
  bool is_wide;  // Its elements have 64 bits.
  double mean, deviation;
  uint64_t seed = 0, position = 0;
  void* table = nullptr;  // XORWOW's states, Philox's counters, or Sobol's direction vectors
  bool restarts = false;  // The states are not yet at `position`.
  unsigned dimensions = 1;
};

// XORWOW's position counts draws, and a draw of normal numbers is a pair.
__HEDDLE_RANDOM unsigned elements_in_draw(const Drawing& drawing) {
  return drawing.shape < Shape::normal ? 1 : 2;
}

template <class T>
__HEDDLE_RANDOM void put(const Drawing& drawing, uint64_t index, T value) {
  if (index < drawing.count) static_cast<T*>(drawing.out)[index] = value;
}

template <class Real>
__HEDDLE_RANDOM void put_normal(const Drawing& drawing, uint64_t index, Real normal) {
  const Real mean = drawing.mean, deviation = drawing.deviation;
  put(drawing, index,
      drawing.shape == Shape::normal ? mean + deviation * normal
                                     : __heddle::log_normal(normal, mean, deviation));
}

template <class Pair>
__HEDDLE_RANDOM void put_pair(const Drawing& drawing, uint64_t index, Pair pair) {
  put_normal(drawing, index, pair.x), put_normal(drawing, index + 1, pair.y);
}

// Draw n comes from sequence n % 4096. A thread has every 4096th draw from its own number on.
__HEDDLE_RANDOM void draw_xorwow(const Drawing& drawing, uint64_t thread) {
  const uint64_t first = drawing.position + thread, each = elements_in_draw(drawing);
  curandState* const kept = static_cast<curandState*>(drawing.table) + first % xorwow_sequences;
  curandState state;
  if (drawing.restarts) {
    curand_init(drawing.seed, first % xorwow_sequences, first / xorwow_sequences, &state);
  } else {
    state = *kept;
  }
  for (uint64_t index = thread * each; index < drawing.count; index += xorwow_sequences * each) {
    if (drawing.shape == Shape::bits) {
      put(drawing, index, curand(&state));
    } else if (drawing.shape == Shape::uniform) {
      drawing.is_wide ? put(drawing, index, curand_uniform_double(&state))
                      : put(drawing, index, curand_uniform(&state));
    } else {
      drawing.is_wide ? put_pair(drawing, index, curand_normal2_double(&state))
                      : put_pair(drawing, index, curand_normal2(&state));
    }
  }
  *kept = state;
}

__HEDDLE_RANDOM void put_four(const Drawing& drawing, uint64_t index, uint4 bits) {
  if (drawing.shape >= Shape::normal) {
    put_pair(drawing, index, __heddle::normal_pair(bits.x, bits.y));
    put_pair(drawing, index + 2, __heddle::normal_pair(bits.z, bits.w));
    return;
  }
  for (unsigned i = 0; i < 4; i++) {
    const unsigned word = __heddle::word_of(bits, i);
    drawing.shape == Shape::bits ? put(drawing, index + i, word)
                                 : put(drawing, index + i, __heddle::uniform(word));
  }
}

__HEDDLE_RANDOM void put_two(const Drawing& drawing, uint64_t index, uint4 bits) {
  if (drawing.shape >= Shape::normal) return put_pair(drawing, index, __heddle::normal_pair(bits));
  put(drawing, index, __heddle::uniform_double(bits.x, bits.y));
  put(drawing, index + 1, __heddle::uniform_double(bits.z, bits.w));
}

// Sequences take turns to give four elements. A turn that is cut short is taken again by the next call.
__HEDDLE_RANDOM void draw_philox(const Drawing& drawing, uint64_t thread) {
  const uint64_t turn = drawing.position / 4 + thread;
  const unsigned sequence = turn % philox_sequences;
  uint64_t& kept = static_cast<uint64_t*>(drawing.table)[sequence];
  uint64_t counter = drawing.restarts ? turn / philox_sequences : kept;
  const int64_t count = drawing.count;
  for (int64_t index = 4 * thread - drawing.position % 4; index < count; index += 4 * philox_sequences) {
    for (unsigned part = 0; part < 1u + drawing.is_wide; part++) {
      const uint4 block = make_uint4(counter + part, (counter + part) >> 32, sequence, 0);
      const uint4 bits = curand_Philox4x32_10(block, make_uint2(drawing.seed, drawing.seed >> 32));
      drawing.is_wide ? put_two(drawing, index + 2 * part, bits) : put_four(drawing, index, bits);
    }
    if (index + 4 <= count) counter += 1 + drawing.is_wide;
  }
  kept = counter;
}

// All the points of one dimension come before those of the next. A thread has one.
template <class Word>
__HEDDLE_RANDOM void draw_sobol(const Drawing& drawing, uint64_t index) {
  if (index >= drawing.count) return;
  const uint64_t points = drawing.count / drawing.dimensions;
  const Word* directions = static_cast<const Word*>(drawing.table) + index / points * 8 * sizeof(Word);
  const Word point = __heddle::sobol_point<Word>(directions, drawing.position + index % points);
  if (drawing.shape == Shape::bits) {
    put(drawing, index, point);
  } else if (drawing.shape == Shape::uniform) {
    drawing.is_wide ? put(drawing, index, __heddle::uniform_double(point))
                    : put(drawing, index, __heddle::uniform(point));
  } else {
    drawing.is_wide ? put_normal(drawing, index, __heddle::normal_of_point(point))
                    : put_normal(drawing, index, __heddle::narrow_normal_of_point(point));
  }
}

// clang-format off
#define HEDDLE_RANDOM_KERNELS(X)                  \
  X(xorwow, draw_xorwow) X(philox, draw_philox)   \
  X(sobol32, draw_sobol<unsigned>) X(sobol64, draw_sobol<unsigned long long>)
// clang-format on

}  // namespace heddle::random
