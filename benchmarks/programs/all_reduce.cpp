// Times MPI_Allreduce and ncclAllReduce of as many floats as each argument says. The first process prints.
#include <mpi.h>
#include <nccl.h>

#include "best_time.h"

int main(int count, char** words) {
  int rank, size;
  ncclUniqueId id;
  ncclComm_t comm;
  MPI_Init(nullptr, nullptr), MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank) std::freopen("/dev/null", "w", stdout);
  ncclGetUniqueId(&id), MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  if (ncclCommInitRank(&comm, size, id, rank)) return 1;
  for (int i = 1; i < count; i++) {
    const int length = std::atoi(words[i]);
    std::vector<float> sent(length, 1), received(length);
    float *in, *out;
    cudaMalloc(&in, 4 * length), cudaMalloc(&out, 4 * length),
        cudaMemcpy(in, sent.data(), 4 * length, cudaMemcpyHostToDevice);
    print_best_times(
        9, 10,
        {[&] { MPI_Allreduce(sent.data(), received.data(), length, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD); },
         [&] { ncclAllReduce(in, out, length, ncclFloat, ncclSum, comm, nullptr); }});
    cudaMemcpy(sent.data(), out, 4 * length, cudaMemcpyDeviceToHost);
    if (sent != received) return 1;
  }
  ncclCommDestroy(comm), MPI_Finalize();
}
