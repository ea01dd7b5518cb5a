// What C++ leaves undefined and the device defines, and division, which vectors do in a way of their own.
#include <climits>
#include <cmath>

#include "expect.cuh"

template <class R, class A, class B, class F>
__global__ void map(const A* a, const B* b, R* out, F f) {
  out[threadIdx.x] = f(a[threadIdx.x], b[threadIdx.x]);
}

template <class R, class A, class B, class F>
void check(const char* what, std::vector<A> a, std::vector<B> b, std::vector<R> wanted, F f) {
  b.resize(a.size());
  R* out = managed<R>(a.size());
  map<<<1, a.size()>>>(managed(a), managed(b), out, f);
  expect_equal(what, out, wanted);
}

template <class T>
void check_division(const char* what) {
  const T most = T(~0ull >> (64 - 8 * sizeof(T) + (T(-1) < 0)));
  const std::vector<T> edges = {1, 2, 3, 7, 100, T(-2), T(-7), T(most / 3), T(most - 1), most, T(~most | 1)};
  std::vector<T> a, b, wanted;
  for (T x : edges) {
    for (T y : edges) {
      a.push_back(x), b.push_back(y);
      wanted.push_back(T(T(x / y) ^ T(x % y)));
    }
  }
  check(what, a, b, wanted, [] __device__(T x, T y) { return T(T(x / y) ^ T(x % y)); });
}

__global__ void divide_by_anything(const int* divisors, long long* out) {
  int d = divisors[threadIdx.x];
  out[threadIdx.x] = INT_MIN / d + LLONG_MIN % d + INT_MIN / divisors[0];
  if (d > 0) out[threadIdx.x] = d;
}

__global__ void divide_by_shared(unsigned divisor, unsigned* out) {
  out[threadIdx.x] /= divisor;
  out[2 + threadIdx.x] %= divisor;
}

int main() {
  using std::vector;
  const vector<unsigned> amounts = {0, 31, 32, 33, 1000}, ones(5, 0x80000001);
  check("left", ones, amounts, vector<unsigned>{0x80000001, 0x80000000, 0, 0, 0},
        [] __device__(unsigned x, unsigned n) { return x << n; });
  check("right", ones, amounts, vector<int>{INT_MIN + 1, -1, -1, -1, -1},
        [] __device__(unsigned x, unsigned n) { return int(x) >> n; });

  const vector<float> floats = {3e9f, -3e9f, 5e9f, -1.5f, INFINITY, NAN};
  check("to int", floats, floats, vector<int>{INT_MAX, INT_MIN, INT_MAX, -1, INT_MAX, 0},
        [] __device__(float x, float) { return int(x); });
  check("to unsigned", floats, floats, vector<unsigned>{3000000000, 0, UINT_MAX, 0, UINT_MAX, 0},
        [] __device__(float x, float) { return unsigned(x); });
  const vector<double> doubles = {2147483647.5, -1e300, 1e300, NAN};
  check("double to int", doubles, doubles, vector<int>{INT_MAX, INT_MIN, INT_MAX, INT_MIN},
        [] __device__(double x, double) { return int(x); });
  check("double to long", doubles, doubles, vector<long long>{INT_MAX, LLONG_MIN, LLONG_MAX, LLONG_MIN},
        [] __device__(double x, double) { return (long long)x; });

  check_division<signed char>("8-bit division");
  check_division<unsigned short>("16-bit division");
  check_division<int>("signed division");
  check_division<unsigned>("unsigned division");
  check_division<long long>("long division");
  check_division<unsigned long long>("unsigned long division");

  long long* quotients = managed<long long>(3);
  divide_by_anything<<<1, 3>>>(managed(vector<int>{0, -1, 5}), quotients);
  expect_equal("division by zero does not trap", quotients + 2, vector<long long>{5});

  unsigned* by_zero = managed<unsigned>(4);
  divide_by_shared<<<1, 2>>>(0, by_zero);
  expect_equal("a shared divisor of zero", by_zero, vector<unsigned>(4, ~0u));
  return finish();
}
