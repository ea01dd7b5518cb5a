// The order of work within and between streams.
#include <thread>

#include "ordering.h"

CASE(the_legacy_stream_is_ordered_with_blocking_streams) {
  int* number = new_number();
  cudaStream_t first = new_stream(), second = new_stream();
  Gate gate(first);
  append_digit<<<1, 1, 0, first>>>(number, 1);
  append_digit<<<1, 1>>>(number, 2);
  append_digit<<<1, 1, 0, second>>>(number, 3);
  append_digit<<<1, 1, 0, cudaStreamLegacy>>>(number, 4);
  append_digit<<<1, 1, 0, cudaStreamPerThread>>>(number, 5);
  EQUAL(cudaStreamQuery(second), cudaErrorNotReady);
  OK(cudaGetLastError());
  gate.is_open = true;
  EQUAL(value_at(number), 12345);
}

CASE(a_non_blocking_stream_passes_the_legacy_stream) {
  int* number = new_number();
  cudaStream_t stream = new_stream(cudaStreamNonBlocking);
  Gate gate(nullptr);
  append_digit<<<1, 1>>>(number, 2);
  append_digit<<<1, 1, 0, stream>>>(number, 1);
  OK(cudaStreamSynchronize(stream));
  gate.is_open = true;
  EQUAL(value_at(number), 12);
}

CASE(each_thread_has_its_own_stream_and_last_error) {
  int* number = new_number();
  std::atomic<int> step{0};
  std::thread other([&] {
    OK(cudaStreamSynchronize(cudaStreamPerThread));
    for (step = 1; step != 2;) usleep(100);
    OK(cudaPeekAtLastError());
    append_digit<<<1, 1, 0, cudaStreamPerThread>>>(number, 1);
    OK(cudaStreamSynchronize(cudaStreamPerThread));
    for (step = 3; step != 4;) usleep(100);
  });
  while (step != 1) usleep(100);
  Gate gate(cudaStreamPerThread);
  append_digit<<<1, 1, 0, cudaStreamPerThread>>>(number, 2);
  EQUAL(cudaSetDevice(-3), cudaErrorInvalidDevice);
  for (step = 2; step != 3;) usleep(100);
  gate.is_open = true;
  step = 4;
  other.join();
  EQUAL(value_at(number), 12);
}

CASE(a_wait_is_for_the_recording_made_before_it) {
  int* number = new_number();
  cudaStream_t first = new_stream(cudaStreamNonBlocking), second = new_stream(cudaStreamNonBlocking);
  cudaStream_t idle = new_stream(cudaStreamNonBlocking);
  cudaEvent_t event = new_event();
  Gate gate(first);
  append_digit<<<1, 1, 0, first>>>(number, 1);
  OK(cudaEventRecord(event, first));
  OK(cudaStreamWaitEvent(second, event));
  OK(cudaEventRecord(event, idle));
  OK(cudaEventSynchronize(event));
  OK(cudaEventDestroy(event));
  append_digit<<<1, 1, 0, second>>>(number, 2);
  OK(cudaStreamDestroy(first));
  gate.is_open = true;
  OK(cudaStreamSynchronize(second));
  EQUAL(value_at(number), 12);
}

CASE(events_are_timed_only_once_they_are_done) {
  cudaEvent_t start = new_event(), end = new_event(), untimed = new_event(cudaEventDisableTiming);
  float elapsed = -1;
  OK(cudaEventQuery(start));
  FAILS(cudaEventElapsedTime(&elapsed, start, end), cudaErrorInvalidResourceHandle);
  OK(cudaEventRecord(start));
  OK(cudaEventRecord(untimed));
  Gate gate(nullptr);
  OK(cudaEventRecord(end));
  EQUAL(cudaEventQuery(end), cudaErrorNotReady);
  EQUAL(cudaEventElapsedTime(&elapsed, start, end), cudaErrorNotReady);
  gate.is_open = true;
  OK(cudaEventSynchronize(end));
  OK(cudaEventElapsedTime(&elapsed, start, end));
  EXPECT(elapsed > 0);
  FAILS(cudaEventElapsedTime(&elapsed, start, untimed), cudaErrorInvalidResourceHandle);
}

CASE(a_pageable_source_may_change_once_the_copy_is_queued) {
  int *number = new_number(), source = 7;
  cudaStream_t stream = new_stream();
  Gate gate(stream);
  OK(cudaMemcpyAsync(number, &source, sizeof source, cudaMemcpyHostToDevice, stream));
  source = 8;
  gate.is_open = true;
  EQUAL(value_at(number), 7);
}

CASE(work_proceeds_while_the_host_only_polls) {
  int* total = zeros<int>(1);
  for (int i = 0; i < 5000; i++) add<<<1, 1>>>(total, i);
  while (cudaStreamQuery(nullptr) == cudaErrorNotReady) usleep(100);
  EQUAL(value_at(total), 4999 * 2500);
}

CASE(a_callback_is_told_its_stream) {
  cudaStream_t stream = new_stream(), told = nullptr;
  auto remember = [](cudaStream_t stream, cudaError_t status, void* result) {
    OK(status);
    *static_cast<cudaStream_t*>(result) = stream;
  };
  OK(cudaStreamAddCallback(stream, remember, &told, 0));
  OK(cudaStreamSynchronize(stream));
  EQUAL(told, stream);
}

CASE(a_host_function_may_not_wait_for_the_device) {
  cudaError_t result = cudaSuccess;
  OK(cudaLaunchHostFunc(
      nullptr, [](void* out) { *static_cast<cudaError_t*>(out) = cudaDeviceSynchronize(); }, &result));
  OK(cudaDeviceSynchronize());
  EQUAL(result, cudaErrorNotPermitted);
}

CASE(priorities_are_clamped) {
  int least, greatest, priority;
  unsigned flags;
  cudaStream_t stream;
  OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -1000));
  OK(cudaStreamGetPriority(stream, &priority));
  OK(cudaStreamGetFlags(stream, &flags));
  EXPECT(greatest < least && priority == greatest && flags == cudaStreamNonBlocking);
  FAILS(cudaStreamCreateWithFlags(&stream, 77), cudaErrorInvalidValue);
}

CASE(stale_handles_are_refused) {
  cudaStream_t stream = new_stream(), survivor = new_stream();
  cudaEvent_t event = new_event();
  OK(cudaStreamDestroy(stream));
  OK(cudaEventDestroy(event));
  new_stream();
  new_event();
  FAILS(cudaStreamSynchronize(stream), cudaErrorInvalidResourceHandle);
  FAILS(cudaStreamDestroy(stream), cudaErrorInvalidResourceHandle);
  FAILS(cudaStreamDestroy(nullptr), cudaErrorInvalidResourceHandle);
  FAILS(cudaEventRecord(event), cudaErrorInvalidResourceHandle);
  FAILS(cudaEventDestroy(event), cudaErrorInvalidResourceHandle);
  add<<<1, 1, 0, stream>>>(nullptr, 1);
  EQUAL(cudaGetLastError(), cudaErrorInvalidResourceHandle);
  OK(cudaDeviceReset());
  FAILS(cudaStreamQuery(survivor), cudaErrorInvalidResourceHandle);
  EQUAL(value_at(new_number()), 0);
}
