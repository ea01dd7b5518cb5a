// Device printf's formatting.
#pragma once

#include <vector>

namespace heddle::cpu {

// Appends to `text`, and returns the number of arguments used. They lie one after another, each aligned to
// its own size after C's promotions (PTX Writer's Guide to Interoperability, "vprintf").
int format_packed(std::vector<char>& text, const char* format, const void* arguments);

}  // namespace heddle::cpu
