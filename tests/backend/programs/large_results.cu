// Results that are too large for two workers' caches, and so are written past them where whole lines are.
#include "expect.cuh"

constexpr int BYTES = 56 << 20, MARGIN = 256;

struct Point {
  float x, y, z;
};

template <class T>
__host__ __device__ T item(int i) {
  return T(i % 127 + 1);
}
template <>
__host__ __device__ Point item(int i) {
  return {float(i % 7), float(i % 11), float(i % 13)};
}

template <class T>
__global__ void forwards(T* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = item<T>(i);
}

template <class T>
__global__ void backwards(T* out, int n) {
  int i = n - 1 - (blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= 0) out[i] = item<T>(i);
}

template <class T>
__global__ void strided(T* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) out[i] = item<T>(i);
}

template <class T>
__global__ void tiled(T* out, int n, int width) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, i = (blockIdx.y * blockDim.y + threadIdx.y) * width + x;
  if (x < width && i < n) out[i] = item<T>(i);
}

// `launch(out, n)` must fill exactly `n` items, which start `skew` items after a cache line.
template <class T, class Launch>
void check(const char* name, int skew, int missing, Launch launch) {
  static T* buffer = managed<T>(BYTES / sizeof(T) + 2 * MARGIN);
  std::vector<T> wanted(BYTES / sizeof(T) + 2 * MARGIN);
  const int n = BYTES / sizeof(T) - missing;
  cudaMemset(buffer, 0, wanted.size() * sizeof(T));
  launch(buffer + MARGIN + skew, n);
  for (int i = 0; i < n; ++i) wanted[MARGIN + skew + i] = item<T>(i);
  expect_equal(name, buffer, wanted);
}

template <class T>
void check_all() {
  for (int skew : {0, 1}) {
    check<T>("forwards", skew, 5, [](T* out, int n) { forwards<<<n / 256 + 1, 256>>>(out, n); });
    check<T>("backwards", skew, 0, [](T* out, int n) { backwards<<<n / 256 + 1, 256>>>(out, n); });
    check<T>("strided", skew, 5, [](T* out, int n) { strided<<<300, 256>>>(out, n); });
  }
  for (int width : {2048, 2044}) {  // With the second, only some of a gang's rows start on a line.
    check<T>("tiled", 0, 5, [width](T* out, int n) {
      tiled<<<dim3(2048 / 16, n / width / 16 + 1), dim3(16, 16)>>>(out, n, width);
    });
  }
}

int main() {
  check_all<short>();
  check_all<double>();
  check_all<Point>();
  return finish();
}
