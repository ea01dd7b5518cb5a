// Checks of what the runtime does around kernels: their messages, and their order.
#pragma once

#include <assert.h>

#include "expect.h"

__global__ void greet(double scale) {
  if (threadIdx.x == 37) printf("%s %d %.2f %llx\n", "thread", threadIdx.x, scale * threadIdx.x, 1ull << 40);
}

inline void check_printf() {
  const auto lines = captured(STDOUT_FILENO, [] {
    greet<<<3, 64>>>(0.25);
    finish_kernels();
  });
  expect("the number of lines", int(lines.size()), 3);
  for (const std::string& line : lines) {
    if (line != "thread 37 9.25 10000000000") fail_check("the kernel printed '" + line + "'");
  }
}

__global__ void insist(unsigned unlucky) { assert(threadIdx.x != unlucky); }

inline void check_assert() {
  insist<<<1, 64>>>(64);
  finish_kernels();
  cudaError_t error;
  const auto lines = captured(STDERR_FILENO, [&] {
    insist<<<1, 64>>>(13);
    error = cudaDeviceSynchronize();
  });
  if (error != cudaErrorAssert) fail_check(formatted("a false assertion gave %s", cudaGetErrorName(error)));
  for (const std::string& line : lines) {
    if (contains(line, "threadIdx.x != unlucky")) return;
  }
  fail_check("a false assertion was not printed");
}

__global__ void append_digit(unsigned* values, unsigned digit) {
  values[thread_in_grid()] = 10 * values[thread_in_grid()] + digit;
}

// Two streams take turns, each waiting for the other's event.
inline void check_streams_and_events() {
  constexpr int count = 1 << 16, turns = 8;
  OnDevice<unsigned> values(count);
  finish_kernels();
  unsigned* copy;
  MUST(cudaMallocHost(&copy, count * sizeof(unsigned)));
  cudaStream_t streams[2];
  cudaEvent_t events[turns];
  for (cudaStream_t& stream : streams) MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  for (int turn = 0; turn < turns; ++turn) {
    const cudaStream_t stream = streams[turn % 2];
    if (turn) MUST(cudaStreamWaitEvent(stream, events[turn - 1]));
    append_digit<<<count / 256, 256, 0, stream>>>(values.data, turn + 1);
    MUST(cudaEventCreate(&events[turn]));
    MUST(cudaEventRecord(events[turn], stream));
  }
  MUST(cudaStreamWaitEvent(streams[0], events[turns - 1]));
  MUST(cudaMemcpyAsync(copy, values.data, count * sizeof(unsigned), cudaMemcpyDeviceToHost, streams[0]));
  MUST(cudaStreamSynchronize(streams[0]));
  expect_each("values", copy, count, [](int) { return 12345678; });
  float milliseconds;
  MUST(cudaEventElapsedTime(&milliseconds, events[0], events[turns - 1]));
  if (!(milliseconds >= 0 && milliseconds < 60e3f))
    fail_check(formatted("the events are %g ms apart", milliseconds));
}
