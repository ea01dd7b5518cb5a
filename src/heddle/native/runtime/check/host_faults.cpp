// Host code that touches the arena where nothing is mapped: device memory, or what has been freed.
#include <signal.h>

#include "check/checker.h"

namespace heddle::check {
namespace {

struct sigaction earlier_actions[2];
struct sigaction& earlier_action(int signal) { return earlier_actions[signal == SIGBUS]; }

Finding describe_touch(const Area* area, char* address) {
  const Step step = {HostTrace::here().place(), "host code touches it"};
  if (!area)
    return {Kind::device_memory, "host code touches a device address that is in no allocation", {step}};
  const Subject subject = area->subject(address - area->begin);
  if (area->is_freed())
    return {Kind::use_after_free, "host code touches memory that has been freed", {step}, subject};
  if (area->contents == area->begin)
    return {
        Kind::out_of_bounds, "host code touches " + subject.space + " memory out of bounds", {step}, subject};
  return {Kind::device_memory, "host code touches device memory", {step}, subject};
}

// The fault is the thread's own doing, so it holds no lock that this needs.
void on_host_fault(int signal, siginfo_t* info, void* context) {
  char* const address = static_cast<char*>(info->si_addr);
  if (info->si_code > 0 && checker->memory.is_in_arena(address)) {
    add_finding(describe_touch(checker->memory.owner_of(address), address));
    if (checker->memory.open_to_host(address)) return;
  }
  const struct sigaction& earlier = earlier_action(signal);
  if (earlier.sa_flags & SA_SIGINFO) return earlier.sa_sigaction(signal, info, context);
  sigaction(signal, &earlier, nullptr);  // The instruction faults again on return.
  if (info->si_code <= 0) raise(signal);
}

}  // namespace

void catch_host_faults() {
  struct sigaction action = {};
  action.sa_sigaction = on_host_fault;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal : {SIGSEGV, SIGBUS}) sigaction(signal, &action, &earlier_action(signal));
}

}  // namespace heddle::check
