// Open MPI, found at run time, so that a program in one process needs none. Its handles are its symbols'
// addresses.
#pragma once

#include <atomic>
#include <vector>

#include "operation.h"

namespace heddle::collectives {

// This process's rank among those that mpirun started, or -1. It does not start MPI.
int launched_rank();
bool has_other_processes();

// Messages between any two processes, from before they share a communicator.
void send_notice(int process, const std::vector<int64_t>& words);
// Empty if none has come.
std::vector<int64_t> take_notice();

// Some processes, with a communicator of their own. They only send and receive, since MPI's collectives can
// be neither given a deadline nor cancelled.
class Processes {
 public:
  // Transfers that are under way.
  class Exchange {
   public:
    explicit Exchange(const Processes& processes) : processes_(processes) {}
    Exchange(const Exchange&) = delete;
    ~Exchange();

    void send(const void* data, size_t bytes, int process, int tag);
    void receive(void* data, size_t bytes, int process, int tag);
    void finish(const char* awaited = "another process to send or receive");

   private:
    struct Request {
      void* handle;
      int expected_bytes;  // or -1, for a send
    };

    const Processes& processes_;
    std::vector<Request> requests_;
  };

  // By their launched ranks. All of them must do this at about the same time.
  explicit Processes(const std::vector<int>& members);
  Processes(const Processes&) = delete;
  ~Processes();

  // Waits for the others to come to a collective, and fails unless it is the same one.
  void agree(const Signature&) const;
  // They must have agreed. The elements are in the type that they are reduced in.
  void all_reduce(const void* own, void* total, size_t count, ncclDataType_t, ncclRedOp_t);
  // From another thread: what waits, or will, fails.
  void interrupt() { is_interrupted_ = true; }

 private:
  // Sends to the process that is so many places on, and receives from the one as far back.
  void pass_on(int places, const void* sent, size_t sent_bytes, void* received, size_t received_bytes) const;

  void* communicator_;
  const int size_, own_;
  std::atomic<bool> is_interrupted_{false};
  std::vector<char> arrived_;
};

}  // namespace heddle::collectives
