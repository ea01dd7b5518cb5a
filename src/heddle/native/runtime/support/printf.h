// The text of device printf and assert.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <vector>

namespace heddle {

// For strings that the host cannot simply read.
class Strings {
 public:
  virtual const char* read(const char* address) = 0;

 protected:
  ~Strings() = default;
};

// Appends to `text`, and returns the number of arguments used. They lie one after another, each aligned to
// its own size after C's promotions (PTX Writer's Guide to Interoperability, "vprintf"). Any beyond `bytes`
// read as zero.
int format_packed(std::vector<char>& text, const char* format, const void* arguments, size_t bytes = SIZE_MAX,
                  Strings* = nullptr);

void print_failed_assertion(const char* expression, const char* file, uint32_t line, const char* function,
                            const uint32_t block[3], const uint32_t thread[3]);

}  // namespace heddle
