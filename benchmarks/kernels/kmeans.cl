__kernel void kmeans(__global const float* features, __global const float* centres, __global int* nearest,
                     int n, int feature_count, int centre_count) {
  int point = get_global_id(0);
  if (point >= n) return;
  float best = 3.0e38f;
  int best_centre = 0;
  for (int c = 0; c < centre_count; c++) {
    float distance = 0.0f;
    for (int f = 0; f < feature_count; f++) {
      float difference = features[f * n + point] - centres[c * feature_count + f];
      distance += difference * difference;
    }
    if (distance < best) {
      best = distance;
      best_centre = c;
    }
  }
  nearest[point] = best_centre;
}
