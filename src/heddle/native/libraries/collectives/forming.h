// How ranks that hold one unique id find each other. Each tells the process that made the id, which tells
// all.
#pragma once

#include "team.h"

namespace heddle::collectives {

struct Applicant {
  ncclUniqueId id;
  int rank, size, device;
};

ncclUniqueId new_id();
// A thread announces all its ranks before it waits for any.
void announce(const Applicant&);
std::shared_ptr<Team> await_team(const Applicant&);

}  // namespace heddle::collectives
