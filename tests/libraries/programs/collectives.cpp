// Every collective, type and operation. Arguments: how many ranks this process holds; `threads` for a thread
// each, or `groups`; and perhaps a mistake to make. With -DWITH_MPI, the processes share one communicator.
#include <nccl.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

constexpr size_t count = 1031;
int size;
std::atomic<int> checks;

void expect(bool holds, const char* what, int type = -1, int op = -1) {
  checks++;
  if (!holds) std::printf("failed: %s, type %d, op %d\n", what, type, op);
}
#define OK(call) expect((call) == ncclSuccess, #call)

struct Rank {
  int number, device;
  ncclComm_t comm;
  cudaStream_t stream;
  char *sent, *received;
};

// Their sums and products are exact even in fp8.
int value_of(int rank, size_t index) { return (index + rank) % size ? 1 : index % 3; }

template <class T>
struct Trial {
  ncclDataType_t type;
  std::vector<Rank>& ranks;

  // The inputs arrive late, and the outputs are read, in stream order alone.
  template <class Call, class Wanted>
  void run(const char* what, int op, size_t outputs, Call call, Wanted wanted, bool in_place = false) {
    std::vector<std::vector<T>> inputs(ranks.size()), results(ranks.size(), std::vector<T>(outputs));
    for (size_t i = 0; i < ranks.size(); i++) {
      const Rank& rank = ranks[i];
      for (size_t index = 0; index < count * size; index++)
        inputs[i].push_back(T(float(value_of(rank.number, index))));
      cudaSetDevice(rank.device);
      cudaMemsetAsync(rank.received, 0, count * size * 8, rank.stream);
      cudaMemcpyAsync(rank.sent, inputs[i].data(), count * size * sizeof(T), cudaMemcpyHostToDevice,
                      rank.stream);
    }
    OK(ncclGroupStart());
    for (Rank& rank : ranks) call(rank);
    OK(ncclGroupEnd());
    for (size_t i = 0; i < ranks.size(); i++) {
      const Rank& rank = ranks[i];
      cudaMemcpyAsync(results[i].data(), in_place ? rank.sent : rank.received, outputs * sizeof(T),
                      cudaMemcpyDeviceToHost, rank.stream);
      bool is_right = !cudaStreamSynchronize(rank.stream);
      for (size_t index = 0; index < outputs; index++)
        is_right &= float(results[i][index]) == float(T(float(wanted(rank.number, index))));
      expect(is_right, what, type, op);
    }
  }

  void reductions(int op) {
    const auto total = [&](size_t index) {
      double result = op == ncclProd ? 1 : op == ncclMin ? 9 : 0;
      for (int rank = 0; rank < size; rank++) {
        const double x = value_of(rank, index) * (op == ncclNumOps ? rank % 2 + 1 : 1);
        result = op == ncclProd  ? result * x
                 : op == ncclMax ? std::max(result, x)
                 : op == ncclMin ? std::min(result, x)
                                 : result + x;
      }
      return op == ncclAvg ? result / size : result;
    };
    const auto with_op = [&](auto call) {
      return [=](Rank& rank) {
        ncclRedOp_t chosen = ncclRedOp_t(op);
        T factor = T(float(rank.number % 2 + 1));
        if (op == ncclNumOps)
          OK(ncclRedOpCreatePreMulSum(&chosen, &factor, type, ncclScalarHostImmediate, rank.comm));
        OK(call(rank, chosen));
        if (op == ncclNumOps) OK(ncclRedOpDestroy(chosen, rank.comm));
      };
    };
    const auto everywhere = [&](int, size_t index) { return total(index); };
    run("all-reduce", op, count, with_op([&](Rank& r, auto op) {
          return ncclAllReduce(r.sent, r.received, count, type, op, r.comm, r.stream);
        }),
        everywhere);
    run("all-reduce in place", op, count, with_op([&](Rank& r, auto op) {
          return ncclAllReduce(r.sent, r.sent, count, type, op, r.comm, r.stream);
        }),
        everywhere, true);
    run("reduce", op, count, with_op([&](Rank& r, auto op) {
          return ncclReduce(r.sent, r.received, count, type, op, size - 1, r.comm, r.stream);
        }),
        [&](int rank, size_t index) { return rank == size - 1 ? total(index) : 0; });
    run("reduce-scatter", op, count, with_op([&](Rank& r, auto op) {
          return ncclReduceScatter(r.sent, r.received, count, type, op, r.comm, r.stream);
        }),
        [&](int rank, size_t index) { return total(rank * count + index); });
  }

  void all() {
    for (int op = 0; op <= ncclNumOps; op++) reductions(op);
    run(
        "broadcast", -1, count,
        [&](Rank& r) { OK(ncclBroadcast(r.sent, r.received, count, type, size / 2, r.comm, r.stream)); },
        [](int, size_t index) { return value_of(size / 2, index); });
    run(
        "all-gather", -1, count * size,
        [&](Rank& r) { OK(ncclAllGather(r.sent, r.received, count, type, r.comm, r.stream)); },
        [](int, size_t index) { return value_of(index / count, index % count); });
    const auto all_to_all = [&](Rank& r) {
      for (int peer = 0; peer < size; peer++) {
        OK(ncclSend(r.sent + peer * count * sizeof(T), count, type, peer, r.comm, r.stream));
        OK(ncclRecv(r.received + peer * count * sizeof(T), count, type, peer, r.comm, r.stream));
      }
    };
    run("send and receive", -1, count * size, all_to_all,
        [](int rank, size_t index) { return value_of(index / count, rank * count + index % count); });
  }
};

template <class... Types>
void try_each(std::vector<Rank>& ranks) {
  int type = 0;
  (Trial<Types>{ncclDataType_t(type++), ranks}.all(), ...);
  const Rank& r = ranks[0];
  expect(ncclAllReduce(r.sent, r.sent, 1, ncclNumTypes, ncclSum, r.comm, 0) == ncclInvalidArgument,
         "a bad type");
  expect(ncclAllReduce(r.sent, r.sent, 1, ncclInt, ncclRedOp_t(99), r.comm, 0) == ncclInvalidArgument,
         "a bad operation");
  expect(ncclSend(r.sent, 1, ncclInt, size, r.comm, 0) == ncclInvalidArgument, "a bad peer");
  OK(ncclAllReduce(r.sent, r.sent, 0, ncclInt, ncclSum, r.comm, 0));
  expect(ncclGroupEnd() == ncclInvalidUsage, "an end with no start");
}

// The last rank makes it. Each of the others prints what it is told.
void blunder(Rank& r, const std::string& mistake) {
  const bool errs = r.number == size - 1;
  if (errs && (mistake == "absent" || mistake == "late" || mistake == "watchdog"))
    std::this_thread::sleep_for(std::chrono::seconds(3));
  if (errs && mistake == "late") ncclAllReduce(r.sent, r.received, 1, ncclInt, ncclSum, r.comm, r.stream);
  if (errs && mistake != "count" && mistake != "lengths") return;
  if (mistake == "watchdog")
    std::thread([comm = r.comm] {
      std::this_thread::sleep_for(std::chrono::seconds(1)), ncclCommAbort(comm);
    }).detach();
  ncclResult_t later = ncclSuccess,
               result = mistake != "lengths" ? ncclAllReduce(r.sent, r.received, errs ? 2 : 1, ncclInt,
                                                             ncclSum, r.comm, r.stream)
                        : errs               ? ncclSend(r.sent, 1, ncclInt, 0, r.comm, r.stream)
                                             : ncclRecv(r.received, 2, ncclInt, size - 1, r.comm, r.stream);
  if (mistake == "watchdog") r.comm = nullptr;
  ncclCommGetAsyncError(r.comm, &later);
  if (!errs) std::printf("result %d, then %d\n", result, later);
}

void drive(std::vector<Rank> ranks, ncclUniqueId id, const char* mistake) {
  OK(ncclGroupStart());
  for (Rank& rank : ranks) {
    cudaSetDevice(rank.device);
    cudaStreamCreateWithFlags(&rank.stream, cudaStreamNonBlocking);
    cudaMalloc(&rank.sent, count * size * 8), cudaMalloc(&rank.received, count * size * 8);
    OK(ncclCommInitRank(&rank.comm, size, id, rank.number));
  }
  OK(ncclGroupEnd());
  if (mistake) {
    blunder(ranks[0], mistake);
  } else {
    try_each<int8_t, uint8_t, int32_t, uint32_t, int64_t, uint64_t, __half, float, double, __nv_bfloat16,
             __nv_fp8_e4m3, __nv_fp8_e5m2>(ranks);
  }
  for (Rank& rank : ranks)
    OK((mistake ? ncclCommAbort : ncclCommDestroy)(rank.comm)), cudaFree(rank.sent), cudaFree(rank.received);
}

int main(int, char** words) {
  int process = 0, processes = 1;
  ncclUniqueId id;
  OK(ncclGetUniqueId(&id));
#ifdef WITH_MPI
  int granted;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
  MPI_Comm_rank(MPI_COMM_WORLD, &process), MPI_Comm_size(MPI_COMM_WORLD, &processes);
  MPI_Bcast(&id, sizeof id, MPI_BYTE, processes - 1, MPI_COMM_WORLD);
#endif
  const int held = std::atoi(words[1]);
  size = held * processes;
  std::vector<Rank> ranks;
  for (int i = 0; i < held; i++) ranks.push_back({i * processes + process, i});
  if (std::strcmp(words[2], "threads")) {
    drive(ranks, id, words[3]);
  } else {
    std::vector<std::thread> threads;
    for (const Rank& rank : ranks) threads.emplace_back(drive, std::vector{rank}, id, words[3]);
    for (std::thread& thread : threads) thread.join();
  }
  if (!words[3]) std::printf("%d checks\n", checks.load());
#ifdef WITH_MPI
  MPI_Finalize();
#endif
}
