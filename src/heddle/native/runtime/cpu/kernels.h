// Kernels on the CPU, where they are ordinary symbols that the linker has already placed.
#pragma once

#include "cpu/task.h"
#include "cpu/variables.h"
#include "device.h"

namespace heddle::cpu {

std::unique_ptr<Program> load_program(const HeddleModule&, Variables&);

bool is_checked(const Kernel&);

// Copies the arguments. `stack_limit` is cudaLimitStackSize.
std::unique_ptr<Task> make_kernel_task(const Launch&, size_t stack_limit);

}  // namespace heddle::cpu
