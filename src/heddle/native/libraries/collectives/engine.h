// Moves and reduces the data of a communicator's ranks in this process, in a stream of its own.
//
// Within the process that is asynchronous. MPI cannot follow a stream, so work with other processes waits for
// it.
#pragma once

#include <list>
#include <memory>
#include <optional>

#include "mpi.h"

namespace heddle::collectives {

// Where a rank is: which of the communicator's processes, and which of the ranks there.
struct Seat {
  int process, index;
};

struct Seating {
  bool is_local(int rank) const { return seats[rank].process == own_process; }

  std::vector<Seat> seats;
  int own_process;
  std::vector<int> launched_ranks;  // of the processes
};

class Engine {
 public:
  // Sends and receives that cross processes, and are under way together.
  class Transfers {
   public:
    explicit Transfers(const Engine& engine) : engine_(engine), exchange_(*engine.processes_) {}

    // The memory must be ready.
    void send(const char* data, size_t bytes, int from, int to, bool is_collective);
    void receive(char* data, size_t bytes, int from, int to, bool is_collective);
    void finish();

   private:
    struct Staged {
      std::unique_ptr<char[]> bytes;
      size_t size;
      char* target;  // null for a send
    };
    char* stage(size_t bytes, char* target);
    int tag(int from, int to, bool is_collective) const;

    const Engine& engine_;
    std::list<Staged> staged_;
    Processes::Exchange exchange_;
  };

  // The first device must be current, here and in every method.
  Engine(Seating, const std::vector<int>& devices);
  ~Engine();

  // One operation for each local rank, in order.
  void run_collective(const std::vector<const Operation*>&);
  void copy(char* target, const char* source, size_t bytes) const;

  void interrupt() {
    if (processes_) processes_->interrupt();
  }

  const Seating seating;
  cudaStream_t stream;

 private:
  void reduce(const std::vector<const Operation*>&);
  void reduce_with_others(Combining inputs, const Signature&, const std::vector<Combining>& outputs,
                          const std::vector<size_t>& starts);
  void distribute(const std::vector<const Operation*>&) const;
  void launch(int64_t type, const Combining&) const;

  std::optional<Processes> processes_;
  const bool shares_host_memory_;
  void* partial_results_ = nullptr;  // in pinned memory
  size_t partial_bytes_ = 0;
};

}  // namespace heddle::collectives
