// The ranks of one communicator that are in this process. Their calls meet here, on the host.
//
// A call returns once its partners have made theirs, so a mismatch is an error of that call. The work itself
// comes after all that was in the ranks' streams, and those go on when it is done.
#pragma once

#include <deque>
#include <map>

#include "engine.h"

namespace heddle::collectives {

class Team;

using Event = std::shared_ptr<CUevent_st>;

struct Call : Operation {
  std::shared_ptr<Team> team;
  cudaStream_t stream;
  Event ready = nullptr, done = nullptr;
};

// A group's calls, which may be for several teams and ranks.
void perform(std::vector<Call>&);

class Team {
 public:
  // The devices are those of the local ranks, in order.
  Team(Seating seating, std::vector<int> devices)
      : devices_(std::move(devices)), engine_(std::move(seating), devices_), collectives_(devices_.size()) {}

  int size() const { return engine_.seating.seats.size(); }
  int device_of(int rank) const { return devices_[engine_.seating.seats[rank].index]; }
  ncclResult_t state();
  void synchronize() const { check(cudaStreamSynchronize(engine_.stream)); }
  // Calls that wait for this rank fail, and so do its own.
  void leave(int rank, bool aborts);

 private:
  friend void perform(std::vector<Call>&);

  bool crosses_processes(const Call& call) const {
    return !call.is_collective() && !engine_.seating.is_local(call.peer);
  }
  void post(Call&);
  void await(const Call&);
  void advance();
  void run_collective();
  void run_transfer(Call& send, Call& receive);
  // Nothing more will run, and no waiting call is remembered.
  void spoil(const Fault&);

  const std::vector<int> devices_;
  Engine engine_;
  Mutex mutex_;
  Condition changed_;
  std::vector<std::deque<Call*>> collectives_;                         // by local rank
  std::map<std::pair<int, int>, std::deque<Call*>> sends_, receives_;  // by source and target
  std::vector<int> departed_;
  bool is_busy_ = false;  // with a collective, which may wait for MPI
  std::optional<Fault> fault_;
};

}  // namespace heddle::collectives
