// Indices that are taken apart by a divisor which the threads share give the same on the device as on the
// host.
#include <limits>

#include "expect.cuh"

constexpr int threads = 75, rounds = 3, count = threads * rounds, entries = 1 << 16;

// Each result is also an index, since that is what makes the compiler treat it apart.
template <class T, class F>
__global__ void apply(const int* table, T start, T divisor, F f, long long* out) {
  using Unsigned = std::make_unsigned_t<T>;
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    const auto result = f(T(Unsigned(start) + i), divisor);
    out[i] = result ^ table[result & (entries - 1)];
  }
}

template <class T, class F>
void check(const char* what, F f) {
  using Unsigned = std::make_unsigned_t<T>;
  constexpr T most = std::numeric_limits<T>::max();
  const T divisors[] = {1,   2,   3,     7,       31,       32,           33,   56,          64,
                        641, 768, T(-2), T(-100), most / 3, most / 2 + 2, most, T(~most | 1)};
  const T starts[] = {0,          13, 700, T(-100), T(-1000), most / 3 - 90, most - 100, T((1u << 31) - 40),
                      T(~0u - 40)};
  static int* table = managed<int>(entries);
  for (int i = 0; i < entries; i++) table[i] = i * 7919;
  long long *const out = managed<long long>(std::size(divisors) * std::size(starts) * count), *next = out;
  std::vector<long long> wanted;
  for (T divisor : divisors) {
    for (T start : starts) {
      apply<<<1, threads>>>(table, start, divisor, f, next);
      next += count;
      for (int i = 0; i < count; i++) {
        const auto result = f(T(Unsigned(start) + i), divisor);
        wanted.push_back(result ^ (result & (entries - 1)) * 7919);
      }
    }
  }
  expect_equal(what, out, wanted);
}

#define CHECK(expression) check<T>(#expression, [] __host__ __device__(T i, T n) { return expression; })

template <class T>
void check_all() {
  CHECK(i / n);
  CHECK(i % n);
  CHECK(i / n % 5 * 100 + i % n % 48);
  CHECK(T(~i) / n ^ i % 768);
  CHECK(T(3ull * i) % n);
  CHECK((i >> (n & 15)) ^ (i & 63) ^ (i & -128));
  CHECK((long long)i % ((n & 0xffff) + 1ll));
}

int main() {
  check_all<short>();
  check_all<int>();
  check_all<unsigned>();
  check_all<long long>();
  check_all<size_t>();
  return finish();
}
