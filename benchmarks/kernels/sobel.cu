// The edges of an image of bytes, whose border is repeated.
__global__ void sobel(const unsigned char* image, unsigned char* edges, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  int across = 0, down = 0;
  for (int dy = -1; dy <= 1; dy++) {
    for (int dx = -1; dx <= 1; dx++) {
      int pixel = image[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
      across += dx * (dy == 0 ? 2 : 1) * pixel;
      down += dy * (dx == 0 ? 2 : 1) * pixel;
    }
  }
  edges[y * width + x] = min((int)(abs(across) + abs(down)) / 4, 255);
}
