// What generated expressions call, and the comparison of each with the host.
#include <cstdio>
#include <initializer_list>
#include <limits>
#include <type_traits>
#include <vector>

#define BOTH __host__ __device__ inline
#define EXPRESSION(name) BOTH Kind name(const u64* in, u64* out)

// A thread has four inputs of each kind.
enum Kind { INTEGER, FLOAT, DOUBLE };
constexpr int THREADS = 128, EACH = 4, INPUTS = 3 * EACH;

template <class T>
constexpr Kind kind_of = std::is_integral_v<T> ? INTEGER
                         : sizeof(T) == 4      ? FLOAT
                                               : DOUBLE;

template <class T>
using Wide = std::conditional_t<sizeof(T) == 8, std::conditional_t<T(-1) < 0, __int128, unsigned __int128>,
                                std::conditional_t<T(-1) < 0, i64, u64>>;

template <class T>
constexpr T lowest = std::numeric_limits<T>::min();
template <class T>
constexpr T highest = std::numeric_limits<T>::max();

template <class T>
BOTH T load(const u64* in, int place) {
  T value;
  __builtin_memcpy(&value, in + (kind_of<T> * EACH + place) * THREADS, sizeof value);
  return value;
}

template <class T>
BOTH Kind store(u64* out, T value) {
  __builtin_memcpy(out, &value, sizeof value);
  return kind_of<T>;
}

template <class U>
BOTH U reversed_bytes(U x) {
  return __builtin_bswap64(x) >> (64 - 8 * sizeof x);
}

template <class U>
BOTH U reversed_bits(U x) {
  return __builtin_bitreverse64(x) >> (64 - 8 * sizeof x);
}

template <class U>
BOTH int leading_zeros(U x) {
  return (x ? __builtin_clzll(x) : 64) - (64 - 8 * sizeof x);
}

BOTH u32 bits_of(f32 x) { return __builtin_bit_cast(u32, x); }
BOTH u64 bits_of(f64 x) { return __builtin_bit_cast(u64, x); }

// The host has no fused product unless asked for, and CUDA's conversions saturate.
#ifdef __CUDA_ARCH__
#define PRODUCT multiply
template <class T, class F>
__device__ T saturated(F x) {
  if constexpr (sizeof x == 4) return T(-1) < 0 ? T(__float2int_rz(x)) : T(__float2uint_rz(x));
  return T(-1) < 0 ? T(__double2int_rz(x)) : T(__double2uint_rz(x));
}
#else
#define PRODUCT(x, y) ((x) * (y))
template <class T, class F>
BOTH T saturated(F x) {
  return x <= F(lowest<T>) ? lowest<T> : x >= F(highest<T>) ? highest<T> : T(x);
}
#endif

u64 scramble(u64 x) {
  x = (x + 1) * 0x9e3779b97f4a7c15ull;
  x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9ull;
  return x ^ x >> 32;
}

// Half are at or beside a power of two, as are the limits of every type.
u64 some_integer(u64 random) {
  constexpr int powers[] = {0, 1, 5, 7, 8, 15, 16, 31, 32, 63};
  if (random & 1) return scramble(random);
  const u64 edge = (1ull << powers[(random >> 8) % 10]) - (random >> 1 & 1);
  return random & 4 ? edge : -edge;
}

// None is so small or large that a few ops could make a denormal, which some devices flush.
f64 some_real(u64 random) {
  constexpr f64 special[] = {0, 0, 0.5, 1, 1.5, 2.5, 255, INFINITY, NAN};
  const f64 size = random & 1 ? special[(random >> 8) % 9]
                              : std::ldexp(random >> 11 | 1ull << 52, (random >> 2) % 16 - 58);
  return random & 2 ? size : -size;
}

u64 some_input(int index) {
  const u64 random = scramble(index);
  const int kind = index / THREADS / EACH;
  return kind == INTEGER ? some_integer(random)
         : kind == FLOAT ? bits_of(f32(some_real(random)))
                         : bits_of(some_real(random));
}

template <class T, class Bits>
bool same_real(Bits a, Bits b) {
  const T x = __builtin_bit_cast(T, a), y = __builtin_bit_cast(T, b);
  return x == y || (x != x && y != y);
}

bool same(Kind kind, u64 a, u64 b) {
  return kind == INTEGER ? a == b : kind == FLOAT ? same_real<f32, u32>(a, b) : same_real<f64>(a, b);
}

using Expression = Kind(const u64*, u64*);

template <Expression... each>
__global__ void evaluate(const u64* in, u64* out) {
  in += threadIdx.x, out += threadIdx.x;
  ((each(in, out), in += INPUTS * THREADS, out += THREADS), ...);
}

bool failed = false;

template <Expression... each>
void check(std::initializer_list<int> seeds) {
  std::vector<u64> in(seeds.size() * INPUTS * THREADS), found(seeds.size() * THREADS);
  for (size_t i = 0; i < in.size(); i++) in[i] = some_input(i % (INPUTS * THREADS));
  u64 *device_in, *device_out;
  cudaMalloc(&device_in, 8 * in.size()), cudaMalloc(&device_out, 8 * found.size());
  cudaMemcpy(device_in, in.data(), 8 * in.size(), cudaMemcpyHostToDevice);
  cudaMemset(device_out, 0, 8 * found.size());
  evaluate<each...><<<1, THREADS>>>(device_in, device_out);
  cudaMemcpy(found.data(), device_out, 8 * found.size(), cudaMemcpyDeviceToHost);
  cudaFree(device_in), cudaFree(device_out);
  if (cudaError_t error = cudaGetLastError()) {
    std::printf("seeds from %d: %s\n", *seeds.begin(), cudaGetErrorName(error));
    failed = true;
    return;
  }
  size_t place = 0;
  for (Expression* on_host : {each...}) {
    for (int t = 0; t < THREADS; t++) {
      u64 wanted = 0, got = found[place * THREADS + t];
      const Kind kind = on_host(&in[t], &wanted);
      if (same(kind, got, wanted)) continue;
      std::printf("seed %d: %llx, not %llx, of", seeds.begin()[place], got, wanted);
      for (int i = 0; i < INPUTS; i++) std::printf(" %llx", in[i * THREADS + t]);
      std::puts("");
      failed = true;
      break;
    }
    place++;
  }
}
