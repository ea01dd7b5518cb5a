// Launches that the guards must let through, and others that they must leave to the exact kernel.
#include "common.cuh"

namespace staged {
#include "staged.cuh"
}
namespace buffered {
#include "buffered.cuh"
}

constexpr int M = 128, N = 96, K = 1152;

// Its rows of blocks start over after `period` of them.
__global__ void repeating(const half* a, const half* b, float* c, int n, int k, int period) {
  const int top = blockIdx.y % period * 16, left = blockIdx.x * 16;
  const auto sums = warp_product<float, wmma::col_major>(a + top * k, b + left * k, k, k);
  wmma::store_matrix_sync(c + top * n + left, sums, n, wmma::mem_row_major);
}

// X = X * W is sound, since a block reads all of its rows before it stores any.
__global__ void in_place(half* x, const half* w) {
  constexpr int width = 64;
  const int top = blockIdx.x * 16, left = threadIdx.x / 32 * 16;
  const auto sums = warp_product<half>(x + top * width, w + left, width, width);
  __syncthreads();
  wmma::store_matrix_sync(x + top * width + left, sums, width, wmma::mem_row_major);
}

template <class Launch>
void check(const char* name, Launch launch) {
  Buffer<half> a(M * K, 1), b(N * K, 2);
  Buffer<float> c(M * K, 3);
  launch((half*)a, (half*)b, (float*)c);
  c.print(name);
}

void in_graphs() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  check("a captured graph, then updated", [&](half* a, half* b, float* c) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMemsetAsync(c, 0, M * N * 2, stream);
    buffered::gemm<<<dim3(N / 32, M / 32), 128, 0, stream>>>(a, b, c, M, N, K);
    cudaMemcpyAsync(c + M * N, c, M * N * 4, cudaMemcpyDefault, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
    cudaGraphLaunch(executable, stream);

    cudaGraphNode_t nodes[4];
    size_t count = 4;
    cudaGraphGetNodes(graph, nodes, &count);
    cudaKernelNodeParams parameters;
    if (count != 3 || cudaGraphKernelNodeGetParams(nodes[1], &parameters) ||
        parameters.func != (void*)buffered::gemm)
      abort();
    parameters.gridDim.y = 1;
    cudaGraphExecKernelNodeSetParams(executable, nodes[1], &parameters);
    cudaGraphLaunch(executable, stream);
    cudaStreamSynchronize(stream);
  });
  check("in the order of a stream", [&](half* a, half* b, float* c) {
    for (int turn = 0; turn < 3; turn++) {
      buffered::gemm<<<dim3(N / 32, M / 32), 128, 0, stream>>>(a, b, c, M, N, K);
      cudaMemcpyAsync(a, b + turn * K, K * 2, cudaMemcpyDefault, stream);
    }
    cudaStreamSynchronize(stream);
  });
  check("beside a capture", [&](half* a, half* b, float* c) {
    cudaStream_t other;
    cudaGraph_t graph;
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    staged::gemm<<<dim3(N / 32, M / 32), 128, 0, other>>>(a, b, c, M, N, K);
    cudaStreamEndCapture(stream, &graph);
  });
}

int main() {
  constexpr int tall = 1 << 18;
  Buffer<half> x(tall * 64, 1), w(64 * 64, 2);
  in_place<<<tall / 16, 128>>>(x, w);
  x.print("a factor in place");
  using staged::gemm;
  const dim3 grid(N / 32, M / 32);
  check("all of C", [&](half* a, half* b, float* c) { gemm<<<grid, 128>>>(a, b, c, M, N, K); });
  check("part of C", [&](half* a, half* b, float* c) { gemm<<<dim3(2, 3), 128>>>(a, b, c, M, N, K); });
  check("blocks to spare",
        [&](half* a, half* b, float* c) { buffered::gemm<<<dim3(7, 9), 128>>>(a, b, c, M, N, K); });
  check("one matrix twice", [&](half* a, half*, float* c) { gemm<<<grid, 128>>>(a, a, c, M, N, K); });
  check("each tile once",
        [&](half* a, half* b, float* c) { repeating<<<dim3(6, 8), 32>>>(a, b, c, N, K, 8); });
  in_graphs();

  check("each tile twice",
        [&](half* a, half* b, float* c) { repeating<<<dim3(6, 8), 32>>>(a, b, c, N, K, 4); });
  check("layers of blocks",
        [&](half* a, half* b, float* c) { gemm<<<dim3(3, 4, 2), 128>>>(a, b, c, M, N, K); });
  check("no k", [&](half* a, half* b, float* c) { gemm<<<grid, 128>>>(a, b, c, M, N, 0); });
  check("negative k", [&](half* a, half* b, float* c) { gemm<<<grid, 128>>>(a, b, c, M, N, -32); });
  check("ragged k", [&](half* a, half* b, float* c) { gemm<<<grid, 128>>>(a, b, c, M, N, K - 8); });
  check("tiny", [&](half* a, half* b, float* c) { buffered::gemm<<<1, 128>>>(a, b, c, 32, 32, 16); });
  check("another block", [&](half* a, half* b, float* c) {
    volatile int threads = 64;
    repeating<<<dim3(6, 8), threads / 2 * 3>>>(a, b, c, N, K, 8);
  });
  // One block reads all that it needs before it writes, so these have one right result.
  check("C over A", [&](half*, half* b, float* c) {
    memcpy(c, b, 32 * K * 2);
    gemm<<<1, 128>>>((half*)c, b, c, 32, 32, K);
  });
  check("C over B", [&](half* a, half*, float* c) {
    memcpy(c, a, 32 * K * 2);
    gemm<<<1, 128>>>(a, (half*)c, c + 16 * K - 8, 32, 32, K);
  });
  check("rows of C that overlap", [&](half* a, half* b, float* c) {
    memset(b, 0, N * K * 2);
    gemm<<<dim3(2, 1), 128>>>(a, b, c, 32, 32, K);
  });
  // A card stops here, and so this comes last.
  check("misaligned", [&](half* a, half* b, float* c) { gemm<<<grid, 128>>>(a + 1, b, c, M, N, K); });
}
