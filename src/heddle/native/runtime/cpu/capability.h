// The card that the CPU device presents itself as: compute capability 9.0, with a multiprocessor for each
// worker (CUDA C++ Programming Guide, "Technical Specifications per Compute Capability").
#pragma once

namespace heddle::cpu::capability {

constexpr int major_version = 9, minor_version = 0;
constexpr int threads_per_block = 1024;
constexpr int threads_per_multiprocessor = 2048;
constexpr int blocks_per_multiprocessor = 32;
constexpr int portable_blocks_per_cluster = 8, blocks_per_cluster = 16;
constexpr int registers = 64 * 1024;
constexpr int shared_bytes_per_block = 48 * 1024;
constexpr int shared_bytes_per_multiprocessor = 228 * 1024;
constexpr int reserved_shared_bytes = 1024;
constexpr int stack_bytes_per_thread = 512 * 1024;

}  // namespace heddle::cpu::capability
