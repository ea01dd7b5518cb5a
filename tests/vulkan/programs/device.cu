// What is particular to a device that runs shaders. Cases that print are checked by their tests.
#include <assert.h>
#include <cuda.h>

#include <thread>

#include "../../runtime/programs/ordering.h"

// Memory

template <class T>
T* pinned(size_t count) {
  T* data;
  OK(cudaMallocHost(&data, count * sizeof(T)));
  memset(data, 0, count * sizeof(T));
  return data;
}

CASE(fills_of_every_width_keep_to_their_rows) {
  constexpr size_t bytes = 40'000, pitch = 10'004, rows = 3;
  unsigned char* const memory = zeros<unsigned char>(bytes);
  for (unsigned unit : {1, 2, 4}) {
    for (unsigned value : {0x5a5a5a5au, 0x04030201u}) {
      for (size_t first : {0, 1, 3}) {
        for (size_t count : {1, 2, 5, 2499}) {
          OK(cudaMemset(memory, 0, bytes));
          const CUdeviceptr begin = CUdeviceptr(memory + first * unit);
          OK(unit == 1   ? cuMemsetD2D8(begin, pitch, value, count, rows)
             : unit == 2 ? cuMemsetD2D16(begin, pitch, value, count, rows)
                         : cuMemsetD2D32(begin, pitch, value, count, rows));
          std::vector<unsigned char> expected(bytes);
          for (size_t i = 0; i < rows * count; i++)
            memcpy(&expected[i / count * pitch + (first + i % count) * unit], &value, unit);
          EXPECT(download(memory, bytes) == expected);
        }
      }
    }
  }
}

CASE(pitched_copies_cross_pieces_of_staging_and_may_interleave) {
  constexpr size_t width = 1001, rows = 5000, pitch = 2048;
  std::vector<unsigned char> source(width * rows), back(width * rows);
  for (size_t i = 0; i < source.size(); i++) source[i] = i % 251;
  char* const memory = zeros<char>(pitch * rows);
  OK(cudaMemcpy2D(memory + 1, pitch, source.data(), width, width, rows, cudaMemcpyDefault));
  OK(cudaMemcpy2D(memory + 1025, pitch, memory + 1, pitch, width, rows, cudaMemcpyDefault));
  OK(cudaMemcpy2D(back.data(), width, memory + 1025, pitch, width, rows, cudaMemcpyDefault));
  EXPECT(back == source);
}

__global__ void follow(int** table, int count) {
  if (threadIdx.x < count) *table[threadIdx.x] += 1000;
}

CASE(allocations_come_and_go_in_many_windows) {
  constexpr int count = 16;
  int** const table = pinned<int*>(count);
  size_t before, after;
  follow<<<1, 32>>>(table, 0);  // The module has memory too.
  OK(cudaMemGetInfo(&before, nullptr));
  for (int round = 0; round < 3; round++) {
    for (int i = round % 2; i < count; i += 1 + round % 2) {
      OK(cudaFree(table[i]));
      const size_t bytes = 4 + (size_t(i * 7 + round * 5) % 12 << 20);
      OK(i % 5 ? cudaMalloc(&table[i], bytes) : cudaMallocManaged(&table[i], bytes));
      const int start = i - 1000 * round;
      OK(cudaMemcpy(table[i], &start, sizeof start, cudaMemcpyDefault));
    }
    follow<<<1, 32>>>(table, count);
  }
  for (int i = 0; i < count; i++) EQUAL(value_at(table[i]), i - 1000);
  for (int i = 0; i < count; i++) OK(cudaFree(table[i]));
  OK(cudaMemGetInfo(&after, nullptr));
  EQUAL(after, before);
}

CASE(registered_memory_has_an_alias) {
  std::vector<int> values(3000, 5);
  int* alias;
  OK(cudaHostRegister(&values[7], 2000 * sizeof(int), cudaHostRegisterMapped));
  OK(cudaHostGetDevicePointer(&alias, &values[1500], 0));
  EXPECT(alias != &values[1500]);
  add<<<1, 1>>>(alias, 2);
  EQUAL(value_at(alias), 7);
  EQUAL(values[1500], 7);
  OK(cudaHostUnregister(&values[7]));
}

CASE(unmappable_pages) {
  std::vector<int> values(8, 5);
  int *number = new_number(), *alias;
  OK(cudaHostRegister(values.data(), 8 * sizeof(int), 0));
  OK(cudaMemsetAsync(&values[1], 1, sizeof(int)));
  OK(cudaMemcpyAsync(number, &values[1], sizeof(int), cudaMemcpyHostToDevice));
  EQUAL(value_at(number), 0x01010101);
  FAILS(cudaHostGetDevicePointer(&alias, values.data(), 0), cudaErrorNotSupported);
  OK(cudaHostUnregister(values.data()));
}

CASE(exhaustion) {
  void* memory;
  FAILS(cudaMalloc(&memory, 100 << 20), cudaErrorMemoryAllocation);
  FAILS(cudaMallocAsync(&memory, 200 << 20, nullptr), cudaErrorMemoryAllocation);
  EQUAL(value_at(new_number()), 0);
}

__device__ int primes[] = {2, 3, 5, 7};
__device__ int* third_prime = &primes[2];
__managed__ int product = 11;

__global__ void multiply() { product *= *third_prime; }

CASE(variables_start_out_pointing_to_one_another) {
  EQUAL(product, 11);
  multiply<<<1, 1>>>();
  OK(cudaDeviceSynchronize());
  EQUAL(product, 55);
}

// Launches

struct Table {
  int values[500];
};
__global__ void look_up(int* results, Table table, int i) { results[i] = table.values[499 - i]; }

CASE(each_launch_has_its_own_long_parameters) {
  int* const results = zeros<int>(100);
  for (int i = 0; i < 100; i++) {
    Table table = {};
    table.values[499 - i] = i * i;
    look_up<<<1, 1>>>(results, table, i);
  }
  const std::vector<int> found = download(results, 100);
  for (int i = 0; i < 100; i++) EQUAL(found[i], i * i);
}

__global__ void number_blocks(int* results, int last_word) {
  extern __shared__ int words[];
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  if (threadIdx.x == 1) words[last_word] = block + 1;
  __syncthreads();
  if (threadIdx.x == 0) results[block] += words[last_word];
}

static void expect_each_block_once(dim3 grid, int shared_bytes) {
  const int blocks = grid.x * grid.y * grid.z;
  int* const results = zeros<int>(blocks + 1);
  OK(cudaFuncSetAttribute(number_blocks, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  number_blocks<<<grid, 2, shared_bytes>>>(results, shared_bytes / 4 - 1);
  const std::vector<int> found = download(results, blocks + 1);
  for (int i = 0; i <= blocks; i++) EQUAL(found[i], i < blocks ? i + 1 : 0);
}

CASE(spilled_blocks_take_turns_in_the_pool) { expect_each_block_once({500, 2, 2}, 163 << 10); }
CASE(one_grid) { expect_each_block_once({7, 5, 3}, 16); }

__device__ __noinline__ int depth_of(int* chain, int at) {
  return at ? 2 * depth_of(chain, chain[at]) + chain[at] : 0;
}
__global__ void recurse(int* chain) { *chain = depth_of(chain, *chain); }

CASE(refusals) {
  int* number = new_number();
  for (int i = 0; i < 2; i++) {
    recurse<<<1, 1>>>(number);
    EQUAL(cudaGetLastError(), cudaErrorNotSupported);
  }
  int value = 1;
  void* arguments[] = {&number, &value};
  FAILS(cudaLaunchCooperativeKernel((void*)add, 1, 1, arguments), cudaErrorNotSupported);
  cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t configuration = {2, 1, 0, nullptr, &cluster, 1};
  FAILS(cudaLaunchKernelEx(&configuration, add, number, 1), cudaErrorNotSupported);
  CUdeviceptr address;
  EQUAL(cuMemAddressReserve(&address, 2 << 20, 0, 0, 0), CUDA_ERROR_NOT_SUPPORTED);
  add<<<1, 1>>>(number, 3);
  EQUAL(value_at(number), 3);
}

// Order

__global__ void await(volatile int* flag) {
  while (!*flag) {
  }
}

CASE(work_starts_with_no_further_call) {
  int* const flag = pinned<int>(1);
  add<<<1, 1>>>(flag, 1);
  while (!*(volatile int*)flag) usleep(100);
}

CASE(waiting_for_an_event_or_a_stream_is_not_waiting_for_later_work) {
  int *const number = new_number(), *const flags = pinned<int>(3);
  cudaStream_t first = new_stream(cudaStreamNonBlocking), second = new_stream(cudaStreamNonBlocking);
  cudaEvent_t event = new_event();
  flags[0] = 1;
  await<<<1, 1>>>(&flags[0]);  // Compiling it takes long enough to submit what came before.
  OK(cudaDeviceSynchronize());

  append_digit<<<1, 1, 0, first>>>(number, 1);
  OK(cudaEventRecord(event, first));
  await<<<1, 1, 0, first>>>(&flags[1]);
  OK(cudaEventSynchronize(event));
  flags[1] = 1;
  append_digit<<<1, 1, 0, first>>>(number, 2);
  await<<<1, 1, 0, second>>>(&flags[2]);
  OK(cudaStreamSynchronize(first));
  flags[2] = 1;
  EQUAL(value_at(number), 12);
}

CASE(a_host_function_holds_up_only_its_own_stream) {
  int *const number = new_number(), found = 0;
  cudaStream_t held = new_stream(), waiter = new_stream(), free = new_stream();
  Gate gate(held);
  append_digit<<<1, 1, 0, held>>>(number, 3);
  OK(cuStreamWaitValue32(waiter, CUdeviceptr(number), 1, CU_STREAM_WAIT_VALUE_EQ));
  append_digit<<<1, 1, 0, waiter>>>(number, 2);
  append_digit<<<1, 1, 0, free>>>(number, 1);
  OK(cudaMemcpyAsync(&found, number, sizeof found, cudaMemcpyDeviceToHost, waiter));
  EQUAL(found, 12);
  gate.is_open = true;
  EQUAL(value_at(number), 123);
}

CASE(threads_share_the_queue) {
  std::vector<std::thread> threads;
  for (int t = 1; t <= 4; t++) {
    threads.emplace_back([t] {
      int* const total = zeros<int>(1);
      cudaStream_t stream = new_stream(t % 2 ? cudaStreamNonBlocking : cudaStreamDefault);
      for (int i = 1, found; i <= 60; i++) {
        add<<<1, 1, 0, stream>>>(total, t);
        if (i % 7 == 0) OK(cudaLaunchHostFunc(stream, [](void*) {}, nullptr));
        if (i % 3) continue;
        OK(cudaMemcpyAsync(&found, total, sizeof found, cudaMemcpyDeviceToHost, stream));
        EQUAL(found, i * t);
      }
      OK(cudaFree(total));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

// Prints the time from the first event to each of the others.
CASE(large_grids_in_a_row) {
  int *const number = zeros<int>(1), is_watched;
  OK(cudaDeviceGetAttribute(&is_watched, cudaDevAttrKernelExecTimeout, 0));
  EXPECT(is_watched);
  for (int i = 0; i < 50; i++) add<<<1500, 1>>>(number, 0);
  OK(cudaDeviceSynchronize());
}

CASE(times) {
  int* const number = new_number();
  std::vector<cudaEvent_t> events(70);
  for (cudaEvent_t& event : events) event = new_event();
  for (size_t i = 0; i < events.size(); i++) {
    if (i < 3) append_digit<<<1, 1>>>(number, 0);
    OK(cudaEventRecord(events[i]));
  }
  OK(cudaEventSynchronize(events.back()));
  for (cudaEvent_t event : events) {
    float milliseconds;
    OK(cudaEventElapsedTime(&milliseconds, events[0], event));
    printf("%g\n", milliseconds);
  }
}

CASE(a_process_may_end_with_work_in_flight) {
  int* const number = zeros<int>(1);
  for (int i = 0; i < 100; i++) add<<<1, 1 + i / 50>>>(number, 1);
}

// Reports

__global__ void say(const char* text, int number) { printf("%s %d\n", text, number); }
__global__ void count_off() { printf("%d\n", threadIdx.x); }
__global__ void insist(int value) { assert(value == 1); }
__global__ void give_up() { __trap(); }

CASE(output) {
  char* const text = zeros<char>(8);
  OK(cudaMemcpy(text, "device", 7, cudaMemcpyHostToDevice));
  say<<<1, 1>>>(text + 3, 1);
  count_off<<<1, 1>>>();
  say<<<1, 1>>>(strcpy(pinned<char>(8), "pinned"), 2);
  OK(cudaLaunchHostFunc(nullptr, [](void*) { puts("host function"); }, nullptr));
  say<<<1, 1>>>("pageable", 3);
  OK(cudaDeviceSynchronize());
}

CASE(overflow) {
  OK(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 4096));
  count_off<<<1, 512>>>();
  OK(cudaDeviceSynchronize());
}

static void expect_sticky_until_a_reset(cudaError_t error) {
  static cudaError_t told;
  void* memory;
  OK(cudaStreamAddCallback(
      nullptr, [](cudaStream_t, cudaError_t status, void*) { told = status; }, nullptr, 0));
  FAILS(cudaDeviceSynchronize(), error);
  EQUAL(told, error);
  FAILS(cudaMalloc(&memory, 4), error);
  FAILS(cudaStreamQuery(nullptr), error);
  OK(cudaDeviceReset());
  int* const number = new_number();
  add<<<1, 1>>>(number, 4);
  EQUAL(value_at(number), 4);
}

CASE(faults) {
  insist<<<1, 1>>>(1);
  insist<<<1, 1>>>(2);
  expect_sticky_until_a_reset(cudaErrorAssert);
  insist<<<1, 1>>>(1);
  give_up<<<1, 1>>>();
  expect_sticky_until_a_reset(cudaErrorLaunchFailure);
}

CASE(loss) {
  add<<<13, 1>>>(new_number(), 1);
  expect_sticky_until_a_reset(cudaErrorLaunchFailure);
}

CASE(start) {
  const cudaError_t first = cudaFree(nullptr);
  EQUAL(cudaFree(nullptr), first);
  printf("%s\n", cudaGetErrorName(first));
}
