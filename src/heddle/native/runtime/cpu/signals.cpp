#include "cpu/signals.h"

#include <sys/ucontext.h>

#include "cpu/worker.h"
#include "support/arithmetic.h"

namespace heddle::cpu {
namespace {

struct sigaction previous[NSIG];

// The handler returns as usual, so that the system restores the signal mask and leaves the signal stack.
void return_to(Suspended target, void* signal_context) {
  auto& machine = static_cast<ucontext_t*>(signal_context)->uc_mcontext;
  const uintptr_t resume = uintptr_t(__heddle_resume), argument = uintptr_t(target);
#if defined(__APPLE__) && defined(__x86_64__)
  machine->__ss.__rip = resume;
  machine->__ss.__rdi = argument;
#elif defined(__APPLE__)
  machine->__ss.__pc = resume;
  machine->__ss.__x[0] = argument;
#elif defined(__x86_64__)
  machine.gregs[REG_RIP] = resume;
  machine.gregs[REG_RDI] = argument;
#else
  machine.pc = resume;
  machine.regs[0] = argument;
#endif
}

bool is_from_processor(const siginfo_t& info) { return info.si_code > 0 && info.si_code != SI_USER; }

bool is_misaligned(int signal, [[maybe_unused]] const siginfo_t& info, [[maybe_unused]] void* context) {
#if defined(__APPLE__) && defined(__aarch64__)
  // Here a guard page raises SIGBUS too, with the same code. The exception's syndrome tells them apart.
  constexpr uint32_t fault_status = 0x3f, alignment_fault = 0x21;
  const uint32_t syndrome = static_cast<ucontext_t*>(context)->uc_mcontext->__es.__esr;
  return signal == SIGBUS && (syndrome & fault_status) == alignment_fault;
#else
  return signal == SIGBUS && info.si_code == BUS_ADRALN;
#endif
}

// Returns whether there was a handler to call.
bool call_previous(int signal, siginfo_t* info, void* context) {
  const struct sigaction action = previous[signal];
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return false;
  if (action.sa_flags & SA_RESETHAND) previous[signal].sa_handler = SIG_DFL;
  if (action.sa_flags & SA_SIGINFO) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
  return true;
}

Suspended abandon(Worker& worker, int signal, const siginfo_t& info, void* context) {
  if (signal == SIGILL)
    return worker.abandon_later(cudaErrorIllegalInstruction, "ran an illegal instruction");
  if (signal == SIGFPE) return worker.abandon_later(cudaErrorLaunchFailure, "raised an arithmetic exception");
  if (is_misaligned(signal, info, context))
    return worker.abandon_later(cudaErrorMisalignedAddress, "used a misaligned address", info.si_addr);
  if (worker.is_on_stack(info.si_addr))
    return worker.abandon_later(cudaErrorIllegalAddress, "overflowed its stack (see cudaLimitStackSize)");
  return worker.abandon_later(cudaErrorIllegalAddress, "used an illegal address", info.si_addr);
}

void on_fault(int signal, siginfo_t* info, void* context) {
  Worker* worker = Worker::current();
  if (worker && is_from_processor(*info)) return return_to(abandon(*worker, signal, *info, context), context);
  if (call_previous(signal, info, context)) return;
  // Step aside. A faulting instruction faults again on return; a signal that was sent must be sent again.
  sigaction(signal, &previous[signal], nullptr);
  if (!is_from_processor(*info)) raise(signal);
}

void on_interrupt(int signal, siginfo_t* info, void* context) {
  Worker* worker = Worker::current();
  if (worker && worker->should_leave())
    return return_to(worker->abandon_later(cudaErrorLaunchFailure, "was interrupted"), context);
  call_previous(signal, info, context);
}

bool install(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action = {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigemptyset(&action.sa_mask);
  sigaddset(&action.sa_mask, Worker::interrupt_signal);
  return !sigaction(signal, nullptr, &previous[signal]) && !sigaction(signal, &action, nullptr);
}

pthread_key_t signal_stack;

void release_signal_stack(void* pages) {
  stack_t none = {};
  none.ss_flags = SS_DISABLE;
  sigaltstack(&none, nullptr);
  delete static_cast<Pages*>(pages);
}

}  // namespace

bool catch_kernel_signals() {
  return !pthread_key_create(&signal_stack, release_signal_stack) && install(SIGSEGV, on_fault) &&
         install(SIGBUS, on_fault) && install(SIGFPE, on_fault) && install(SIGILL, on_fault);
}

bool give_thread_a_signal_stack() {
  static thread_local bool has_one = false;
  if (has_one) return true;
  stack_t stack;
  if (sigaltstack(nullptr, &stack)) return false;
  if (stack.ss_flags & SS_DISABLE) {
    Pages* pages = new Pages;
    pthread_setspecific(signal_stack, pages);
    if (!pages->reserve(256 * KiB)) return false;
    stack = {};
    stack.ss_sp = pages->begin();
    stack.ss_size = pages->end() - pages->begin();
    if (sigaltstack(&stack, nullptr)) return false;
  }
  return has_one = true;
}

// The handler is not installed until a kernel has failed, so a healthy program keeps the signal to itself.
void send_interrupt(pthread_t thread) {
  static const bool installed = install(Worker::interrupt_signal, on_interrupt);
  if (installed) pthread_kill(thread, Worker::interrupt_signal);
}

}  // namespace heddle::cpu
