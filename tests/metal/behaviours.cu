// The first argument says what to try. Each line ends with the device's state.
#include <math.h>
#include <stdio.h>
#include <string.h>

__managed__ unsigned words[16 * 6 * 6];
__managed__ float floats[2];

__global__ void count(unsigned* total) { atomicAdd(total, 1); }

void shapes() {
  unsigned* total = nullptr;
  cudaMalloc(&total, sizeof *total);
  for (unsigned threads : {1, 33, 1024}) {
    cudaMemset(total, 0, sizeof *total);
    count<<<1, threads>>>(total);
    cudaMemcpy(&threads, total, sizeof threads, cudaMemcpyDeviceToHost);
    printf("%u ", threads);
  }
}

// Each is stored by itself, so that the optimiser keeps it as one comparison.
__host__ __device__ void relate(float a, float b, volatile unsigned* out) {
  const bool differ = a < b || a > b, unordered = a != a || b != b;
  const bool relations[] = {a == b, a<b, a <= b, a> b, a >= b, differ, unordered};
  for (int index = 0; index < 7; index++)
    out[2 * index] = relations[index], out[2 * index + 1] = !relations[index];
}

__host__ __device__ float operand(int index) {
  const float operands[] = {-INFINITY, -1.5f, -0.0f, 0.0f, 3.4028235e38f, NAN};
  return operands[index];
}

__global__ void relate_all() {
  relate(operand(blockIdx.x), operand(threadIdx.x), words + 16 * (6 * blockIdx.x + threadIdx.x));
}

void compare() {
  relate_all<<<6, 6>>>();
  cudaDeviceSynchronize();
  int differences = 0;
  for (int pair = 0; pair < 36; pair++) {
    unsigned expected[16] = {};
    relate(operand(pair / 6), operand(pair % 6), expected);
    differences += memcmp(expected, words + 16 * pair, sizeof expected) != 0;
  }
  printf("%d differences ", differences);
}

__global__ void multiply_add(float a, float b, float c) {
  floats[0] = __fadd_rn(__fmul_rn(a, a), c);
  floats[1] = b * b + c;
}

void contract() {
  multiply_add<<<1, 1>>>(1 + 0x1p-12f, 1 + 0x1p-12f, -1 - 0x1p-11f);
  cudaDeviceSynchronize();
  printf("%a %a ", floats[0], floats[1]);
}

void fault() {
  count<<<1, 1>>>(nullptr);
  printf("%s ", cudaGetErrorName(cudaDeviceSynchronize()));
  cudaDeviceReset();
  cudaGetLastError();
  shapes();
}

void exhaust() {
  void* memory;
  for (int turn = 0; turn < 2; turn++) printf("%s ", cudaGetErrorName(cudaMalloc(&memory, size_t(2) << 30)));
  cudaGetLastError();
  shapes();
}

int main(int, char** arguments) {
  const struct {
    const char* name;
    void (*run)();
  } behaviours[] = {{"shapes", shapes},
                    {"compare", compare},
                    {"contract", contract},
                    {"fault", fault},
                    {"exhaust", exhaust}};
  for (const auto& behaviour : behaviours)
    if (!strcmp(arguments[1], behaviour.name)) behaviour.run();
  puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
