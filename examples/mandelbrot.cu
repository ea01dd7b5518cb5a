// Threads that diverge: each leaves the loop in its own time. Draws the Mandelbrot set, and times the kernel.
#include "check.h"

constexpr int kColumns = 78, kRows = 26;
constexpr int kCellWidth = 16, kCellHeight = 32;  // points to a character
constexpr int kWidth = kColumns * kCellWidth, kHeight = kRows * kCellHeight;
constexpr int kLimit = 256;

__global__ void escape_times(int* steps) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  float cx = -2.3f + 3.3f * (column + 0.5f) / kWidth;
  float cy = -1.1f + 2.2f * (row + 0.5f) / kHeight;
  float x = 0, y = 0;
  int step = 0;
  for (; step < kLimit && x * x + y * y <= 4; ++step) {
    float next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
  }
  steps[row * kWidth + column] = step;
}

char shade(const int* steps, int column, int row) {
  const int* cell = steps + row * kCellHeight * kWidth + column * kCellWidth;
  float total = 0;
  for (int y = 0; y < kCellHeight; ++y)
    for (int x = 0; x < kCellWidth; ++x) total += cell[y * kWidth + x];
  return " .:-=+*#%@"[int(9 * sqrtf(total / (kCellWidth * kCellHeight * kLimit)))];
}

int main() {
  int* steps;
  cudaEvent_t start, stop;
  CHECK(cudaMallocManaged(&steps, kWidth * kHeight * sizeof *steps));
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));

  CHECK(cudaEventRecord(start));
  escape_times<<<dim3(kWidth / 16, kHeight / 16), dim3(16, 16)>>>(steps);
  CHECK(cudaGetLastError());
  CHECK(cudaEventRecord(stop));
  CHECK(cudaDeviceSynchronize());

  for (int row = 0; row < kRows; ++row) {
    for (int column = 0; column < kColumns; ++column) putchar(shade(steps, column, row));
    putchar('\n');
  }
  int inside = 0;
  for (int i = 0; i < kWidth * kHeight; ++i) inside += steps[i] == kLimit;

  float milliseconds;
  cudaDeviceProp device;
  CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
  CHECK(cudaGetDeviceProperties(&device, 0));
  printf("area %.2f, from %d threads in %.1f ms on %s\n", 3.3 * 2.2 * inside / (kWidth * kHeight),
         kWidth * kHeight, milliseconds, device.name);
  CHECK(cudaFree(steps));
}
