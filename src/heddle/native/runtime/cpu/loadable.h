// The CPU's code of a module that is loaded at run time: a shared object, opened from memory.
#pragma once

#include "cpu/kernels.h"

namespace heddle::cpu {

std::unique_ptr<Program> load_shared_program(const FatBinary&, Variables&);

}  // namespace heddle::cpu
