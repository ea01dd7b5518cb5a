// OpenCL's core has no atomic addition of floats. A processor has none either, and does this.
void add(volatile __global float* place, float amount) {
  volatile __global int* bits = (volatile __global int*)place;
  int seen = *bits, expected;
  do {
    expected = seen;
    seen = atomic_cmpxchg(bits, expected, as_int(as_float(expected) + amount));
  } while (seen != expected);
}

__kernel void deposit(__global const float* xs, __global const float* ys, __global float* density, int n,
                      int side) {
  int i = get_global_id(0);
  if (i >= n) return;
  int column = (int)xs[i], row = (int)ys[i];
  float right = xs[i] - column, up = ys[i] - row;
  add(&density[row * side + column], (1.0f - right) * (1.0f - up));
  add(&density[row * side + column + 1], right * (1.0f - up));
  add(&density[(row + 1) * side + column], (1.0f - right) * up);
  add(&density[(row + 1) * side + column + 1], right * up);
}
