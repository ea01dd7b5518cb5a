// Turns the processor's faults inside a kernel into CUDA errors. Faults elsewhere go to whoever handled them
// before.
#pragma once

#include <pthread.h>

namespace heddle::cpu {

// Both return whether they could.
bool catch_kernel_signals();
// A stack overflow can only be handled on another stack. Cheap after the first call on a thread.
bool give_thread_a_signal_stack();

// Makes `thread` ask its worker whether it should leave its kernel.
void send_interrupt(pthread_t thread);

}  // namespace heddle::cpu
