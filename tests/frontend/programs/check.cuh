// A check that fails prints its line. Both sides can use it.
#pragma once

#include <cstdio>

#define CHECK(...) ((__VA_ARGS__) ? 0 : printf("line %d: %s\n", __LINE__, #__VA_ARGS__))

inline int finish() { return printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize())) < 0; }
