#include "support/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

extern "C" char* __cxa_demangle(const char* name, char* buffer, size_t* length, int* status);

namespace heddle {
namespace {

thread_local const ReportCopy* report_copy = nullptr;
thread_local bool is_quiet = false;
char latest_report[4096];  // guarded by the lock of stderr

void print_line(const char* format, va_list arguments) {
  if (report_copy) {
    va_list again;
    va_copy(again, arguments);
    vsnprintf(report_copy->buffer, report_copy->bytes, format, again);
    va_end(again);
  }
  flockfile(stderr);
  va_list kept;
  va_copy(kept, arguments);
  vsnprintf(latest_report, sizeof latest_report, format, kept);
  va_end(kept);
  if (!is_quiet) {
    fputs("heddle: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
  }
  funlockfile(stderr);
}

}  // namespace

void report(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line(format, arguments);
  va_end(arguments);
}

void take_report(char* text, size_t bytes) {
  flockfile(stderr);
  snprintf(text, bytes, "%s", latest_report);
  *latest_report = 0;
  funlockfile(stderr);
}

QuietReports::QuietReports(bool condition) : was_quiet_(is_quiet) { is_quiet |= condition; }
QuietReports::~QuietReports() { is_quiet = was_quiet_; }

ReportCopy::ReportCopy(char* buffer, size_t bytes) : buffer(buffer), bytes(bytes) { report_copy = this; }
ReportCopy::~ReportCopy() { report_copy = nullptr; }

void fail(cudaError_t code) { throw Failure{code}; }

void fail(cudaError_t code, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_line(format, arguments);
  va_end(arguments);
  fail(code);
}

Demangled::Demangled(const char* name) {
  // Without the test, an extern "C" kernel named `f` would be shown as the type `float`.
  char* readable =
      name[0] == '_' && name[1] == 'Z' ? __cxa_demangle(name, nullptr, nullptr, nullptr) : nullptr;
  snprintf(text_, sizeof text_, "%s", readable ? readable : name);
  free(readable);
}

}  // namespace heddle
