// What kernels and their host twins take from the C and C++ libraries, where Apple's differ from GNU's.
#include <array>
#include <complex>
#include <optional>

__attribute__((visibility("hidden"))) __host__ __device__ float mix(float x) {
  float sine, cosine;
  sincosf(x, &sine, &cosine);
  return sine + exp10f(cosine) + j0f(x) + std::isless(x, 2) + std::fpclassify(x);
}

__managed__ uint scale = 2;
void set_scale(uint value) { scale = value; }

__global__ void fill(float* out, std::array<float, 4> table, std::optional<int> index) {
  assert(out);
  *out = scale * mix(table.at(index.value())) + std::abs(std::complex<float>(*out, 1));
}
