#include "support/printf.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "support/arithmetic.h"
#include "support/float_mode.h"

namespace heddle {
namespace {

class Arguments {
 public:
  Arguments(const void* buffer, size_t bytes, Strings* strings)
      : buffer_(static_cast<const char*>(buffer)), bytes_(bytes), strings_(strings) {}

  template <class T>
  T next() {
    T value = {};
    offset_ = round_up(offset_, sizeof value);
    if (offset_ + sizeof value <= bytes_) memcpy(&value, buffer_ + offset_, sizeof value);
    offset_ += sizeof value;
    used_++;
    return value;
  }

  const char* next_string() {
    const char* address = next<const char*>();
    return !address ? "(null)" : strings_ ? strings_->read(address) : address;
  }

  bool exist() const { return buffer_ != nullptr; }
  int used() const { return used_; }

 private:
  const char* buffer_;
  size_t bytes_;
  Strings* strings_;
  size_t offset_ = 0;
  int used_ = 0;
};

void append_formatted(std::vector<char>& text, const char* format, ...) {
  va_list measuring, writing;
  va_start(measuring, format);
  va_copy(writing, measuring);
  const int length = vsnprintf(nullptr, 0, format, measuring);
  if (length > 0) {
    text.resize(text.size() + length + 1);
    vsnprintf(&text.back() - length, length + 1, format, writing);
    text.pop_back();
  }
  va_end(writing);
  va_end(measuring);
}

// A width or a precision: digits, or a star for the next argument.
int read_number(const char*& at, Arguments& arguments) {
  if (*at == '*') {
    at++;
    return arguments.next<int>();
  }
  int value = 0;
  for (; *at >= '0' && *at <= '9'; at++) value = lesser(value * 10 + (*at - '0'), MiB);
  return value;
}

// `at` is just past a percent sign. Returns the end of the conversion, or null if there is none.
const char* append_conversion(std::vector<char>& text, const char* at, Arguments& arguments) {
  const char* flags = at;
  const int flag_count = strspn(at, "#0- +");
  at += flag_count;
  const int width = read_number(at, arguments);
  const int precision = *at == '.' ? read_number(++at, arguments) : -1;
  const char* size = at;
  at += strspn(at, "hlLzjt");
  const char type = *at;
  if (!type) return nullptr;

  // The C library formats one argument at a time, from a specification rebuilt to match the argument's type.
  auto append = [&](const char* length, auto value) {
    char specification[32];
    snprintf(specification, sizeof specification, "%%%.*s*.*%s%c", int(lesser(flag_count, 16)), flags, length,
             type);
    append_formatted(text, specification, width, precision, value);
    return at + 1;
  };
  if (strchr("diouxX", type)) {
    if (size != at && *size != 'h') return append("ll", arguments.next<long long>());
    return append(size == at ? "" : size[1] == 'h' ? "hh" : "h", arguments.next<int>());
  }
  if (strchr("eEfFgGaA", type)) return append("", arguments.next<double>());
  if (type == 'c') return append("", arguments.next<int>());
  if (type == 'p') return append("", arguments.next<void*>());
  if (type != 's') return nullptr;
  return append("", arguments.next_string());
}

}  // namespace

int format_packed(std::vector<char>& text, const char* format, const void* buffer, size_t bytes,
                  Strings* strings) {
  const FloatMode standard;  // A kernel may flush denormals, and the last text is printed at exit.
  Arguments arguments(buffer, bytes, strings);
  for (const char* at = format; *at;) {
    const char character = *at++;
    if (character == '%' && *at == '%') {
      at++;
    } else if (character == '%' && arguments.exist()) {
      if (const char* end = append_conversion(text, at, arguments)) {
        at = end;
        continue;
      }
    }
    text.push_back(character);
  }
  return arguments.used();
}

void print_failed_assertion(const char* expression, const char* file, uint32_t line, const char* function,
                            const uint32_t block[3], const uint32_t thread[3]) {
  fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file, line,
          function, block[0], block[1], block[2], thread[0], thread[1], thread[2], expression);
}

}  // namespace heddle
