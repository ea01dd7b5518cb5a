float normal_cdf(float x) { return 0.5f + 0.5f * erf(x * 0.70710678f); }

__kernel void black_scholes(__global const float* spot, __global const float* strike,
                            __global const float* years, __global float* call, int n, float rate,
                            float volatility) {
  int i = get_global_id(0);
  if (i >= n) return;
  float s = spot[i], k = strike[i], t = years[i];
  float spread = volatility * sqrt(t);
  float d1 = (log(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
  call[i] = s * normal_cdf(d1) - k * exp(-rate * t) * normal_cdf(d1 - spread);
}
