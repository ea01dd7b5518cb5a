// What the host's ABI and processor decide, and kernels must agree with or undo.
#include <stdarg.h>

#include <cfenv>
#include <cstring>

struct Mixed {
  char tag;
  wchar_t letter;
  long number;
  bool flag;
};

struct Seen {
  int widened_char, least_char, mixed_bytes, variadic_sum;
  long number;
  float rounded, tiny, least;
};

__host__ __device__ int sum(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  int total = 0;
  while (count--) total += va_arg(arguments, int);
  va_end(arguments);
  return total;
}

__host__ __device__ Seen look(Mixed mixed) {
  return {mixed.tag, CHAR_MIN, sizeof mixed, sum(3, 1, 2, int(mixed.letter)), mixed.number, 0, 0, 0};
}

__global__ void look_on_device(Mixed mixed, float one, float least_normal, float signalling, Seen* seen) {
  *seen = look(mixed);
  seen->rounded = one + 0x1p-30f;
  seen->tiny = least_normal * 0.5f;
  seen->least = fminf(signalling, one) + __saturatef(signalling);
}

// More values than there are saved registers live across each switch of stacks.
__global__ void keep_across_barriers(double* sums) {
  double kept[24];
#pragma unroll
  for (int i = 0; i < 24; i++) kept[i] = sums[threadIdx.x] * i + threadIdx.x;
#pragma unroll
  for (int i = 0; i < 24; i++) {
    __syncthreads();
    sums[threadIdx.x] += kept[i];
  }
}

__global__ void write_to(int* address) { *address = 1; }

__device__ __noinline__ int descend(volatile int* above) {
  volatile int frame[600];
  frame[0] = *above + 1;
  return frame[0] ? descend(frame) + frame[0] : 0;
}
__global__ void overflow(int* start) { *start = descend(start); }

int main(int, char** arguments) {
  int* word;
  cudaMallocManaged(&word, sizeof *word);
  if (arguments[1]) {
    *word = 1;
    if (!strcmp(arguments[1], "overflow")) {
      overflow<<<1, 1>>>(word);
    } else {
      write_to<<<4, 32>>>((int*)16);
    }
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
    return 0;
  }

  Seen* seen;
  cudaMallocManaged(&seen, sizeof *seen);
  const Mixed mixed = {char(200), L'\x3b1', -5, true};
  fesetround(FE_UPWARD);
  look_on_device<<<1, 1>>>(mixed, 1, 0x1p-126f, __builtin_nansf(""), seen);
  cudaDeviceSynchronize();
  printf("host still rounds up: %d\n", fegetround() == FE_UPWARD);
  fesetround(FE_TONEAREST);
  for (const Seen& side : {look(mixed), *seen}) {
    printf("char %d from %d, %d bytes, sum %d, long %ld\n", side.widened_char, side.least_char,
           side.mixed_bytes, side.variadic_sum, side.number);
  }
  printf("rounded %a, tiny %a, least %g\n", seen->rounded, seen->tiny, seen->least);

  double* sums;
  cudaMallocManaged(&sums, 64 * sizeof *sums);
  for (int i = 0; i < 64; i++) sums[i] = 1;
  keep_across_barriers<<<1, 64>>>(sums);
  cudaDeviceSynchronize();
  printf("kept %g %g\n", sums[0], sums[63]);
}
