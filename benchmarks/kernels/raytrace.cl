typedef struct {
  float x, y, z;
} Vec;

typedef struct {
  Vec centre;
  float radius, shine;
} Sphere;

Vec along(Vec from, Vec direction, float t) {
  Vec result = {from.x + t * direction.x, from.y + t * direction.y, from.z + t * direction.z};
  return result;
}

float inner(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

__kernel void raytrace(__global const Sphere* spheres, __global float* image, int side, int sphere_count) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  if (x >= side || y >= side) return;
  Vec origin = {0.0f, 0.0f, 0.0f}, aim = {2.0f * x / side - 1.0f, 2.0f * y / side - 1.0f, 1.0f};
  Vec direction = along(origin, aim, 1.0f / sqrt(inner(aim, aim)));
  float light = 1.0f;
  for (int bounce = 0; bounce < 4; bounce++) {
    float nearest = 1.0e30f;
    int hit = -1;
    for (int s = 0; s < sphere_count; s++) {
      Vec offset = along(origin, spheres[s].centre, -1.0f);
      float b = inner(offset, direction);
      float discriminant = b * b - inner(offset, offset) + spheres[s].radius * spheres[s].radius;
      if (discriminant > 0.0f) {
        float t = -b - sqrt(discriminant);
        if (t > 0.01f && t < nearest) {
          nearest = t;
          hit = s;
        }
      }
    }
    if (hit < 0) break;
    Sphere sphere = spheres[hit];
    origin = along(origin, direction, nearest);
    Vec normal = along(origin, sphere.centre, -1.0f);
    direction = along(direction, normal, -2.0f * inner(direction, normal) / inner(normal, normal));
    light *= sphere.shine;
  }
  image[y * side + x] = light * (0.6f + 0.4f * direction.y);
}
