#include "mpi.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <memory>

namespace heddle::collectives {
namespace {

constexpr int any_source = -1, notice_tag = 32749, serialised_threads = 2;
constexpr size_t largest_message = 1 << 30;
constexpr int ring_tag = 2 * most_local_ranks * most_local_ranks;  // above those of transfers

struct alignas(8) Status {
  int source;
  char rest[60];
};

// Calls are made one at a time, from the program's own threads.
class Library {
 public:
  static Library& get() { return immortal<Library>(); }

  Library() {
    if (dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world")) {
      code_ = RTLD_DEFAULT;
    } else if (dlsym(RTLD_DEFAULT, "MPI_Init") || !(code_ = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL))) {
      fail(ncclSystemError, "ranks in several processes need Open MPI, whose library is libmpi.so.40");
    }
    world = symbol("ompi_mpi_comm_world"), byte = symbol("ompi_mpi_byte");
    int is_started, granted;
    call("MPI_Initialized", &is_started);
    if (is_started) return;
    call("MPI_Init_thread", nullptr, nullptr, serialised_threads, &granted);
    atexit([] { get().unless_ended("MPI_Finalize"); });
  }

  void* symbol(const char* name) const {
    void* found = dlsym(code_, name);
    if (!found) fail(ncclSystemError, "this MPI lacks %s", name);
    return found;
  }

  template <class... Arguments>
  int attempt(const char* name, Arguments... arguments) {
    Lock lock(mutex_);
    void*& function = functions_[name];
    if (!function) function = symbol(name);
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) {
    if (const int error = attempt(name, arguments...)) {
      char text[1024];
      int length;
      attempt("MPI_Error_string", error, +text, &length);
      fail(ncclRemoteError, "%s failed: %s", name, text);
    }
  }

  bool has_ended() {
    int answer;
    return attempt("MPI_Finalized", &answer) || answer;
  }

  template <class... Arguments>
  void unless_ended(const char* name, Arguments... arguments) {
    if (!has_ended()) attempt(name, arguments...);
  }

  int bytes_in(Status& status) {
    int bytes;
    call("MPI_Get_count", &status, byte, &bytes);
    return bytes;
  }

  void *world, *byte;

 private:
  void* code_;
  Mutex mutex_;
  std::map<const char*, void*> functions_;
};

Library& mpi() {
  if (Library::get().has_ended())
    fail(ncclInvalidUsage, "MPI_Finalize has been called, and these ranks need MPI");
  return Library::get();
}

int number_in(const char* variable) { return getenv(variable) ? atoi(getenv(variable)) : -1; }

}  // namespace

int launched_rank() { return number_in("OMPI_COMM_WORLD_RANK"); }
bool has_other_processes() { return number_in("OMPI_COMM_WORLD_SIZE") > 1; }

void send_notice(int process, const std::vector<int64_t>& words) {
  // Nobody waits for it to arrive, so its words are never freed.
  const auto* kept = new std::vector<int64_t>(words);
  void* request;
  mpi().call("MPI_Isend", kept->data(), int(8 * kept->size()), mpi().byte, process, notice_tag, mpi().world,
             &request);
  mpi().call("MPI_Request_free", &request);
}

std::vector<int64_t> take_notice() {
  Status status;
  int has_come;
  mpi().call("MPI_Iprobe", any_source, notice_tag, mpi().world, &has_come, &status);
  std::vector<int64_t> words(has_come ? mpi().bytes_in(status) / 8 : 0);
  if (has_come)
    mpi().call("MPI_Recv", words.data(), int(8 * words.size()), mpi().byte, status.source, notice_tag,
               mpi().world, &status);
  return words;
}

Processes::Processes(const std::vector<int>& members)
    : size_(members.size()),
      own_(std::find(members.begin(), members.end(), launched_rank()) - members.begin()) {
  void *everyone, *group;
  mpi().call("MPI_Comm_group", mpi().world, &everyone);
  mpi().call("MPI_Group_incl", everyone, int(members.size()), members.data(), &group);
  mpi().call("MPI_Comm_create_group", mpi().world, group, notice_tag + 1, &communicator_);
  mpi().call("MPI_Comm_set_errhandler", communicator_, mpi().symbol("ompi_mpi_errors_return"));
  for (void** each : {&group, &everyone}) mpi().call("MPI_Group_free", each);
}

Processes::~Processes() { Library::get().unless_ended("MPI_Comm_free", &communicator_); }

void Processes::pass_on(int places, const void* sent, size_t sent_bytes, void* received,
                        size_t received_bytes) const {
  Exchange exchange(*this);
  exchange.receive(received, received_bytes, (own_ + size_ - places) % size_, ring_tag);
  exchange.send(sent, sent_bytes, (own_ + places) % size_, ring_tag);
  exchange.finish("another process to come to a collective");
}

// News of a mismatch reaches twice as many in each round.
void Processes::agree(const Signature& call) const {
  struct Report {
    Signature call;
    int64_t is_agreed;
  } own = {call, true}, other;
  for (int places = 1; places < size_; places *= 2) {
    pass_on(places, &own, sizeof own, &other, sizeof other);
    own.is_agreed &= other.is_agreed && other.call == call;
  }
  if (!own.is_agreed) fail(ncclInvalidUsage, "another process's call does not match %s", call.text().c_str());
}

// Each piece goes once round the ring to be reduced, and once more to be shared.
void Processes::all_reduce(const void* own, void* total, size_t count, ncclDataType_t type, ncclRedOp_t op) {
  static constexpr const char* types[] = {"ompi_mpi_int32_t",  "ompi_mpi_uint32_t", "ompi_mpi_int32_t",
                                          "ompi_mpi_uint32_t", "ompi_mpi_int64_t",  "ompi_mpi_uint64_t"};
  static constexpr const char* ops[] = {"ompi_mpi_op_sum", "ompi_mpi_op_prod", "ompi_mpi_op_max",
                                        "ompi_mpi_op_min"};
  constexpr size_t largest_piece = 1 << 20;  // so that it is still in the cache when it is reduced
  Library& library = mpi();
  void* const element = library.symbol(type < ncclFloat16    ? types[type]
                                       : type == ncclFloat64 ? "ompi_mpi_double"
                                                             : "ompi_mpi_float");
  void* const operation = library.symbol(ops[op]);
  const size_t size = facts_of(type).wide_size, bytes = count * size;
  const size_t piece = std::min<size_t>(pieces(count, size_) * size, largest_piece);
  const char* const input = static_cast<const char*>(own);
  char* const output = static_cast<char*>(total);
  if (own == total) arrived_.resize(largest_piece);
  for (size_t start = 0; start < bytes; start += piece * size_) {
    const auto place = [&](int step) {
      return std::min(start + (own_ + 2 * size_ - step) % size_ * piece, bytes);
    };
    const auto length = [&](int step) { return std::min(piece, bytes - place(step)); };
    for (int step = 0; step < 2 * size_ - 2; step++) {
      const bool reduces = step < size_ - 1;
      char* const target = output + place(step + 1);
      char* const landing = reduces && own == total ? arrived_.data() : target;
      pass_on(1, (step ? output : input) + place(step), length(step), landing, length(step + 1));
      const char* const other = landing == target ? input + place(step + 1) : landing;
      if (reduces)
        library.call("MPI_Reduce_local", other, target, int(length(step + 1) / size), element, operation);
    }
  }
}

// Both end with a message that is not full, so that unequal sizes always show.
void Processes::Exchange::send(const void* data, size_t bytes, int process, int tag) {
  for (size_t at = 0; at <= bytes; at += largest_message) {
    void* request;
    mpi().call("MPI_Isend", static_cast<const char*>(data) + at, int(std::min(bytes - at, largest_message)),
               mpi().byte, process, tag, processes_.communicator_, &request);
    requests_.push_back({request, -1});
  }
}

void Processes::Exchange::receive(void* data, size_t bytes, int process, int tag) {
  for (size_t at = 0; at <= bytes; at += largest_message) {
    const int size = std::min(bytes - at, largest_message);
    void* request;
    mpi().call("MPI_Irecv", static_cast<char*>(data) + at, size, mpi().byte, process, tag,
               processes_.communicator_, &request);
    requests_.push_back({request, size});
  }
}

void Processes::Exchange::finish(const char* awaited) {
  constexpr uint64_t eager_ns = 20'000'000;
  Library& library = mpi();
  for (const Deadline deadline; !requests_.empty(); requests_.pop_back()) {
    Request& request = requests_.back();
    Status status;
    for (int is_done; library.call("MPI_Test", &request.handle, &is_done, &status), !is_done;) {
      if (processes_.is_interrupted_) fail(ncclRemoteError, "the communicator was aborted");
      deadline.check(awaited);
      deadline.waited_ns() < eager_ns ? sched_yield() : usleep(50);
    }
    if (request.expected_bytes >= 0 && mpi().bytes_in(status) != request.expected_bytes)
      fail(ncclInvalidUsage, "ncclRecv expects %d bytes, but ncclSend sent %d", request.expected_bytes,
           mpi().bytes_in(status));
  }
}

Processes::Exchange::~Exchange() {
  for (Request& request : requests_) {
    if (request.handle != Library::get().symbol("ompi_request_null"))
      Library::get().unless_ended("MPI_Cancel", &request.handle);
  }
}

}  // namespace heddle::collectives
