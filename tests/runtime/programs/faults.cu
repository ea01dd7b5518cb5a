// Kernels that fail. The tests check what they print.
#include <assert.h>
#include <signal.h>
#include <unistd.h>

#include "cases.h"

namespace demo {
__global__ void store(int* where) {
  if (blockIdx.x == 2) *where = 1;
}
}  // namespace demo

__global__ void insist(int bad) { assert(blockIdx.x * blockDim.x + threadIdx.x != bad); }

__global__ void give_up() {
  printf("last words\n");
  __trap();
}

static int* const nowhere = reinterpret_cast<int*>(0x1230);

static void expect_sticky(cudaError_t error) {
  void* memory;
  FAILS(cudaDeviceSynchronize(), error);
  FAILS(cudaMalloc(&memory, 4), error);
  FAILS(cudaStreamQuery(nullptr), error);
  insist<<<1, 1>>>(-1);
  EQUAL(cudaGetLastError(), error);
}

CASE(wild_pointer) {
  demo::store<<<4, 1>>>(nowhere);
  expect_sticky(cudaErrorIllegalAddress);
}

CASE(failed_assert) {
  insist<<<4, 50>>>(107);
  expect_sticky(cudaErrorAssert);
}

CASE(trap) {
  give_up<<<1, 1>>>();
  expect_sticky(cudaErrorLaunchFailure);
}

CASE(later_work_is_dropped_and_a_reset_recovers) {
  static int later;
  static bool called;
  static cudaError_t told;
  demo::store<<<4, 1>>>(nowhere);
  demo::store<<<4, 1>>>(&later);
  OK(cudaLaunchHostFunc(nullptr, [](void*) { called = true; }, nullptr));
  OK(cudaStreamAddCallback(
      nullptr, [](cudaStream_t, cudaError_t status, void*) { told = status; }, nullptr, 0));
  expect_sticky(cudaErrorIllegalAddress);
  EXPECT(later == 0 && !called && told == cudaErrorIllegalAddress);

  OK(cudaDeviceReset());
  int* value = zeros<int>(1);
  demo::store<<<4, 1>>>(value);
  EQUAL(value_at(value), 1);
}

static void fault_on_the_host() {
  insist<<<1, 1>>>(-1);
  OK(cudaDeviceSynchronize());
  *(volatile int*)nowhere = 1;
}

CASE(host_fault) { fault_on_the_host(); }

CASE(handled_host_fault) {
  signal(SIGSEGV, [](int) { _exit(42); });
  fault_on_the_host();
}
