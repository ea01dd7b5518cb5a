#include "team.h"

#include <algorithm>

namespace heddle::collectives {
namespace {

// The stream's device must be current.
Event end_of(cudaStream_t stream) {
  cudaEvent_t event;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  Event owned(event, cudaEventDestroy);
  check(cudaEventRecord(event, stream));
  return owned;
}

void follow(cudaStream_t stream, const Event& event) { check(cudaStreamWaitEvent(stream, event.get(), 0)); }

// Every rank's first call, then every rank's second, and so on, so that each rank's transfers run in its own
// order.
std::vector<Call*> in_turns(std::vector<Call>& calls) {
  std::map<std::pair<Team*, int>, int> made;
  std::multimap<int, Call*> by_turn;
  for (Call& call : calls) by_turn.emplace(made[{call.team.get(), call.rank}]++, &call);
  std::vector<Call*> ordered;
  for (const auto& entry : by_turn) ordered.push_back(entry.second);
  return ordered;
}

}  // namespace

void perform(std::vector<Call>& calls) {
  try {
    for (Call& call : calls) {
      const OnDevice on(call.team->device_of(call.rank));
      call.ready = end_of(call.stream);
    }
    // All are started before any is waited for, or two ranks that send to each other would wait for ever.
    std::map<Team*, Engine::Transfers> transfers;
    for (Call& call : calls) {
      Team& team = *call.team;
      if (!team.crosses_processes(call)) continue;
      if (Lock lock(team.mutex_); team.fault_) throw *team.fault_;
      check(cudaEventSynchronize(call.ready.get()));
      Engine::Transfers& those = transfers.try_emplace(&team, team.engine_).first->second;
      call.kind == Kind::send ? those.send(call.sent, call.bytes(), call.rank, call.peer, false)
                              : those.receive(call.received, call.bytes(), call.peer, call.rank, false);
    }
    for (Call* call : in_turns(calls)) {
      if (!call->team->crosses_processes(*call)) call->team->post(*call);
    }
    for (Call& call : calls) {
      if (call.team->crosses_processes(call)) continue;
      call.team->await(call);
      const OnDevice on(call.team->device_of(call.rank));
      follow(call.stream, call.done);
    }
    for (auto& [team, those] : transfers) those.finish();
  } catch (...) {
    const Fault fault = current_fault();
    for (Call& call : calls) call.team->spoil(fault);
    throw fault;
  }
}

ncclResult_t Team::state() {
  Lock lock(mutex_);
  return fault_ ? fault_->result : ncclSuccess;
}

void Team::leave(int rank, bool aborts) {
  if (aborts) engine_.interrupt();
  Lock lock(mutex_);
  departed_.push_back(rank);
  changed_.wake_all();
}

void Team::spoil(const Fault& fault) {
  Lock lock(mutex_);
  while (is_busy_) changed_.wait(mutex_);
  if (!fault_) fault_ = fault;
  for (auto& queue : collectives_) queue.clear();
  sends_.clear(), receives_.clear();
  changed_.wake_all();
}

void Team::post(Call& call) {
  Lock lock(mutex_);
  if (fault_) throw *fault_;
  if (call.is_collective()) return collectives_[engine_.seating.seats[call.rank].index].push_back(&call);
  const std::pair<int, int> route = call.kind == Kind::send ? std::pair<int, int>(call.rank, call.peer)
                                                            : std::pair<int, int>(call.peer, call.rank);
  auto &sends = sends_[route], &receives = receives_[route];
  (call.kind == Kind::send ? sends : receives).push_back(&call);
  if (sends.empty() || receives.empty()) return;
  run_transfer(*sends.front(), *receives.front());
  sends.pop_front(), receives.pop_front();
  changed_.wake_all();
}

void Team::await(const Call& call) {
  const Deadline deadline;
  Lock lock(mutex_);
  while (advance(), !call.done) {
    if (fault_) throw *fault_;
    if (!is_busy_) {
      for (int rank : departed_) {
        if (call.is_collective() || rank == call.rank || rank == call.peer)
          fail(ncclRemoteError, "rank %d's communicator was destroyed, so %s cannot end", rank,
               call.text().c_str());
      }
      deadline.check(("the partners of rank " + std::to_string(call.rank) + "'s " + call.text()).c_str());
    }
    changed_.wait_at_most(mutex_, 100'000'000);
  }
}

void Team::advance() {
  const auto all_have_come = [&] {
    return std::none_of(collectives_.begin(), collectives_.end(),
                        [](const auto& queue) { return queue.empty(); });
  };
  while (!is_busy_ && all_have_come()) run_collective();
}

void Team::run_collective() {
  std::vector<const Operation*> parts;
  for (const auto& queue : collectives_) {
    const Call &call = *queue.front(), &first = *collectives_[0].front();
    if (!(call == first))
      fail(ncclInvalidUsage, "rank %d called %s, but rank %d called %s", first.rank, first.text().c_str(),
           call.rank, call.text().c_str());
    parts.push_back(&call);
  }
  const OnDevice on(devices_[0]);
  for (const auto& queue : collectives_) follow(engine_.stream, queue.front()->ready);
  Event done;
  is_busy_ = true;
  try {
    const Unlock unlock(mutex_);
    engine_.run_collective(parts);
    done = end_of(engine_.stream);
  } catch (...) {
    fault_ = current_fault();
  }
  is_busy_ = false;
  for (auto& queue : collectives_) {
    queue.front()->done = done;
    done ? queue.pop_front() : queue.clear();
  }
  changed_.wake_all();
}

void Team::run_transfer(Call& send, Call& receive) {
  if (send.bytes() != receive.bytes())
    fail(ncclInvalidUsage, "rank %d called %s, but rank %d called %s", send.rank, send.text().c_str(),
         receive.rank, receive.text().c_str());
  const OnDevice on(devices_[0]);
  follow(engine_.stream, send.ready), follow(engine_.stream, receive.ready);
  engine_.copy(receive.received, send.sent, send.bytes());
  send.done = receive.done = end_of(engine_.stream);
}

}  // namespace heddle::collectives
