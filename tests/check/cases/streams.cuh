// Work in two streams that nothing orders.

struct TwoStreams {
  explicit TwoStreams(unsigned flags = cudaStreamDefault) {
    cudaStreamCreateWithFlags(&first, flags), cudaStreamCreateWithFlags(&second, flags);
    cudaEventCreate(&event);
  }
  void second_waits() { cudaEventRecord(event, first), cudaStreamWaitEvent(second, event); }

  cudaStream_t first, second;
  cudaEvent_t event;
};

__global__ void produce(int* x) {
  x[threadIdx.x] = threadIdx.x;  // ! stream-race
}
__global__ void consume(const int* x, int* out) {
  out[threadIdx.x] = x[threadIdx.x];  // ! stream-race
}
CASE(two_kernels) {
  Buffer<> x(32), out(32);
  TwoStreams streams;
  produce<<<1, 32, 0, streams.first>>>(x);
  if (!faulty) streams.second_waits();
  consume<<<1, 32, 0, streams.second>>>(x, out);
}

__global__ void overwrite(int* x, int value) {
  x[threadIdx.x] = value;  // ! stream-race
}
CASE(event_recorded_too_early) {
  Buffer<> x(32);
  TwoStreams streams;
  if (faulty) streams.second_waits();
  overwrite<<<1, 32, 0, streams.first>>>(x, 1);
  if (!faulty) streams.second_waits();
  overwrite<<<1, 32, 0, streams.second>>>(x, 2);
}

__global__ void square(int* x) {
  x[threadIdx.x] *= x[threadIdx.x];  // ! stream-race
}
CASE(kernel_and_an_earlier_fill) {
  Buffer<> x(64);
  TwoStreams streams;
  cudaMemsetAsync(x + 32, 0, 128, streams.first);  // ! stream-race
  square<<<1, faulty ? 33 : 32, 0, streams.second>>>(x);
}

__global__ void finish(int* x) {
  x[threadIdx.x] = 1;  // ! stream-race
}
CASE(copy_that_a_nonblocking_stream_escapes) {
  int host[32];
  Buffer<> x(32);
  TwoStreams streams(faulty ? cudaStreamNonBlocking : cudaStreamDefault);
  finish<<<1, 32, 0, streams.first>>>(x);
  cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost);  // ! stream-race
}

CASE(two_copies) {
  Buffer<> x(32), y(32), z(32);
  TwoStreams streams;
  cudaMemcpyAsync(y, x, 128, cudaMemcpyDeviceToDevice, streams.first);  // ! stream-race
  if (!faulty) cudaStreamSynchronize(streams.first);
  cudaMemcpyAsync(z, y, 128, cudaMemcpyDeviceToDevice, streams.second);  // ! stream-race
}

__global__ void use_scratch(int* x) {
  x[threadIdx.x] = 1;  // ! stream-race
}
CASE(freed_in_another_stream) {
  int* x;
  TwoStreams streams;
  cudaMallocAsync(&x, 128, streams.first);
  use_scratch<<<1, 32, 0, streams.first>>>(x);
  if (!faulty) streams.second_waits();
  cudaFreeAsync(x, streams.second);  // ! stream-race
}

__global__ void count_up(int* x) {
  x[threadIdx.x]++;  // ! stream-race
}
CASE(two_branches_of_a_graph) {
  Buffer<> x(32);
  TwoStreams streams;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(streams.first, cudaStreamCaptureModeGlobal);
  if (faulty) streams.second_waits();
  count_up<<<1, 32, 0, streams.first>>>(x);
  if (!faulty) streams.second_waits();
  count_up<<<1, 32, 0, streams.second>>>(x);
  cudaEventRecord(streams.event, streams.second), cudaStreamWaitEvent(streams.first, streams.event);
  cudaStreamEndCapture(streams.first, &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  for (int run = 0; run < 2; run++) cudaGraphLaunch(executable, run ? streams.first : streams.second);
}
