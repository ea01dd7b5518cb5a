// The nearest centre of each point. Points are a struct of arrays, a row for each feature.
__global__ void kmeans(const float* features, const float* centres, int* nearest, int n, int feature_count,
                       int centre_count) {
  int point = blockIdx.x * blockDim.x + threadIdx.x;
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
