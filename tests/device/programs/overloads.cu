// Compiles only if the device headers live in peace with the C++ library and with a program's own functions.
#include <algorithm>
#include <cassert>
#include <cmath>
#include <complex>
#include <cstring>
#include <memory>
#include <random>
#include <type_traits>

using namespace std;

#define YIELDS(Type, ...) static_assert(is_same<decltype(__VA_ARGS__), Type>::value, #__VA_ARGS__)

// Programs define these for themselves.
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
__device__ float saturate(float x) { return x; }
__device__ long max(long x, long y) { return x > y ? x : y; }
template <class Value>
__host__ __device__ Value min(Value x, Value y, Value z) {
  return min(x, min(y, z));
}

__host__ __device__ double on_both_sides(float f, double d, int i) {
  YIELDS(float, sin(f));
  YIELDS(float, std::erf(f));
  YIELDS(float, abs(f));
  YIELDS(float, rsqrt(f));
  YIELDS(double, sqrt(i));
  YIELDS(double, pow(f, i));
  YIELDS(double, std::atan2(f, d));
  YIELDS(double, min(f, d));
  YIELDS(unsigned, min(i, 1u));
  YIELDS(long, std::lround(f));
  YIELDS(bool, isnan(f));
  return sin(f) + std::erf(i) + pow(f, i) + std::fma(f, d, i) + std::hypot(f, f) + std::ldexp(i, i) + abs(d) +
         std::abs(i) + rsqrt(f) + normcdf(d) + min(i, 2, 3) + max(f, 1.f) + isnan(f) + std::isinf(d) +
         std::isfinite(i) + signbit(d);
}

__noinline__ __device__ unsigned volume(dim3 blockDim) { return blockDim.x * blockDim.y * blockDim.z; }

struct __align__(32) Settings {
  int warpSize;
};

__global__ void __launch_bounds__(128, 2) kernel(double* out, const __grid_constant__ Settings settings) {
  assert(settings.warpSize == warpSize);
  std::memcpy(out + 1, out + 2, sizeof *out);
  *out = on_both_sides(*out, *out, threadIdx.x) + volume(blockDim) + saturate(*out) + max(1l, long(*out));
}

int main() {
  YIELDS(const float&, min<float>(1, 2));
  mt19937 engine;
  shared_ptr<complex<double>> number = make_shared<complex<double>>(normal_distribution<double>()(engine));
  return on_both_sides(rsqrtf(4), abs(exp(*number)), 1) > 0;
}
