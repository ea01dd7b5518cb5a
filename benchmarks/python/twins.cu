// in_heddle.py, line for line, with no checks. The last parameters are the output's shape.
#define INPUT const float* __restrict__

__global__ void saxpy(float a, INPUT x, INPUT y, float* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    out[i] = a * x[i] + y[i];
}

__device__ float normal_cdf(float x) { return 0.5f + 0.5f * erff(x * 0.70710678f); }

__global__ void black_scholes(INPUT spot, INPUT strike, INPUT years, float rate, float volatility,
                              float* call, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    float s = spot[i], k = strike[i], t = years[i];
    float spread = volatility * sqrtf(t);
    float d1 = (logf(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
    call[i] = s * normal_cdf(d1) - k * expf(-rate * t) * normal_cdf(d1 - spread);
  }
}

__global__ void stencil(INPUT x, float* out, int rows, int columns) {
  const int r = blockIdx.x, width = columns + 2;
  for (int c = threadIdx.x; c < columns; c += blockDim.x) {
    const int i = (r + 1) * width + c + 1;
    out[r * columns + c] = 0.5f * x[i] + 0.125f * (x[i - 1] + x[i + 1] + x[i - width] + x[i + width]);
  }
}

template <class Combine>
__device__ float block_reduce(float value, Combine combine) {
  __shared__ float partial[32];
  for (int distance = 16; distance; distance /= 2)
    value = combine(value, __shfl_xor_sync(~0u, value, distance));
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  float total = partial[0];
  for (int other = 1; other < blockDim.x / 32; other++) total = combine(total, partial[other]);
  __syncthreads();
  return total;
}

__global__ void softmax(INPUT x, float* out, int rows, int columns) {
  x += blockIdx.x * columns;
  out += blockIdx.x * columns;
  float largest = -INFINITY, sum = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) largest = fmaxf(largest, x[i]);
  largest = block_reduce(largest, [](float a, float b) { return fmaxf(a, b); });
  for (int i = threadIdx.x; i < columns; i += blockDim.x) sum += expf(x[i] - largest);
  float scale = 1 / block_reduce(sum, [](float a, float b) { return a + b; });
  for (int i = threadIdx.x; i < columns; i += blockDim.x) out[i] = expf(x[i] - largest) * scale;
}

__global__ void mandelbrot(float pixel, int limit, int* out, int rows, int columns) {
  int r = blockIdx.y * blockDim.y + threadIdx.y, c = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= rows || c >= columns) return;
  float cr = c * pixel - 2, ci = r * pixel - 1.5f, zr = 0, zi = 0;
  int steps = 0;
  while (steps < limit && zr * zr + zi * zi <= 4) {
    float next = zr * zr - zi * zi + cr;
    zi = 2 * zr * zi + ci;
    zr = next;
    steps++;
  }
  out[r * columns + c] = steps;
}

__global__ void potential(INPUT x, INPUT y, INPUT z, INPUT mass, float softening, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float px = x[i], py = y[i], pz = z[i], total = 0;
  for (int j = 0; j < n; j++) {
    float dx = x[j] - px, dy = y[j] - py, dz = z[j] - pz;
    total += mass[j] * rsqrtf(dx * dx + dy * dy + dz * dz + softening);
  }
  out[i] = total;
}
