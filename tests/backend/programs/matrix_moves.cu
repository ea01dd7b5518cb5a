// stmatrix, movmatrix, ldmatrix from rows that depend on data, and cp.async under a predicate.
#include <cstdint>
#include <cstdio>
#include <initializer_list>

__device__ unsigned pair(int low, int high) { return low | high << 16; }
__device__ unsigned shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__global__ void move(const int* shuffled, const uint4* numbers, int* wrong) {
  __shared__ __align__(16) uint16_t tiles[2][32][8];
  __shared__ uint4 copied[64];
  wrong += threadIdx.x * 8;
  const int lane = threadIdx.x % 32, row = lane / 4, column = lane % 4 * 2;
  auto& tile = tiles[threadIdx.x / 32];
  // Element (row, column) of matrix m is 64 m + 8 row + column.
  unsigned r[4], back[4];
  for (int m = 0; m < 4; m++) r[m] = pair(64 * m + 8 * row + column, 64 * m + 8 * row + column + 1);

  asm volatile(
      "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared(tile[shuffled[lane]])),
      "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3])
      : "memory");
  __syncwarp();
  for (int i = 0; i < 8; i++) wrong[0] |= tile[shuffled[lane]][i] != 8 * lane + i;
  asm volatile("ldmatrix.sync.aligned.x4.m8n8.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(back[0]), "=r"(back[1]), "=r"(back[2]), "=r"(back[3])
               : "l"(tile[shuffled[lane]])
               : "memory");
  for (int m = 0; m < 4; m++) wrong[1] |= back[m] != r[m];
  __syncwarp();

  asm volatile(
      "stmatrix.sync.aligned.x2.trans.m8n8.shared.b16 [%0], {%1, %2};" ::"r"(shared(tile[lane % 16])),
      "r"(r[0]), "r"(r[1])
      : "memory");
  __syncwarp();
  for (int i = 0; i < 8; i++) wrong[2] |= tile[lane % 16][i] != lane % 16 / 8 * 64 + 8 * i + lane % 8;

  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(back[0]) : "r"(r[0]));
  wrong[3] |= back[0] != pair(8 * column + row, 8 * column + 8 + row);

  copied[threadIdx.x] = make_uint4(9, 9, 9, 9);
  const int ignored = lane % 3 == 0;
  asm volatile(
      "{ .reg .pred p; setp.ne.s32 p, %2, 0; cp.async.cg.shared.global.L2::128B [%0], [%1], 16, p; }" ::"r"(
          shared(copied + threadIdx.x)),
      "l"(numbers + shuffled[lane]), "r"(ignored)
      : "memory");
  asm volatile("cp.async.wait_all;" ::: "memory");
  wrong[4] |= copied[threadIdx.x].w != (ignored ? 0 : 4 * shuffled[lane] + 3);
}

// Whole, in runs, and in a gang that is not full.
__global__ void copy_structs(const uint4* from, uint4* to, int count) {
  if (threadIdx.x < count) to[threadIdx.x / 8 * 9 + threadIdx.x % 8] = from[threadIdx.x];
}

int main() {
  int *shuffled, *numbers, *copies, *wrong;
  for (int** memory : {&shuffled, &numbers, &copies, &wrong}) cudaMallocManaged(memory, 4096);
  for (int i = 0; i < 1024; i++)
    shuffled[i] = (i * 13 + 5) % 32, numbers[i] = i, copies[i] = -1, wrong[i] = 0;
  int* each_thread;
  cudaMallocManaged(&each_thread, 64 * 8 * sizeof(int));
  for (int i = 0; i < 64 * 8; i++) each_thread[i] = 0;
  move<<<1, 64>>>(shuffled, (uint4*)numbers, each_thread);
  copy_structs<<<1, 64>>>((uint4*)numbers, (uint4*)copies, 43);
  if (cudaDeviceSynchronize()) return 1;
  for (int i = 0; i < 64 * 8; i++) wrong[i % 8] += each_thread[i];
  for (int i = 0; i < 1024; i++) {
    const int source = i / 36 * 32 + i % 36;
    wrong[5] += copies[i] != (i % 36 < 32 && source < 43 * 4 ? source : -1);
  }
  for (int i = 0; i < 6; i++) std::printf("%d", wrong[i]);
}
