// Memory that has gone, is never given back, or is the other side's.

__global__ void increment(int* x) {
  x[threadIdx.x]++;  // ! use-after-free
}
CASE(freed_and_allocated_again) {
  int* old;
  cudaMalloc(&old, 128);
  cudaFree(old);
  Buffer<> fresh(32);
  increment<<<1, 32>>>(faulty ? old : fresh.data);
}

__global__ void clear(int* x) {
  x[threadIdx.x] = 0;  // ! use-after-free
}
CASE(freed_in_the_stream) {
  int* x;
  cudaMallocAsync(&x, 128, 0);
  if (faulty) cudaFreeAsync(x, 0);
  clear<<<1, 32>>>(x);
  if (!faulty) cudaFreeAsync(x, 0);
}

__global__ void pop(int* out) {
  volatile int* node = static_cast<int*>(malloc(sizeof(int)));
  *node = 7;
  if (faulty) free(const_cast<int*>(node));
  *out = *node;  // ! use-after-free
  if (!faulty) free(const_cast<int*>(node));
}
CASE(freed_by_the_kernel) { pop<<<1, 1>>>(Buffer<>(1)); }

__global__ void share_heap(void** kept) {
  if (threadIdx.x == 0) *kept = malloc(64);
  __syncthreads();
  if (threadIdx.x < 1 + faulty) free(*kept);  // ! invalid-free
}
CASE(freed_twice) { share_heap<<<1, 2>>>(reinterpret_cast<void**>(Buffer<>(2).data)); }

CASE(managed_freed_before_the_host_reads) {
  int* x;
  cudaMallocManaged(&x, sizeof(int));
  *x = 1;
  if (faulty) cudaFree(x);
  printf("%d\n", *x);  // ! use-after-free
  if (!faulty) cudaFree(x);
}

CASE(host_reads_device_memory) {
  Buffer<> x(4);
  int copy[4];
  cudaMemcpy(copy, x, sizeof copy, cudaMemcpyDeviceToHost);
  printf("%d\n", (faulty ? x.data : copy)[2]);  // ! device-memory
}

CASE(host_fills_device_memory) {
  Buffer<> x(1 << 16, false);
  if (faulty) memset(x.data, 0, sizeof(int) << 16);  // ! device-memory
  if (!faulty) cudaMemset(x, 0, sizeof(int) << 16);
}

__global__ void negate(int* x) {
  x[threadIdx.x] *= -1;  // ! host-memory
}
CASE(kernel_given_host_memory) {
  std::vector<int> host(32);
  Buffer<> device(32);
  negate<<<1, 32>>>(faulty ? host.data() : device.data);
}

struct Matrix {
  int* cells;
};
__global__ void first_cell(const Matrix* matrix, int* out) {
  *out = matrix->cells[0];  // ! host-memory
}
CASE(struct_copied_with_its_host_pointer) {
  int host[4] = {};
  Buffer<> cells(4), record(2);
  const Matrix matrix = {faulty ? host : cells.data};
  cudaMemcpy(record, &matrix, sizeof matrix, cudaMemcpyHostToDevice);
  first_cell<<<1, 1>>>(reinterpret_cast<Matrix*>(record.data), Buffer<>(1));
}

CASE(never_freed) {
  for (int round = 0; round < 3; round++) {
    void* scratch;
    cudaMalloc(&scratch, 1000);  // ! leak
    if (!faulty) cudaFree(scratch);
  }
}
