// What checks are written with. A check has a process to itself, which it ends at the first thing wrong.
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <string>
#include <type_traits>
#include <vector>

__attribute__((format(printf, 1, 2))) inline std::string formatted(const char* format, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  return text;
}

inline bool contains(const std::string& text, const char* part) { return text.find(part) != text.npos; }

// A check's exit status. It is `limited` by a difference from CUDA that is documented for such a device.
enum Verdict { passed = 0, failed = 1, limited = 77 };

[[noreturn]] inline void end_check(Verdict verdict, const std::string& reason) {
  fprintf(stderr, "%s\n", reason.c_str());
  _exit(verdict);
}
[[noreturn]] inline void fail_check(const std::string& reason) { end_check(failed, reason); }

inline std::vector<std::string> lines_of(FILE* file) {
  std::vector<std::string> lines;
  rewind(file);
  for (char line[1024]; fgets(line, sizeof line, file);) lines.emplace_back(line, strcspn(line, "\n"));
  return lines;
}

inline FILE* scratch_file() {
  FILE* file = tmpfile();
  if (!file) fail_check(formatted("cannot make a temporary file: %s", strerror(errno)));
  return file;
}

// The lines that are written to a file descriptor during `action`.
template <class Action>
std::vector<std::string> captured(int descriptor, Action action) {
  FILE* file = scratch_file();
  const int original = dup(descriptor);
  dup2(fileno(file), descriptor);
  action();
  fflush(nullptr);
  dup2(original, descriptor);
  return lines_of(file);
}

inline void expect_success(cudaError_t error, const char* call) {
  if (error) fail_check(formatted("%s gave %s", call, cudaGetErrorName(error)));
}
#define MUST(call) expect_success(call, #call)

inline void finish_kernels() {
  expect_success(cudaGetLastError(), "a launch");
  MUST(cudaDeviceSynchronize());
}

// Floats are shown in hexadecimal, and NaNs alike, so values are the same if their texts are.
template <class T>
std::string shown(T value) {
  if constexpr (std::is_floating_point_v<T>)
    return value != value ? "nan" : formatted("%a", double(value));
  else if constexpr (std::is_signed_v<T>)
    return formatted("%lld", static_cast<long long>(value));
  else
    return formatted("%#llx", static_cast<unsigned long long>(value));
}

template <class T>
bool is_same(T got, T expected) {
  if constexpr (std::is_floating_point_v<T>) return shown(got) == shown(expected);
  return got == expected;
}

template <class T>
void expect(const std::string& what, T got, std::common_type_t<T> expected) {
  if (!is_same(got, expected)) fail_check(what + " is " + shown(got) + ", not " + shown(expected));
}

// `expected` takes an index.
template <class T, class Expected>
void expect_each(const char* what, const T* got, size_t count, Expected expected) {
  for (size_t i = 0; i < count; ++i) {
    if (!is_same<T>(got[i], expected(i))) expect(formatted("%s[%zu]", what, i), got[i], expected(i));
  }
}

// An array in the device's memory, which lasts as long as the process.
template <class T>
struct OnDevice {
  explicit OnDevice(size_t count) : OnDevice(std::vector<T>(count)) {}
  explicit OnDevice(const std::vector<T>& values) : count(values.size()) {
    MUST(cudaMalloc(&data, count * sizeof(T)));
    MUST(cudaMemcpy(data, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  }

  std::vector<T> read() const {
    finish_kernels();
    std::vector<T> values(count);
    MUST(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

  template <class Expected>
  void expect_each(const char* what, Expected expected) const {
    ::expect_each(what, read().data(), count, expected);
  }

  T* data;
  size_t count;
};

__device__ inline unsigned thread_in_grid() { return blockIdx.x * blockDim.x + threadIdx.x; }
