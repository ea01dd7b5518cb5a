#pragma once

#include <cstddef>

constexpr int bin_count = 256;

// Adds each byte to its bin. Both arrays are in device memory.
void count_bytes(const unsigned char* bytes, size_t size, unsigned* bins);
