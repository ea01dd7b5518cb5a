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
void* const in_place = reinterpret_cast<void*>(1);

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

  void wait(void*& request, Status& status, const Deadline& deadline, const char* awaited) {
    constexpr uint64_t eager_ns = 20'000'000;
    for (int is_done; call("MPI_Test", &request, &is_done, &status), !is_done;) {
      deadline.check(awaited);
      deadline.waited_ns() < eager_ns ? sched_yield() : usleep(50);
    }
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

Processes::Processes(const std::vector<int>& members) {
  void *everyone, *group;
  mpi().call("MPI_Comm_group", mpi().world, &everyone);
  mpi().call("MPI_Group_incl", everyone, int(members.size()), members.data(), &group);
  mpi().call("MPI_Comm_create_group", mpi().world, group, notice_tag + 1, &communicator_);
  mpi().call("MPI_Comm_set_errhandler", communicator_, mpi().symbol("ompi_mpi_errors_return"));
  for (void** each : {&group, &everyone}) mpi().call("MPI_Group_free", each);
}

Processes::~Processes() { Library::get().unless_ended("MPI_Comm_free", &communicator_); }

void Processes::agree(const Signature& own) const {
  // The largest of each word and of its negative. MPI cannot cancel a collective, so a late one keeps this
  // memory.
  constexpr int size = sizeof own / 8;
  int64_t* const extremes = new int64_t[2 * size];
  const int64_t words[size] = {int64_t(own.kind), own.count, own.type, own.op, own.peer};
  for (int i = 0; i < size; i++) extremes[i] = words[i], extremes[size + i] = -words[i];
  Library& library = mpi();
  static void *const type = library.symbol("ompi_mpi_int64_t"), *const largest =
                                                                    library.symbol("ompi_mpi_op_max");
  void* request;
  Status status;
  library.call("MPI_Iallreduce", in_place, extremes, 2 * size, type, largest, communicator_, &request);
  library.wait(request, status, Deadline(), "another process to come to a collective");
  const std::unique_ptr<int64_t[]> owner(extremes);
  for (int i = 0; i < size; i++) {
    if (extremes[i] != -extremes[size + i])
      fail(ncclInvalidUsage, "another process's call does not match %s", own.text().c_str());
  }
}

void Processes::all_reduce(const void* own, void* total, size_t count, ncclDataType_t type,
                           ncclRedOp_t op) const {
  static constexpr const char* types[] = {"ompi_mpi_int32_t",  "ompi_mpi_uint32_t", "ompi_mpi_int32_t",
                                          "ompi_mpi_uint32_t", "ompi_mpi_int64_t",  "ompi_mpi_uint64_t"};
  static constexpr const char* ops[] = {"ompi_mpi_op_sum", "ompi_mpi_op_prod", "ompi_mpi_op_max",
                                        "ompi_mpi_op_min"};
  Library& library = mpi();
  void* const element = library.symbol(type < ncclFloat16    ? types[type]
                                       : type == ncclFloat64 ? "ompi_mpi_double"
                                                             : "ompi_mpi_float");
  const size_t size = facts_of(type).wide_size;
  for (size_t at = 0; at < count * size; at += largest_message) {
    const void* source = own == total ? in_place : static_cast<const char*>(own) + at;
    library.call("MPI_Allreduce", source, static_cast<char*>(total) + at,
                 int(std::min(count * size - at, largest_message) / size), element, library.symbol(ops[op]),
                 communicator_);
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

void Processes::Exchange::finish() {
  for (const Deadline deadline; !requests_.empty(); requests_.pop_back()) {
    Request& request = requests_.back();
    Status status;
    mpi().wait(request.handle, status, deadline, "another process to send or receive");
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
