// Declarations whose definitions, in markers.cu, carry other markers.
#pragma once

#define BOTH __host__ __device__
#define DEFINE_SCALE(name, factor) \
  int name##_of(int x) { return factor * x; }

BOTH int twice_of(int x);
int negated(int x);
__device__ int lane();

namespace shapes {
template <class T>
struct Box {
  BOTH Box(T side);
  __device__ T area() const;
  T perimeter() const;
  T side;
};
}  // namespace shapes

struct Guard {
  __device__ Guard(int* count);
  __device__ ~Guard();
  int* count;
};
