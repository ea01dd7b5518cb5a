// Modules, their variables and their kernels.
#pragma once

#include "shader/engine.h"

namespace heddle::shader {

std::unique_ptr<Program> load_program(Engine&, const FatBinary&);
void submit_launch(Engine&, Lane&, const Launch&);

// For what no device of this kind can do.
[[noreturn]] void refuse(const Engine&, const char* what);

}  // namespace heddle::shader
