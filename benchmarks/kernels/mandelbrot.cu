__global__ void mandelbrot(int* escape_times, int n, float pixel, int limit) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;
  float cr = x * pixel - 2.0f, ci = y * pixel - 1.5f;
  float zr = 0.0f, zi = 0.0f;
  int steps = 0;
  while (steps < limit && zr * zr + zi * zi <= 4.0f) {
    float next = zr * zr - zi * zi + cr;
    zi = 2.0f * zr * zi + ci;
    zr = next;
    ++steps;
  }
  escape_times[y * n + x] = steps;
}
