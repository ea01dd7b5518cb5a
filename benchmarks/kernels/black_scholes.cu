__device__ float normal_cdf(float x) { return 0.5f + 0.5f * erff(x * 0.70710678f); }

__global__ void black_scholes(const float* spot, const float* strike, const float* years, float* call, int n,
                              float rate, float volatility) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float s = spot[i], k = strike[i], t = years[i];
  float spread = volatility * sqrtf(t);
  float d1 = (logf(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
  call[i] = s * normal_cdf(d1) - k * expf(-rate * t) * normal_cdf(d1 - spread);
}
