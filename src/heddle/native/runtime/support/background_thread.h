// Starts the runtime's own threads.
#pragma once

#include <pthread.h>
#include <signal.h>
#include <string.h>

#include <initializer_list>

#include "support/failure.h"
#include "support/float_mode.h"

namespace heddle {

// The thread is never joined. Its owner is never destroyed either, so the process may exit under it.
// Signals meant for the program are left to the program's threads: this one takes faults and `own_signals`.
template <auto body, int... own_signals, class Owner>
void start_background_thread(Owner* owner, const char* advice = "") {
  auto run = [](void* argument) -> void* {
    sigset_t blocked;
    sigfillset(&blocked);
    for (int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF, own_signals...})
      sigdelset(&blocked, signal);
    pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
    (static_cast<Owner*>(argument)->*body)();
    return nullptr;
  };
  const FloatMode inherited;
  pthread_t thread;
  if (const int error = pthread_create(&thread, nullptr, run, owner))
    fail(cudaErrorOperatingSystem, "could not start a thread (%s)%s", strerror(error), advice);
  pthread_detach(thread);
}

}  // namespace heddle
