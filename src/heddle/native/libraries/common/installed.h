// Asks the installed Heddle for what must be compiled while a program runs. cli/jit.py answers.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace heddle::libraries {

// What `heddle jit` wrote, or nothing if it is not installed or gave no answer. It shares our stderr.
std::optional<std::string> ask_heddle(const std::vector<std::string>& arguments,
                                      const std::string& input = "");

}  // namespace heddle::libraries
