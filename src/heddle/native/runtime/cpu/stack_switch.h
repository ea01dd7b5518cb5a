// Moving between stacks. Only what the calling convention preserves across a call is saved, which makes a
// switch a few nanoseconds; swapcontext would make a system call for the signal mask.
#pragma once

namespace heddle::cpu {

// A suspended computation: its stack pointer, with its registers saved just above.
using Suspended = struct SavedRegisters*;

extern "C" {
// Suspends the caller into `*caller`, and resumes `target`.
void __heddle_switch_stack(Suspended* caller, Suspended target);
// Suspends the caller into `*caller`, runs `function` on the stack below `top`, and resumes what it returns.
void __heddle_run_on_stack(Suspended* caller, char* top, Suspended (*function)(void*), void* argument);
// Resumes `target`, and abandons the caller. Uses no stack.
[[noreturn]] void __heddle_resume(Suspended target);
}

}  // namespace heddle::cpu
