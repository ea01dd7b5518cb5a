// Small programs with one fault each. -DFAULTY=0 gives their mended twins. The argument names the one to run.
//
// A comment such as `// ! race` marks each line that the finding must name.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>
#include <stdio.h>
#include <string.h>

#include <vector>

constexpr bool faulty = FAULTY;

struct Case {
  Case(const char* name, void (*run)()) : name(name), run(run), next(first) { first = this; }

  static inline const Case* first = nullptr;
  const char* name;
  void (*run)();
  const Case* next;
};
#define CASE(name)                     \
  void name();                         \
  const Case case_##name(#name, name); \
  void name()

// Holds 1, 2, 3...
template <class T = int>
struct Buffer {
  explicit Buffer(size_t count, bool is_filled = true) {
    std::vector<T> values(count);
    for (size_t i = 0; i < count; i++) values[i] = T(i + 1);
    cudaMalloc(&data, count * sizeof(T));
    if (is_filled) cudaMemcpy(data, values.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  }
  ~Buffer() { cudaFree(data); }
  operator T*() const { return data; }

  T* data;
};

struct Zeros : Buffer<int> {
  explicit Zeros(size_t count) : Buffer(count, false) { cudaMemset(data, 0, count * sizeof(int)); }
};

__device__ int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

#include "bounds.cuh"
#include "lifetimes.cuh"
#include "meetings.cuh"
#include "races.cuh"
#include "streams.cuh"
#include "unwritten.cuh"

int main(int, char** arguments) {
  for (const Case* each = Case::first; each; each = each->next) {
    if (strcmp(each->name, arguments[1])) continue;
    each->run();
    cudaDeviceSynchronize();
    return 0;
  }
  return 2;
}
