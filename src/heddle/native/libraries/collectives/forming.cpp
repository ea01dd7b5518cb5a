#include "forming.h"

#include <string.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace heddle::collectives {
namespace {

constexpr int64_t id_mark = 0x6865'6464'6c65'0001;  // with the version of ids and notices

struct Id {
  int64_t mark, token, leader, leaders_process;
};

// A notice is a token and one of these. Then come a rank, a size and a process; or each rank's process.
enum Notice : int64_t { arrival, roster, refusal };

struct Forming {
  int size = 0;
  std::map<int, int> processes;  // launched ranks, by rank; whole only in the leader, until the roster comes
  std::map<int, int> devices;    // of the local ranks
  std::vector<int> told;         // by the leader
  std::shared_ptr<Team> team;
  size_t served = 0;
  std::optional<Fault> fault;
};

struct Registry {
  Mutex mutex;
  std::map<int64_t, Forming> by_token;
};

Id read_id(const ncclUniqueId& opaque) {
  Id id;
  memcpy(&id, &opaque, sizeof id);
  if (id.mark != id_mark) fail(ncclInvalidArgument, "the id did not come from ncclGetUniqueId");
  if (id.leaders_process != getpid() && (id.leader < 0 || !has_other_processes()))
    fail(ncclInvalidUsage,
         "the id is another process's, and ranks in several processes must be started by Open MPI's mpirun");
  return id;
}

Fault disagreement() {
  return {ncclInvalidUsage, "the ranks of one id disagree on their number, or two have the same rank"};
}

// In the leader.
void admit(int64_t token, Forming& forming, int rank, int size, int process) {
  if (forming.processes.empty()) forming.size = size;
  if (size != forming.size || !forming.processes.emplace(rank, process).second)
    forming.fault = disagreement();
  if (process != launched_rank() && !std::count(forming.told.begin(), forming.told.end(), process))
    forming.told.push_back(process);
  if (!forming.fault && int(forming.processes.size()) < size) return;
  std::vector<int64_t> words = {token, forming.fault ? refusal : roster};
  for (const auto& entry : forming.processes) words.push_back(entry.second);
  for (int other : forming.told) send_notice(other, words);
  forming.told.clear();
}

void read_notices(Registry& registry) {
  for (std::vector<int64_t> words; (words = take_notice()).size() >= 2;) {
    Forming& forming = registry.by_token[words[0]];
    if (words[1] == arrival && words.size() == 5) admit(words[0], forming, words[2], words[3], words[4]);
    if (words[1] == refusal) forming.fault = disagreement();
    for (size_t i = 2; words[1] == roster && i < words.size(); i++) forming.processes[i - 2] = words[i];
  }
}

std::shared_ptr<Team> new_team(const Forming& forming) {
  Seating seating = {};
  std::vector<int>& members = seating.launched_ranks;
  std::vector<int> counts, devices;
  for (const auto& [rank, launched] : forming.processes) {
    const size_t process = std::find(members.begin(), members.end(), launched) - members.begin();
    if (process == members.size()) members.push_back(launched), counts.push_back(0);
    if (launched == launched_rank()) seating.own_process = process;
    seating.seats.push_back({int(process), counts[process]++});
    if (counts[process] > most_local_ranks)
      fail(ncclInvalidUsage, "a process may hold at most %d ranks of a communicator", most_local_ranks);
  }
  for (const auto& [rank, device] : forming.devices) {
    if (std::count(devices.begin(), devices.end(), device))
      fail(ncclInvalidUsage,
           "two ranks of one process are on device %d; HEDDLE_LOGICAL_DEVICES gives more devices", device);
    devices.push_back(device);
  }
  const OnDevice on(devices[0]);
  return std::make_shared<Team>(std::move(seating), std::move(devices));
}

}  // namespace

ncclUniqueId new_id() {
  static std::atomic<uint64_t> serial;
  const uint64_t token =
      nanoseconds(CLOCK_REALTIME) * 0x9e3779b97f4a7c15 + (uint64_t(getpid()) << 32) + serial++;
  const Id id = {id_mark, int64_t(token), launched_rank(), getpid()};
  ncclUniqueId opaque = {};
  memcpy(&opaque, &id, sizeof id);
  return opaque;
}

void announce(const Applicant& applicant) {
  const Id id = read_id(applicant.id);
  Registry& registry = immortal<Registry>();
  Lock lock(registry.mutex);
  Forming& forming = registry.by_token[id.token];
  forming.devices[applicant.rank] = applicant.device;
  if (id.leader == launched_rank())
    return admit(id.token, forming, applicant.rank, applicant.size, id.leader);
  send_notice(id.leader, {id.token, arrival, applicant.rank, applicant.size, launched_rank()});
}

std::shared_ptr<Team> await_team(const Applicant& applicant) {
  const int64_t token = read_id(applicant.id).token;
  Registry& registry = immortal<Registry>();
  Lock lock(registry.mutex);
  Forming& forming = registry.by_token[token];
  try {
    for (const Deadline deadline; !forming.fault && int(forming.processes.size()) < applicant.size;) {
      if (has_other_processes()) read_notices(registry);
      deadline.check("the other ranks to call ncclCommInitRank");
      const Unlock unlock(registry.mutex);
      usleep(200);
    }
    if (!forming.fault && !forming.team) forming.team = new_team(forming);
  } catch (...) {
    forming.fault = current_fault();
  }
  if (forming.fault) throw *forming.fault;
  const std::shared_ptr<Team> team = forming.team;
  if (++forming.served == forming.devices.size()) registry.by_token.erase(token);
  return team;
}

}  // namespace heddle::collectives
