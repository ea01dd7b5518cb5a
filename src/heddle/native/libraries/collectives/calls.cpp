// NCCL's C functions, and the groups that put their work off.
#include <stdio.h>
#include <string.h>

#include <algorithm>
#include <utility>

#include "forming.h"

using namespace heddle;
using namespace heddle::collectives;

struct ncclComm : Handled<0x6e63636c'636f6d6d> {
  struct ScaledSum {
    ncclDataType_t type;
    Factor factor;
  };

  explicit ncclComm(Applicant applicant) : applicant(applicant) {}

  const Applicant applicant;
  std::shared_ptr<Team> team;  // null until its group has ended
  std::map<int, ScaledSum> scaled_sums;
  int next_op = scaled_sum;
};

namespace {

struct Group {
  int depth = 0;
  std::vector<ncclComm*> joining;
  std::vector<Call> calls;
  std::optional<Fault> fault;  // of a call that was refused
};

thread_local Group group;

struct LastError {
  Mutex mutex;
  char text[512] = "";
};

template <class Body>
ncclResult_t result_of(Body body) {
  try {
    body();
    return ncclSuccess;
  } catch (...) {
    const Fault fault = current_fault();
    LastError& last = immortal<LastError>();
    Lock lock(last.mutex);
    // A program prints no more than the result's name, and all the ranks report the same cause.
    if (fault.result != ncclInvalidArgument && fault.message != last.text)
      fprintf(stderr, "heddle: NCCL: %s\n", fault.message.c_str());
    snprintf(last.text, sizeof last.text, "%s", fault.message.c_str());
    return fault.result;
  }
}

void require_argument(bool holds, const char* complaint) {
  if (!holds) fail(ncclInvalidArgument, "%s", complaint);
}

template <class T>
T& given(T* pointer) {
  require_argument(pointer, "a pointer is null");
  return *pointer;
}

ncclComm& comm_of(ncclComm_t handle) {
  ncclComm& comm = ncclComm::checked(handle, Fault{ncclInvalidArgument, "a stale handle"});
  require_argument(comm.team != nullptr, "the communicator is not ready, or could not be made");
  return comm;
}

void end_group() {
  Group ended = std::exchange(group, {});
  if (ended.fault) throw *ended.fault;
  for (const ncclComm* comm : ended.joining) announce(comm->applicant);
  for (ncclComm* comm : ended.joining) comm->team = await_team(comm->applicant);
  perform(ended.calls);
}

// `add` puts work in this thread's group. Outside a group, that work is done now.
template <class Add>
ncclResult_t grouped(Add add) {
  return result_of([&] {
    try {
      add();
    } catch (...) {
      group.fault = current_fault();
      if (group.depth) throw;
    }
    if (!group.depth) end_group();
  });
}

void join(ncclComm_t* result, int size, const ncclUniqueId& id, int rank, int device) {
  given(result) = nullptr;
  require_argument(0 <= rank && rank < size, "the rank is not below the number of ranks");
  group.joining.push_back(*result = new ncclComm({id, rank, size, device}));
}

ncclResult_t enqueue(Kind kind, const void* sent, void* received, size_t count, ncclDataType_t type,
                     ncclRedOp_t op, int peer, ncclComm_t handle, cudaStream_t stream) {
  return grouped([&] {
    const ncclComm& comm = comm_of(handle);
    const int rank = comm.applicant.rank, size = comm.applicant.size;
    require_argument(unsigned(type) < ncclNumTypes, "the data type is unknown");
    require_argument(0 <= peer && peer < size, "the root or the peer is not a rank");
    require_argument(count < (size_t(1) << 56) / size, "the count is too large");
    const bool sends = kind != Kind::receive && (kind != Kind::broadcast || rank == peer);
    const bool receives = kind != Kind::send && (kind != Kind::reduce || rank == peer);
    require_argument(!count || ((sent || !sends) && (received || !receives)), "a buffer is null");
    Operation operation = {{kind, int64_t(count), type, op, peer},
                           rank,
                           static_cast<const char*>(sent),
                           static_cast<char*>(received),
                           {}};
    if (unsigned(op) >= ncclNumOps) {
      const auto found = comm.scaled_sums.find(op);
      require_argument(found != comm.scaled_sums.end() && found->second.type == type,
                       "the operation is unknown, or is for another type");
      operation.op = scaled_sum, operation.factor = found->second.factor;
    }
    if (!count && operation.is_collective()) return;
    const OnDevice on(comm.applicant.device);
    cudaStreamCaptureStatus capture;
    check(cudaStreamIsCapturing(stream, &capture));
    if (capture && size > 1)
      fail(ncclInvalidUsage, "Heddle cannot capture a call among several ranks in a graph");
    group.calls.push_back({operation, comm.team, stream});
  });
}

ncclResult_t destroy(ncclComm_t handle, bool waits) {
  return result_of([&] {
    if (!handle) return;
    const std::unique_ptr<ncclComm> comm(
        &ncclComm::checked(handle, Fault{ncclInvalidArgument, "a stale handle"}));
    group.joining.erase(std::remove(group.joining.begin(), group.joining.end(), handle), group.joining.end());
    if (!comm->team) return;
    comm->team->leave(comm->applicant.rank, !waits);
    if (waits && !comm->team->state()) comm->team->synchronize();
  });
}

}  // namespace

ncclResult_t ncclGetVersion(int* version) {
  return result_of([&] { given(version) = NCCL_VERSION_CODE; });
}

const char* ncclGetErrorString(ncclResult_t result) {
  static constexpr const char* meanings[] = {"no error",
                                             "unhandled cuda error",
                                             "unhandled system error",
                                             "internal error",
                                             "invalid argument",
                                             "invalid usage",
                                             "another rank failed, or did not come",
                                             "in progress"};
  return unsigned(result) < ncclNumResults ? meanings[result] : "unknown result code";
}

const char* ncclGetLastError(ncclComm_t) { return immortal<LastError>().text; }

ncclResult_t ncclMemAlloc(void** memory, size_t bytes) {
  return result_of([&] { check(cudaMalloc(&given(memory), bytes)); });
}

ncclResult_t ncclMemFree(void* memory) {
  return result_of([&] { check(cudaFree(memory)); });
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  return result_of([&] { given(id) = new_id(); });
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int size, ncclUniqueId id, int rank) {
  return grouped([&] {
    int device;
    check(cudaGetDevice(&device));
    join(comm, size, id, rank, device);
  });
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int size, ncclUniqueId id, int rank, ncclConfig_t*) {
  return ncclCommInitRank(comm, size, id, rank);
}

ncclResult_t ncclCommInitAll(ncclComm_t* comms, int size, const int* devices) {
  return grouped([&] {
    int known;
    check(cudaGetDeviceCount(&known));
    require_argument(comms && size > 0, "there are no communicators");
    for (int rank = 0; rank < size; rank++)
      require_argument(unsigned(devices ? devices[rank] : rank) < unsigned(known),
                       "there is no such device; HEDDLE_LOGICAL_DEVICES gives more");
    const ncclUniqueId id = new_id();
    for (int rank = 0; rank < size; rank++)
      join(comms + rank, size, id, rank, devices ? devices[rank] : rank);
  });
}

ncclResult_t ncclCommFinalize(ncclComm_t comm) {
  return result_of([&] { comm_of(comm).team->synchronize(); });
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) { return destroy(comm, true); }
ncclResult_t ncclCommAbort(ncclComm_t comm) { return destroy(comm, false); }

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error) {
  return result_of([&] { given(error) = comm_of(comm).team->state(); });
}

ncclResult_t ncclCommCount(ncclComm_t comm, int* size) {
  return result_of([&] { given(size) = comm_of(comm).applicant.size; });
}

ncclResult_t ncclCommCuDevice(ncclComm_t comm, int* device) {
  return result_of([&] { given(device) = comm_of(comm).applicant.device; });
}

ncclResult_t ncclCommUserRank(ncclComm_t comm, int* rank) {
  return result_of([&] { given(rank) = comm_of(comm).applicant.rank; });
}

// Every buffer is reached alike, so there is nothing to prepare.
ncclResult_t ncclCommRegister(ncclComm_t comm, void* memory, size_t, void** handle) {
  return result_of([&] { comm_of(comm), given(handle) = memory; });
}

ncclResult_t ncclCommDeregister(ncclComm_t comm, void*) {
  return result_of([&] { comm_of(comm); });
}

ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t* op, void* scalar, ncclDataType_t type,
                                      ncclScalarResidence_t residence, ncclComm_t handle) {
  return result_of([&] {
    ncclComm& comm = comm_of(handle);
    require_argument(
        op && scalar && unsigned(type) < ncclNumTypes && unsigned(residence) <= ncclScalarHostImmediate,
        "the scalar is not valid");
    Factor factor;
    residence == ncclScalarDevice ? factor.pointer = scalar
                                  : memcpy(&factor.bits, scalar, facts_of(type).size);
    comm.scaled_sums[*op = ncclRedOp_t(comm.next_op++)] = {type, factor};
  });
}

ncclResult_t ncclRedOpDestroy(ncclRedOp_t op, ncclComm_t comm) {
  return result_of([&] {
    require_argument(comm_of(comm).scaled_sums.erase(op), "the operation was not made for this communicator");
  });
}

ncclResult_t ncclGroupStart() { return group.depth++, ncclSuccess; }

ncclResult_t ncclGroupEnd() {
  return result_of([] {
    if (!group.depth) fail(ncclInvalidUsage, "ncclGroupEnd has no ncclGroupStart");
    if (!--group.depth) end_group();
  });
}

ncclResult_t ncclAllReduce(const void* sent, void* received, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  return enqueue(Kind::all_reduce, sent, received, count, type, op, 0, comm, stream);
}

ncclResult_t ncclReduce(const void* sent, void* received, size_t count, ncclDataType_t type, ncclRedOp_t op,
                        int root, ncclComm_t comm, cudaStream_t stream) {
  return enqueue(Kind::reduce, sent, received, count, type, op, root, comm, stream);
}

ncclResult_t ncclReduceScatter(const void* sent, void* received, size_t count, ncclDataType_t type,
                               ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  return enqueue(Kind::reduce_scatter, sent, received, count, type, op, 0, comm, stream);
}

ncclResult_t ncclBroadcast(const void* sent, void* received, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  return enqueue(Kind::broadcast, sent, received, count, type, ncclSum, root, comm, stream);
}

ncclResult_t ncclBcast(void* memory, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                       cudaStream_t stream) {
  return ncclBroadcast(memory, memory, count, type, root, comm, stream);
}

ncclResult_t ncclAllGather(const void* sent, void* received, size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
  return enqueue(Kind::all_gather, sent, received, count, type, ncclSum, 0, comm, stream);
}

ncclResult_t ncclSend(const void* sent, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return enqueue(Kind::send, sent, nullptr, count, type, ncclSum, peer, comm, stream);
}

ncclResult_t ncclRecv(void* received, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return enqueue(Kind::receive, nullptr, received, count, type, ncclSum, peer, comm, stream);
}
