// Opens the library that PLUGIN names, as Python would: with RTLD_LOCAL, from a program that exports nothing.
#include <dlfcn.h>

#include "cases.h"

CASE(share_a_runtime) {
  void* library = dlopen(getenv("PLUGIN"), RTLD_NOW | RTLD_LOCAL);
  EXPECT(library);
  auto reverse_in = reinterpret_cast<int (*)(cudaStream_t, int*, int)>(dlsym(library, "reverse_in"));
  int* values = zeros<int>(40);
  OK(cudaMemset(values, 1, sizeof(int)));
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));

  EQUAL(reverse_in(stream, values, 2000), cudaErrorInvalidConfiguration);
  EQUAL(cudaGetLastError(), cudaErrorInvalidConfiguration);
  OK(reverse_in(stream, values, 40));
  dlclose(library);  // with its kernel perhaps still to run
  EQUAL(value_at(values + 39), 0x01010101);
}
