// A program is a list of cases, and its argument names the one to run. Each prints "passed" or exits with 1.
#pragma once

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <vector>

inline void expect_equal(long long got, long long wanted, const char* text, int line) {
  if (got == wanted) return;
  printf("line %d: %s is %lld, not %lld\n", line, text, got, wanted);
  exit(1);
}

#define EQUAL(got, wanted) expect_equal((long long)(got), (long long)(wanted), #got, __LINE__)
#define EXPECT(condition) EQUAL(bool(condition), true)
#define OK(call) EQUAL(call, cudaSuccess)
// The call gives the error, and leaves it as the last error.
#define FAILS(call, error) (EQUAL(call, error), EQUAL(cudaGetLastError(), error))

struct Case {
  Case(const char* name, void (*run)()) : name(name), run(run) { all().push_back(this); }
  static std::vector<Case*>& all() {
    static std::vector<Case*> cases;
    return cases;
  }
  const char* name;
  void (*run)();
};

#define CASE(name)                      \
  static void name();                   \
  static Case case_##name(#name, name); \
  static void name()

int main(int count, char** arguments) {
  for (const Case* test : Case::all()) {
    if (count < 2 || strcmp(test->name, arguments[1])) continue;
    test->run();
    puts("passed");
    return 0;
  }
  puts("no such case");
  return 1;
}

template <class T>
T* zeros(size_t count) {
  T* data;
  OK(cudaMalloc(&data, count * sizeof(T)));
  OK(cudaMemset(data, 0, count * sizeof(T)));
  OK(cudaDeviceSynchronize());
  return data;
}

template <class T>
std::vector<T> download(const T* data, size_t count) {
  std::vector<T> values(count);
  OK(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

template <class T>
T value_at(const T* data) {
  return download(data, 1)[0];
}
