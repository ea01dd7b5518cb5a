// Host code reads const variables of the device. Each index is known only at run time.
#include "check.cuh"

struct Entry {
  char tag;
  double weight;
  const char* name;
};

__constant__ const int table[200] = {4, 5};
static const __device__ float only_host_reads[2] = {1, 2};
namespace words {
__device__ const Entry entries[] = {{'a', 0.5, "first"}, {'b', 1.5, "a \"%name\" @home, align 4"}};
}
__constant__ const char greeting[] = "%hi @x";

__host__ __device__ int look_up(int i) { return table[i]; }
__global__ void kernel(int one) { CHECK(look_up(one) == 5 && words::entries[one].tag == 'b'); }

int main(int one, char**) {
  kernel<<<1, 1>>>(one);
  CHECK(look_up(one) == 5 && look_up(one + 150) == 0 && only_host_reads[one] == 2);
  CHECK(words::entries[one].weight == 1.5 && !strcmp(words::entries[one].name, "a \"%name\" @home, align 4"));
  CHECK(!strcmp(greeting + one, "hi @x"));
  int copy[2];
  CHECK(!cudaMemcpyFromSymbol(copy, table, sizeof copy) && copy[1] == 5);
  return finish();
}
