// C++'s types and expressions in device code.
#include <cstdint>

#include "language.h"

typedef unsigned __int128 Wide;

CASE(wide_integers) {
  Wide a = Wide(0x9E3779B97F4A7C15ull * (t + 1)) << (t % 64) | t, b = Wide(t + 3) << (t % 70);
  __int128 negative = -__int128(a >> 1);
  Wide mixed = a / b ^ a % b ^ a * a >> t ^ Wide(negative / (t + 2)) ^ Wide(negative % __int128(b)) ^
               Wide(negative >> 77);
  return unsigned(mixed ^ mixed >> 40 ^ mixed >> 96) + (a < b);
}

CASE(wide_integers_and_floats) {
  __int128 big = __int128(t - 40.5) << 90 | t;
  double real = double(big) + float(Wide(t) << 70);
  return double(__int128(real) >> 88) + double(Wide(t * 0x1p80f) >> 79);
}

CASE(checked_arithmetic) {
  long long product, sum;
  unsigned char small;
  int flags = __builtin_mul_overflow(0x7FFFFFFFFFFFFFll, t * 7ll, &product) +
              2 * __builtin_add_overflow(product, product, &sum) + 4 * __builtin_sub_overflow(t, 40, &small);
  return flags + (sum >> 40) * 8 + small;
}

CASE(long_double_is_double) {
  long double x = t + 0.25L;
  return double(x * x - 1.5L / (x + 1));
}

struct Fields {
  unsigned a : 3;
  int b : 11;
  bool c : 1;
  unsigned long long d : 41;
  int : 0;
  char e : 5;
};
struct __attribute__((packed)) Tight {
  char tag;
  double value;
  short counts[3];
  unsigned odd : 24;
};

__noinline__ BOTH Fields changed(Fields fields, Tight& tight) {
  fields.b -= 900, fields.d *= 0x123456789, fields.c ^= 1, tight.odd += fields.b;
  return fields;
}

CASE(bit_fields_and_packing) {
  Fields all[3] = {{unsigned(t), -t, t % 3 == 0, 99u + t, char(t)}, {1, t, true, 5, 2}, {}};
  Tight tight[2] = {{'a', t * 0.5, {1, 2, short(t)}, 7}, {'b', 2, {4, short(-t), 6}, 0xFFFFF0}};
  Fields f = changed(all[t % 3], tight[t & 1]);
  return double(f.a) + f.b + f.c + f.d + f.e + tight[t & 1].value * 2 + tight[t / 2 & 1].counts[t % 3] +
         tight[t & 1].odd;
}

CASE(unions) {
  union {
    double real;
    unsigned char bytes[8];
    short2 pairs[2];
    const int* pointer;
  } u;
  u.real = t * 1.37;
  u.bytes[t % 5] ^= t;
  int sum = u.pairs[t & 1].x + u.pairs[1].y;
  u.pointer = t % 3 ? &t : &sum;
  return sum + *u.pointer;
}

struct Mixed {
  char3 c;
  short3 s;
  float3 f;
  double3 d;
};

__noinline__ BOTH Mixed rotated(Mixed m, uchar3 by) {
  return {make_char3(m.c.y, m.c.z, m.c.x + by.z), make_short3(m.s.z, m.s.x, by.y), m.f,
          make_double3(m.d.z, m.f.y, by.x)};
}

CASE(vectors_of_three) {
  Mixed m[2] = {{{1, 2, (signed char)t}, {3, 4, 5}, {6, float(t), 8}, {9, 10, 11}}, {}};
  for (int i = 0; i < t % 4; i++) m[~i & 1] = rotated(m[i & 1], make_uchar3(t, i, 200));
  Mixed r = m[t % 4 & 1];
  return r.c.x + r.c.z * 3 + r.s.x * 5 + r.s.z * 7 + r.f.y + r.d.x + r.d.y * 11 + r.d.z;
}

CASE(switch_tables) {
  const char* name;
  float weight;
  switch (t % 11) {
    case 0:
      name = "zero", weight = 1.5f;
      break;
    case 1:
      name = "one", weight = -2;
      break;
    case 2:
    case 7:
      name = "pair", weight = 64;
      break;
    case 3:
      name = "three", weight = 9;
      break;
    case 5:
      name = "five", weight = 0.5f;
      break;
    default:
      name = "other", weight = 3;
  }
  int steps = 0, turns = (t + 4) / 4;
  switch (t % 4) {  // Duff's device
    case 0:
      do {
        steps += 1;
        case 3:
          steps += 2;
        case 2:
          steps *= 2;
        case 1:
          steps ^= 5;
      } while (--turns > 0);
  }
  return name[t % 3] * weight * 2 + steps;
}

template <class... Values>
BOTH double weighted(Values... values) {
  int place = 0;
  double sum = 0;
  ((sum += values * ++place), ...);
  return sum + sizeof...(values);
}

CASE(variadic_templates) {
  struct {
    int count;
    float weights[2];
  } record = {t, {0.5f, 2}};
  auto [count, weights] = record;
  return weighted(count, 'a', weights[t & 1] * 2, 7ull, true) + weighted();
}

CASE(static_tables) {
  static const short primes[] = {2, 3, 5, 7, 11};
  static constexpr double halves[2][2] = {{1, 2}, {4, 8}};
  static const char* const words[] = {"ab", "cde"};
  return primes[t % 5] * halves[t & 1][t / 2 & 1] + words[t & 1][1];
}

DEVICE_CASE(static_locals, t * 3 + 5) {
  static int kept[THREADS] = {};
  static int start = 5;
  static __shared__ int staged[THREADS];
  kept[t] += t;
  staged[t] = kept[t] * 3;
  return staged[t] + *(volatile int*)&start;
}

CASE(copies_and_fills) {
  unsigned char bytes[100];
  int words[30];
  memset(bytes, t, sizeof bytes);
  for (int i = 0; i < 30; i++) words[i] = i * 0x01020304 + t;
  memcpy(bytes + t % 7, (char*)words + t % 3, t);
  memset(bytes + t / 2, 0xEE, t % 9);
  for (int i = 0; i < t % 20; i++) words[i] = words[i + 1];  // LLVM makes this a memmove
  unsigned hash = words[t % 30];
  for (unsigned char byte : bytes) hash = hash * 31 + byte;
  return hash;
}

__noinline__ BOTH int triangle(int count) {
  int* values = (int*)alloca((count + 1) * sizeof(int));
  for (int i = 0; i <= count; i++) values[i] = i * i;
  return values[count / 2] + values[count] + (count % 8 ? triangle(count - 1) : 0) + values[count / 3];
}

CASE(stack_allocation) {
  int sum = triangle(t % 20);
  char* pieces[3];
  for (int i = 0; i < 3; i++) pieces[i] = (char*)alloca(t + 1), memset(pieces[i], i + t, t + 1);
  return sum + pieces[t % 3][t] + pieces[0][t / 2];
}

__forceinline__ BOTH int last_of_scratch(int size) {
  volatile char* scratch = (char*)alloca(size);
  scratch[size - 1] = size % 100;
  return scratch[size - 1];
}

CASE(stack_allocation_ends_with_its_call) {
  int sum = 0;
  for (int i = 0; i < 4000; i++) sum += last_of_scratch(1000 + (t + i) % 50);
  return sum;
}

struct Link {
  const Link* next;
  int value;
};
extern __device__ Link ring_b;
__device__ Link ring_a = {&ring_b, 1};
__device__ Link ring_b = {&ring_a, 2};
__device__ Link itself = {&itself, 5};
__constant__ int table[4] = {10, 20, 30, 40};
__device__ const int* into_table = table + 2;

DEVICE_CASE(variables_that_point_in_a_circle, 1 + t % 2 + 5 + 30) {
  const Link *link = &ring_a, *same = &itself;
  for (int i = 0; i < t; i++) link = link->next, same = same->next;
  return link->value + same->value + *into_table;
}

CASE(math_builtins) {
  float x = t * 0.375f - 9.0625f, sine, cosine, whole;
  double y = t * 1.25 + 0.5, s, c, integral;
  int exponent, quotient;
  __builtin_sincosf(x, &sine, &cosine);
  __builtin_sincos(y, &s, &c);
  double sum = sine + 2 * cosine + 3 * s + 4 * c + __builtin_modff(x, &whole) + __builtin_modf(y, &integral);
  sum += __builtin_frexpf(x, &exponent) + __builtin_remquo(y, 3, &quotient);
  sum += whole + integral + exponent + quotient % 8;
  sum += __builtin_llrint(y) + __builtin_lrintf(x) + __builtin_llroundf(x) + __builtin_lround(y);
  sum +=
      __builtin_ldexp(y, t % 3) + __builtin_scalbnf(x, 2) + __builtin_powi(y, t % 3) + __builtin_fmodf(x, 2);
  sum += __builtin_cbrt(y) + __builtin_erff(x) + __builtin_hypot(y, 2) + __builtin_log1p(y) +
         __builtin_expm1f(x / 9);
  sum += __builtin_atan2f(x, 2) + __builtin_asinh(y) + __builtin_tanhf(x) + __builtin_fdim(y, 3) +
         __builtin_ilogb(y);
  return sum + __builtin_nearbyint(y) + __builtin_tgamma(y / 20) + __builtin_copysign(1, x) + 100;
}
