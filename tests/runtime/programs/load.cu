// Many host threads at once, and long runs.
#include <sys/resource.h>

#include <atomic>
#include <thread>

#include "cases.h"

constexpr int threads = 16, count = 256;

__device__ int launches;
__constant__ int one = 1;

__global__ void add(int* data, int amount) {
  __shared__ int tile[count / 2];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = data[i];
  __syncthreads();
  data[i] = tile[threadIdx.x] + amount * one;
  if (i == 0) atomicAdd(&launches, 1);
}

static void launch(cudaStream_t stream, int* data, int amount) {
  add<<<2, count / 2, 0, stream>>>(data, amount);
}

template <class Work>
static void on_every_thread(Work work) {
  std::vector<std::thread> all;
  for (int thread = 0; thread < threads; thread++) all.emplace_back(work, thread);
  for (std::thread& each : all) each.join();
}

// Goes through two new streams, which an event and a host function join.
static void round_trip(int amount, unsigned flags) {
  cudaStream_t first, second;
  cudaEvent_t event;
  int *data, *result, seen = 0;
  OK(cudaStreamCreateWithFlags(&first, flags));
  OK(cudaStreamCreateWithFlags(&second, flags));
  OK(cudaEventCreate(&event));
  OK(cudaMallocHost(&result, count * sizeof(int)));
  OK(cudaMallocAsync(&data, count * sizeof(int), first));
  OK(cudaMemsetAsync(data, 0, count * sizeof(int), first));
  launch(first, data, amount);
  OK(cudaEventRecord(event, first));
  OK(cudaStreamDestroy(first));
  OK(cudaStreamWaitEvent(second, event));
  OK(cudaEventDestroy(event));
  launch(second, data, amount);
  OK(cudaMemcpyAsync(result, data, count * sizeof(int), cudaMemcpyDeviceToHost, second));
  OK(cudaFreeAsync(data, second));
  OK(cudaLaunchHostFunc(second, [](void* flag) { *static_cast<int*>(flag) = 1; }, &seen));
  OK(cudaStreamSynchronize(second));
  EQUAL(seen + result[0] + result[count - 1], 1 + 4 * amount);
  OK(cudaStreamDestroy(second));
  OK(cudaFreeHost(result));
}

static void replay(int* data, int times) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStream_t stream;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  launch(stream, data, 1);
  launch(stream, data, 2);
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph, 0));
  OK(cudaGraphDestroy(graph));
  for (int time = 0; time < times; time++) OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphExecDestroy(executable));
  OK(cudaStreamSynchronize(stream));
  OK(cudaStreamDestroy(stream));
}

CASE(sixteen_threads_make_use_and_destroy_everything) {
  constexpr int rounds = 40;
  on_every_thread([](int thread) {
    for (int round = 0; round < rounds; round++) {
      round_trip(thread + round, round % 2 ? cudaStreamNonBlocking : cudaStreamDefault);
      int* data;  // Waiting for the whole device is not allowed while other threads capture.
      OK(cudaMalloc(&data, count * sizeof(int)));
      OK(cudaMemset(data, 0, count * sizeof(int)));
      OK(cudaStreamSynchronize(cudaStreamLegacy));
      replay(data, 2);
      launch(cudaStreamPerThread, data, 10);
      launch(cudaStreamLegacy, data, 100);
      EQUAL(value_at(data + thread), 116);
      OK(cudaFree(data));
    }
  });
  int total;
  OK(cudaMemcpyFromSymbol(&total, launches, sizeof total));
  EQUAL(total, threads * rounds * 8);
}

CASE(sixteen_threads_share_streams_and_events) {
  constexpr int streams = 5, rounds = 200;
  cudaStream_t stream[streams];
  cudaEvent_t event[streams];
  int* data = zeros<int>(streams * count);
  for (int i = 0; i < streams; i++) OK(cudaStreamCreate(&stream[i]));
  for (int i = 0; i < streams; i++) OK(cudaEventCreate(&event[i]));
  on_every_thread([&](int thread) {
    for (int round = 0; round < rounds; round++) {
      const int own = (thread + round) % streams, other = (thread * round) % streams;
      OK(cudaStreamWaitEvent(stream[own], event[other]));
      launch(stream[own], data + own * count, 1);
      OK(cudaEventRecord(event[own], stream[own]));
      if (round % 16 == thread) OK(cudaEventSynchronize(event[other]));
      const cudaError_t state = round % 2 ? cudaStreamQuery(stream[other]) : cudaEventQuery(event[other]);
      EXPECT(state == cudaSuccess || state == cudaErrorNotReady);
    }
  });
  for (int value : download(data, streams * count)) EQUAL(value, threads * rounds / streams);
}

// After a tenth of the steps, the peak may grow by no more than 2 MiB.
template <class Step>
static void expect_flat_memory(int steps, Step step) {
  long peaks[2];
  for (int part = 0; part < 2; part++) {
    for (int i = 0; i < steps / 10 * (part ? 9 : 1); i++) step();
    OK(cudaDeviceSynchronize());
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    peaks[part] = usage.ru_maxrss;
  }
  EQUAL((peaks[1] - peaks[0]) / 2048, 0);
}

CASE(flat_memory_over_a_million_launches_that_nothing_waits_for) {
  int* data = zeros<int>(count);
  expect_flat_memory(1000000, [&] { launch(nullptr, data, 1); });
  EQUAL(value_at(data), 1000000);
}

CASE(flat_memory_over_streams_that_wait_for_each_other) {
  int* data = zeros<int>(count);
  cudaStream_t stream[2];
  cudaEvent_t event;
  for (cudaStream_t& each : stream) OK(cudaStreamCreate(&each));
  OK(cudaEventCreate(&event));
  expect_flat_memory(100000, [&] {
    for (cudaStream_t each : stream) {
      OK(cudaStreamWaitEvent(each, event));
      launch(each, data, 1);
      OK(cudaEventRecord(event, each));
    }
  });
  EQUAL(value_at(data), 200000);
}

CASE(flat_memory_over_objects_that_come_and_go) {
  int* data = zeros<int>(count);
  expect_flat_memory(30000, [&] {
    round_trip(1, cudaStreamDefault);
    replay(data, 1);
    std::thread([&] { launch(cudaStreamPerThread, data, 1); }).join();
    OK(cudaFree(zeros<int>(count)));
  });
  EQUAL(value_at(data), 4 * 30000);
}
