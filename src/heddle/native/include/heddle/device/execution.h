// Clocks, sleeping and stopping a kernel.
#pragma once

__HEDDLE_DEVICE long clock() { return __nvvm_read_ptx_sreg_clock64(); }
__HEDDLE_DEVICE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
__HEDDLE_DEVICE void __nanosleep(unsigned nanoseconds) { __nvvm_nanosleep(nanoseconds); }
#endif

__attribute__((__noreturn__)) __HEDDLE_DEVICE void __trap() { __builtin_trap(); }
// With no debugger attached, a breakpoint ends the kernel as a trap does.
__HEDDLE_DEVICE void __brkpt() { __builtin_trap(); }

// A signal to a profiler's counter, which the program cannot see.
__HEDDLE_DEVICE void __prof_trigger(int) {}

// A launch never overlaps the one before it in its stream, so there is nothing to wait for or to release
// early.
__HEDDLE_DEVICE void cudaGridDependencySynchronize() {}
__HEDDLE_DEVICE void cudaTriggerProgrammaticLaunchCompletion() {}
