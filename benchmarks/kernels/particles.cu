struct Particle {
  float x, y, z;
  float vx, vy, vz;
};

// One step of falling, with a bounce at z = 0.
__global__ void particles(const Particle* before, Particle* after, int n, float dt) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Particle p = before[i];
  if (p.z < 0.0f && p.vz < 0.0f) p.vz *= -0.8f;
  p.vz -= 9.81f * dt;
  p.x += p.vx * dt;
  p.y += p.vy * dt;
  p.z += p.vz * dt;
  after[i] = p;
}
