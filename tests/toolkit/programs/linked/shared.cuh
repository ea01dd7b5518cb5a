#pragma once

struct Shape {
  __device__ virtual int corners() const = 0;
};

extern __device__ int calls;
extern __constant__ int table[4];
extern __device__ int (*chosen)(int);

__device__ int twice(int value);
extern "C" __device__ int sum_of_block(int value);
__device__ Shape* make_square(void* place);
__global__ void store(int* out, int value);
int other_private();

// Both files instantiate these.
template <class T>
__global__ void increment(T* out) {
  ++*out;
}
inline __device__ int one() { return 1; }
