// __managed__ variables of each form, used from both sides.
#include "check.cuh"

struct Particle {
  float3 place;
  int hits[2];
};

__managed__ int total = 100;
__device__ __managed__ double weights[64] = {0.5, 1.5};
static __managed__ Particle particle = {{1, 2, 3}, {4, 5}};
__managed__ int* buffer;
namespace counters {
__managed__ unsigned launches;
}
template <class T>
__managed__ T last = 1;

// Their addresses are no constants, so these are set when the program starts.
int* const total_address = &total;
double& second_weight = weights[1];
const int first_total = total;

__global__ void update(int* also_total) {
  atomicAdd(also_total, 1);
  weights[threadIdx.x] += total > 0;
  if (threadIdx.x) return;
  particle.hits[1] += particle.place.z;
  *buffer = last<short> += 10;
  counters::launches++;
  CHECK(also_total == &total);
}

__global__ void count() { counters::launches++; }

int main() {
  CHECK(first_total == 100 && second_weight == 1.5 && particle.hits[0] == 4 && !buffer && last<short> == 1);
  cudaMallocManaged(&buffer, sizeof(int));
  total *= 2;
  particle.place.z = 30;
  update<<<1, 64>>>(total_address);
  cudaDeviceSynchronize();
  CHECK(total == 264 && second_weight == 2.5 && weights[63] == 1 && particle.hits[1] == 35);
  CHECK(*buffer == 11 && last<short> == 11 && counters::launches == 1);

  int value = 7;
  void* address;
  size_t bytes;
  CHECK(!cudaMemcpyToSymbol(total, &value, sizeof value) && !cudaDeviceSynchronize() && total == 7);
  CHECK(!cudaGetSymbolAddress(&address, weights) && address == weights);
  CHECK(!cudaGetSymbolSize(&bytes, weights) && bytes == sizeof weights);
  CHECK(!cudaMemset(weights + 1, 0, 8) && !cudaDeviceSynchronize() && weights[0] == 1.5 && weights[1] == 0);
  cudaPointerAttributes attributes;
  CHECK(!cudaPointerGetAttributes(&attributes, weights + 9) && attributes.type == cudaMemoryTypeManaged);
  CHECK(cudaFree(&total) == cudaErrorInvalidValue && cudaGetLastError());

  cudaDeviceReset();
  counters::launches = 40;
  count<<<1, 1>>>();
  cudaDeviceSynchronize();
  CHECK(counters::launches == 41);
  return finish();
}
