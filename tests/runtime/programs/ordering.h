// For cases about the order of work.
#pragma once

#include <unistd.h>

#include <atomic>

#include "cases.h"

__global__ void append_digit(int* number, int digit) { *number = *number * 10 + digit; }
__global__ void add(int* total, int value) { *total += value; }

// Holds a stream up until it is opened.
struct Gate {
  explicit Gate(cudaStream_t stream) {
    OK(cudaLaunchHostFunc(
        stream,
        [](void* gate) {
          while (!static_cast<Gate*>(gate)->is_open) usleep(100);
        },
        this));
  }
  std::atomic<bool> is_open{false};
};

inline cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t stream;
  OK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline cudaEvent_t new_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event;
  OK(cudaEventCreateWithFlags(&event, flags));
  return event;
}

// A card may wait for all its work before it loads a kernel, so load it before closing any gate.
inline int* new_number() {
  int* number = zeros<int>(1);
  append_digit<<<1, 1>>>(number, 0);
  OK(cudaDeviceSynchronize());
  return number;
}

inline size_t node_count(cudaGraph_t graph) {
  size_t count;
  OK(cudaGraphGetNodes(graph, nullptr, &count));
  return count;
}

inline cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags = 0) {
  cudaGraphExec_t executable;
  OK(cudaGraphInstantiate(&executable, graph, flags));
  return executable;
}

inline void run(cudaGraphExec_t executable, cudaStream_t stream = 0) {
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaStreamSynchronize(stream));
}

template <class Body>
cudaGraph_t capture(cudaStream_t stream, Body body) {
  cudaGraph_t graph;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  body();
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

// The number, which then starts again from zero.
inline int take(int* number) {
  const int value = value_at(number);
  OK(cudaMemset(number, 0, sizeof(int)));
  OK(cudaDeviceSynchronize());
  return value;
}
