// Calls that cannot be inlined, with what makes them hard: aggregates, barriers, warp operations, and `...`.
#include <cstdarg>

#include "language.h"

struct Large {
  double values[7];
  char tag;
};
struct Empty {};

BOTH Large scaled(Large large, Empty, bool negate, signed char by) {
  for (double& value : large.values) value *= negate ? -by : by;
  return large;
}
BOTH Large reversed(Large large, Empty, bool, signed char by) {
  for (int i = 0; i < 3; i++) large.values[i] = large.values[6 - i] + by;
  large.tag++;
  return large;
}

CASE(aggregates_through_pointers) {
  Large (*steps[])(Large, Empty, bool, signed char) = {scaled, reversed};
  Large first = {{1, 2, 3, 4, 5, 6, double(t)}, 'a'}, second = steps[t & 1](first, {}, t & 2, -3);
  second = steps[t / 4 & 1](second, {}, false, 2);
  return first.values[t % 7] + second.values[t % 7] + second.tag;
}

__device__ int tree_sum(int* values, int count) {
  if (count == 1) return values[0];
  int half = (count + 1) / 2;
  if (threadIdx.x + half < count) values[threadIdx.x] += values[threadIdx.x + half];
  __syncthreads();
  return tree_sum(values, half) + 1;
}

DEVICE_CASE(barriers_in_recursion, THREADS*(THREADS - 1) / 2 + 7) {
  __shared__ int values[THREADS];
  values[t] = t;
  __syncthreads();
  return tree_sum(values, THREADS + t / THREADS);
}

struct Source {
  __device__ virtual int read(int t) const { return threadIdx.x + t; }
};
struct Neighbour : Source {
  __device__ int read(int t) const override { return __shfl_xor_sync(0xFFFF, t, 1); }
};
__device__ Source plain_source;
__device__ Neighbour neighbour_source;

DEVICE_CASE(warp_operations_in_virtual_calls, t % 32 < 16 ? t ^ 1 : 2 * t) {
  const Source* source = t % 32 < 16 ? &neighbour_source : &plain_source;
  return source->read(t);
}

struct Frame {
  Frame* outer;
  int depth;
};

BOTH int walk(Frame* outer, int depth) {
  Frame frame = {outer, depth};
  if (depth) return walk(&frame, depth - 1) ^ frame.depth;
  int sum = 0;
  for (Frame* each = &frame; each; each = each->outer) sum += ++each->depth;
  return sum;
}

CASE(frames_that_point_to_their_callers) { return walk(nullptr, t % 7); }

CASE(jumps_into_loops) {
  int n = t, steps = 0;
  if (t & 1) goto odd;
  while (n > 1) {
    n /= 2, steps++;
    if (n % 5 == 0) goto done;
  odd:
    for (int i = 0; i < 3; i++) {
      if ((n + i) % 7 == 0) goto next;
      steps += i;
    }
    n--;
  next:;
  }
done:
  return steps * 100 + n;
}

BOTH double add_up(const char* kinds, va_list arguments) {
  double sum = 0;
  for (; *kinds; kinds++) {
    if (*kinds == 'i') sum = 2 * sum + va_arg(arguments, int);
    if (*kinds == 'd') sum = 2 * sum + va_arg(arguments, double);
    if (*kinds == 'p') sum = 2 * sum + *va_arg(arguments, int*);
    if (*kinds == 's') sum = 2 * sum + va_arg(arguments, int3).z;
  }
  return sum;
}

BOTH double add_twice(const char* kinds, ...) {
  va_list arguments, again;
  va_start(arguments, kinds);
  va_copy(again, arguments);
  double sum = add_up(kinds, arguments) + add_up(kinds, again);
  va_end(again);
  va_end(arguments);
  return sum;
}

CASE(variadic_functions) {
  return add_twice("") +
         (t & 1 ? add_twice("idi", 'a', 0.5f, t) : add_twice("ispd", t, int3{1, 2, t}, &t, 1.0));
}

typedef float Floats3 __attribute__((ext_vector_type(3)));
typedef short Shorts8 __attribute__((vector_size(16)));

__noinline__ BOTH Floats3 turned(Floats3 v) { return v.yzx * 2; }

CASE(compiler_vectors) {
  Floats3 v = {1, float(t), 3};
  Shorts8 s = {1, 2, 3, 4, 5, 6, 7, short(t)};
  s = (s << 2) + (s > 3);
  s[t % 8] = 9;
  return turned(v)[t % 3] + s[(t + 7) % 8] + __builtin_reduce_add(s) + __builtin_reduce_max(s);
}

CASE(builtin_complex_numbers) {
  _Complex float a = {float(t), 1}, b = {2, -1};
  _Complex double unit = {0, 1}, c = a * b / unit;
  return __real__ c + 3 * __imag__ c;
}
