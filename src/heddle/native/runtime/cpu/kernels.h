// Kernels and variables on the CPU, where they are ordinary symbols that the linker has already placed.
#pragma once

#include "cpu/task.h"
#include "device.h"

namespace heddle::cpu {

// The variables of every module that has been loaded.
class Variables {
 public:
  // Gives the module's variables their initial values, as loading a module on a card does.
  void initialize(const HeddleModule&);
  void forget(const HeddleModule&);
  Allocation find(const void* address);

 private:
  struct Variable {
    const HeddleCpuVariable* symbol;
    std::vector<char> initial;  // empty for zeros
  };
  struct Known {
    const HeddleModule* module;
    std::vector<Variable> variables;
  };

  Mutex mutex_;
  std::vector<Known> modules_;
};

std::unique_ptr<Program> load_program(const HeddleModule&, Variables&);

// Copies the arguments. `stack_limit` is cudaLimitStackSize.
std::unique_ptr<Task> make_kernel_task(const Launch&, size_t stack_limit);

}  // namespace heddle::cpu
