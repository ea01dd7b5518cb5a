// Integers of every width, pointers of every space, and atomics that a device may lack.
#include <cuda_fp16.h>

#include <cstdint>

#include "../../backend/programs/expect.cuh"

using u64 = unsigned long long;
using u128 = unsigned __int128;

__host__ __device__ u64 wide(u64 a, u64 b) {
  const u128 x = u128(a) << 64 | b, y = u128(b >> a % 64) * (a | 1) + 1;
  const __int128 s = x, t = (b & 1 ? -1 : 1) * __int128(y >> 1 | 1);
  const u128 mixed = x / y + x % y + (x * y >> b % 128) + (y << a % 128) + (s >> b % 128) + s / t + s % t;
  return u64(mixed) ^ u64(mixed >> 64) ^ (x < y) ^ 2 * (s < t);
}

__host__ __device__ u64 narrow(u64 a, u64 b) {
  const int8_t x = a, y = b | 1;
  const uint16_t p = a >> 8, q = b >> 8;
  const int16_t sum = int16_t(p) + int16_t(q), turned = p << b % 16 | p >> (16 - b % 16) % 16;
  return uint8_t(x / y) + (u64(uint8_t(x % y)) << 8) + (u64(uint16_t(sum >> a % 16)) << 16) +
         (u64(uint16_t(turned)) << 32) + (u64(p > q ? p - q : 0) << 48) + (x < y) +
         int(a) % (int(b) >> 9 | 1) + __builtin_bswap64(a) + __builtin_popcountll(a) +
         __builtin_clzll(a >> b % 64 | 1) + __builtin_ctzll(a << b % 64 | 1ull << 63);
}

struct __attribute__((packed)) Packed {
  char tag;
  double real;
  int16_t small;
  u64 large;
};

__host__ __device__ u64 bytes(u64 a, u64 b) {
  char local[48];
  for (int i = 0; i < 48; i++) local[i] = a >> i;
  *reinterpret_cast<Packed*>(local + b % 13) = {char(a), double(b % 1000), int16_t(b), a};
  __builtin_memmove(local + a % 8, local + b % 8, 20 + a % 20);
  memset(local + 40, int(a), b % 8);
  const Packed read = *reinterpret_cast<Packed*>(local + a % 29);
  return read.large + read.small + read.tag;
}

__global__ void compute(const u64* in, u64* out) {
  const u64 a = in[threadIdx.x], b = in[threadIdx.x + 1];
  out += 3 * threadIdx.x;
  out[0] = wide(a, b), out[1] = narrow(a, b), out[2] = bytes(a, b);
}

// More than fits among the launch's own words.
struct Arguments {
  char flag;
  float table[40];
  float* far;
};

__device__ float in_module[64];
__device__ float* into_module = in_module + 32;

__global__ void point_anywhere(Arguments given, float** stored, float* out) {
  __shared__ float in_block[32];
  float own[4] = {};
  const int t = threadIdx.x;
  float* const places[] = {in_block + t, own + t / 8, given.far + t, into_module + t};
  stored[t] = places[t % 4];
  __syncthreads();
  float* const place = const_cast<float* volatile*>(stored)[t];
  *place = given.table[t] + given.flag;
  out[t] = *places[t % 4] + 100 * __isShared(place) + 200 * __isLocal(place) + 400 * __isGlobal(place);
}

__global__ void read_either(Arguments given, float* out) {
  out[threadIdx.x] = *(threadIdx.x % 2 ? given.table + threadIdx.x : given.far + 2);
}

struct Totals {
  u64 sum, greatest;
  double real;
  float single;
  __half halves[2];
};

__device__ void count_into(Totals* totals) {
  atomicAdd(&totals->sum, 0xffffffffull);
  atomicMax(&totals->greatest, u64(threadIdx.x) << 40);
  atomicAdd(&totals->real, 0.5);
  atomicAdd(&totals->single, 0.25f);
  atomicAdd(&totals->halves[threadIdx.x % 2], __half(1));
}

// With enough dynamic memory, the shared totals are spilled.
__global__ void count(Totals* out) {
  extern __shared__ Totals shared[];
  if (threadIdx.x == 0) shared[0] = {};
  __syncthreads();
  count_into(shared);
  count_into(out);
  __syncthreads();
  if (threadIdx.x == 0) out[1 + blockIdx.x] = shared[0];
}

__global__ void read_if_asked(const int* absent, int* out, unsigned count) {
  if (threadIdx.x < count) out[threadIdx.x] = *absent;
}

__global__ void divide_by_constants(const float* in, float* out) {
  const float x = in[threadIdx.x];
  out[threadIdx.x] = x / (blockDim.y - 1);
  out[2 + threadIdx.x] = 0.f / x;
  out[4 + threadIdx.x] = 0. / x;
}

// A product with the reciprocal is a last place off for many of these, whether the divisor is known or only
// shared.
__global__ void divide_doubles(double divisor, double* out) {
  for (int i = threadIdx.x; i < 256; i += blockDim.x) out[2 * i] = i / 1.1, out[2 * i + 1] = i / divisor;
}

int main() {
  std::vector<u64> numbers(129, 1), wanted;
  for (size_t i = 1; i < numbers.size(); i++)
    numbers[i] = (numbers[i - 1] ^ i) * 0x9e3779b97f4a7c15 >> i % 7 * 9;
  for (int i = 0; i < 128; i++)
    for (auto function : {wide, narrow, bytes}) wanted.push_back(function(numbers[i], numbers[i + 1]));
  u64* results = managed<u64>(wanted.size());
  compute<<<1, 128>>>(managed(numbers), results);
  expect_equal("integers", results, wanted);

  Arguments given = {3, {}, managed<float>(32)};
  std::vector<float> found;
  for (int t = 0; t < 32; t++) found.push_back((given.table[t] = t) + 3 + (t % 4 > 1 ? 400 : 100 << t % 4));
  float* out = managed<float>(32);
  point_anywhere<<<1, 32>>>(given, managed<float*>(32), out);
  expect_equal("pointers", out, found);
  read_either<<<1, 4>>>(given, out);
  expect_equal("a parameter or global memory", out, std::vector<float>{5, 1, 5, 3});

  auto totals = [](int n) { return Totals{n * 0xffffffffull, 69ull << 40, n / 2., n / 4.f, {n / 2, n / 2}}; };
  for (size_t shared_bytes : {sizeof(Totals), size_t(48) << 10}) {
    Totals* counted = managed<Totals>(3);
    count<<<2, 70, shared_bytes>>>(counted);
    expect_equal("atomics", counted, std::vector{totals(140), totals(70), totals(70)});
  }

  int* untouched = managed<int>(32);
  read_if_asked<<<1, 32>>>(nullptr, untouched, 0);
  expect_equal("a path that is not taken", untouched, std::vector<int>(32));

  divide_by_constants<<<1, 2>>>(managed(std::vector<float>{3, -7}), out);
  expect_equal("quotients", out, std::vector<float>{INFINITY, -INFINITY, 0.f, -0.f, 0.f, -0.f});

  std::vector<double> quotients;
  for (int i = 0; i < 512; i++) quotients.push_back(i / 2 / 1.1);
  double* divided = managed<double>(512);
  divide_doubles<<<1, 32>>>(1.1, divided);
  expect_equal("quotients of doubles", divided, quotients);
  return finish();
}
