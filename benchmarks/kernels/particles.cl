typedef struct {
  float x, y, z;
  float vx, vy, vz;
} Particle;

__kernel void particles(__global const Particle* before, __global Particle* after, int n, float dt) {
  int i = get_global_id(0);
  if (i >= n) return;
  Particle p = before[i];
  if (p.z < 0.0f && p.vz < 0.0f) p.vz *= -0.8f;
  p.vz -= 9.81f * dt;
  p.x += p.vx * dt;
  p.y += p.vy * dt;
  p.z += p.vz * dt;
  after[i] = p;
}
