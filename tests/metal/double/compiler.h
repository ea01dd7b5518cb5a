// Metal source to a shared library, by clang and the model.
#pragma once

#include <string>

namespace twin {

struct Compilation {
  std::string log;
  std::string image;  // empty if it failed
};

Compilation compile(const std::string& source, bool is_metal_4);

// A copy of its own, which reads the function constants as it starts.
void* load(const std::string& image);

}  // namespace twin
