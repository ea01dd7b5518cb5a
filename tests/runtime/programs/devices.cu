// Three logical devices, which must behave as three cards would.
#include "ordering.h"

__device__ int counter = 5;
__device__ int* where = &counter;
__constant__ int step = 1;
__managed__ int everyones;

__device__ __noinline__ int count_calls() {
  static int calls;
  return ++calls;
}

__global__ void advance(int* out) {
  *where += step;
  out[0] = counter;
  out[1] = count_calls();
  everyones++;
}

static std::vector<int> advance_on(int device) {
  OK(cudaSetDevice(device));
  int* out = zeros<int>(2);
  advance<<<1, 1>>>(out);
  return download(out, 2);
}

CASE(describe) {
  int count;
  const cudaError_t error = cudaGetDeviceCount(&count);
  printf("%s, %d devices\n", cudaGetErrorName(error), count);
}

CASE(each_device_has_its_own_variables) {
  using Pair = std::vector<int>;
  EXPECT(advance_on(1) == Pair({6, 1}));
  OK(cudaSetDevice(0));
  const int ten = 10;
  OK(cudaMemcpyToSymbol(step, &ten, sizeof ten));
  EXPECT(advance_on(0) == Pair({15, 1}));
  EXPECT(advance_on(2) == Pair({6, 1}));
  EXPECT(advance_on(1) == Pair({7, 2}));
  EXPECT(advance_on(0) == Pair({25, 2}));
  int* address;
  OK(cudaGetSymbolAddress((void**)&address, counter));
  EQUAL(value_at(address), 25);

  OK(cudaSetDevice(1));
  OK(cudaDeviceReset());
  EXPECT(advance_on(1) == Pair({6, 1}));
  EXPECT(advance_on(0) == Pair({35, 3}));
}

CASE(managed_variables_are_shared) {
  everyones = 10;
  for (int device = 0; device < 3; device++) advance_on(device);
  EQUAL(everyones, 13);
}

CASE(a_device_waits_only_for_its_own_work) {
  OK(cudaSetDevice(1));
  int* number = new_number();
  OK(cudaSetDevice(0));
  cudaStream_t stream = new_stream();
  Gate gate(0);
  OK(cudaSetDevice(1));
  append_digit<<<1, 1>>>(number, 4);
  OK(cudaDeviceSynchronize());
  EQUAL(value_at(number), 4);
  append_digit<<<1, 1, 0, stream>>>(number, 4);
  EQUAL(cudaGetLastError(), cudaErrorInvalidResourceHandle);
  gate.is_open = true;
  OK(cudaSetDevice(0));
  OK(cudaDeviceSynchronize());
}

CASE(peers) {
  int *first = new_number(), can;
  append_digit<<<1, 1>>>(first, 7);
  OK(cudaSetDevice(2));
  int* second = new_number();
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, second));
  EQUAL(attributes.device, 2);
  OK(cudaMemcpyPeer(second, 2, first, 0, sizeof(int)));
  EQUAL(value_at(second), 7);
  FAILS(cudaMemcpyPeer(second, 3, first, 0, sizeof(int)), cudaErrorInvalidDevice);

  OK(cudaDeviceCanAccessPeer(&can, 2, 0));
  EQUAL(can, 1);
  OK(cudaDeviceGetP2PAttribute(&can, cudaDevP2PAttrNativeAtomicSupported, 2, 0));
  EQUAL(can, 1);
  OK(cudaDeviceEnablePeerAccess(0, 0));
  FAILS(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessAlreadyEnabled);
  append_digit<<<1, 1>>>(first, 8);
  EQUAL(value_at(first), 78);
  OK(cudaDeviceDisablePeerAccess(0));
  FAILS(cudaDeviceDisablePeerAccess(0), cudaErrorPeerAccessNotEnabled);

  OK(cudaDeviceReset());
  FAILS(cudaFree(second), cudaErrorInvalidValue);
  EQUAL(value_at(first), 78);
}

CASE(a_graph_spans_devices) {
  int* number = new_number();
  cudaStream_t first = new_stream();
  cudaEvent_t fork = new_event();
  OK(cudaSetDevice(1));
  OK(cudaDeviceEnablePeerAccess(0, 0));
  cudaStream_t second = new_stream();
  cudaEvent_t join = new_event();
  OK(cudaSetDevice(0));
  cudaGraphExec_t executable = instantiate(capture(first, [&] {
    append_digit<<<1, 1, 0, first>>>(number, 1);
    OK(cudaEventRecord(fork, first));
    OK(cudaSetDevice(1));
    OK(cudaStreamWaitEvent(second, fork));
    append_digit<<<1, 1, 0, second>>>(number, 2);
    OK(cudaEventRecord(join, second));
    OK(cudaSetDevice(0));
    OK(cudaStreamWaitEvent(first, join));
    append_digit<<<1, 1, 0, first>>>(number, 3);
  }));
  OK(cudaGraphLaunch(executable, first));
  run(executable, second);
  EQUAL(value_at(number), 123123);
}

__global__ void stop() { __trap(); }

CASE(a_fault_stops_every_device_until_one_is_reset) {
  new_number();
  OK(cudaSetDevice(1));
  stop<<<1, 1>>>();
  EXPECT(cudaDeviceSynchronize() != cudaSuccess);
  OK(cudaDeviceReset());
  cudaGetLastError();
  EQUAL(advance_on(0)[0], 6);
}
