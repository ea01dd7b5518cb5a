// Calls that cannot be inlined run lane by lane, and still know their thread and reach its memory.
#include "expect.cuh"

constexpr int W = 7, H = 9, N = W * H;

struct Pair {
  short low;
  double high;
};

__shared__ int common[N];

__device__ Pair descend(int depth, int* trail) {
  trail[depth] = depth;
  if (depth == 0) return {short(threadIdx.x), double(threadIdx.y + common[0])};
  Pair below = descend(depth - 1, trail);
  return {short(below.low * 2 + trail[depth - 1]), below.high + 0.5};
}

__device__ int twice(int x) { return 2 * x; }
__device__ int negated(int x) { return -x; }
__device__ int (*operations[])(int) = {twice, negated};

struct Shape {
  __device__ virtual int corners() const { return 0; }
  __device__ virtual ~Shape() {}
};
struct Polygon : Shape {
  int sides;
  __device__ explicit Polygon(int sides) : sides(sides) {}
  __device__ int corners() const override { return sides; }
};

__global__ void call(int* out) {
  int t = threadIdx.y * W + threadIdx.x, trail[6];
  common[t] = 100;
  __syncthreads();
  Pair pair = descend(t % 5, trail);
  Shape* shape = t % 3 ? new Polygon(t) : new Shape;
  out[t] = pair.low + int(2 * pair.high) + trail[t % 5] + operations[t % 2](t) + shape->corners();
  delete shape;
}

int main() {
  int* out = managed<int>(N);
  call<<<1, dim3(W, H)>>>(out);
  std::vector<int> wanted;
  for (int t = 0; t < N; ++t) {
    int low = t % W, depth = t % 5;
    for (int level = 0; level < depth; ++level) low = 2 * low + level;
    wanted.push_back(low + 2 * (t / W + 100) + 2 * depth + (t % 2 ? -t : 2 * t) + (t % 3 ? t : 0));
  }
  expect_equal("calls", out, wanted);
  return finish();
}
