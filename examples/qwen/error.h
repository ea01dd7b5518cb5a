#pragma once

#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

// Something that the user can put right. main prints it as one line.
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::runtime_error(message.str());
}

// Without a byte order mark.
inline std::string read_text(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("cannot read ", path);
  std::ostringstream contents;
  contents << file.rdbuf();
  std::string text = contents.str();
  return text.erase(0, text.rfind("\xef\xbb\xbf", 0) == 0 ? 3 : 0);
}
