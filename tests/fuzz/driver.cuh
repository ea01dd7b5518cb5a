// Launches generated kernels, and prints a hash of all that each launch may have written.
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <vector>

constexpr size_t INPUT_BYTES = 16384 * sizeof(uint4);

struct Launch {
  dim3 grid, block;
};

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

u64 scramble(u64 x) {
  x = (x ^ x >> 31) * 0x9e3779b97f4a7c15ull;
  return x ^ x >> 29;
}

u8* random_buffer(size_t bytes, u64 seed) {
  std::vector<u64> words(bytes / sizeof(u64));
  for (size_t i = 0; i < words.size(); ++i) words[i] = scramble(scramble(seed + 1) + i);
  u8* buffer;
  check(cudaMalloc(&buffer, bytes));
  check(cudaMemcpy(buffer, words.data(), bytes, cudaMemcpyHostToDevice));
  return buffer;
}

u64 hash_buffer(const u8* buffer, size_t bytes) {
  std::vector<u64> words(bytes / sizeof(u64));
  check(cudaMemcpy(words.data(), buffer, bytes, cudaMemcpyDeviceToHost));
  u64 hash = 0;
  for (u64 word : words) hash = scramble(hash + word);
  return hash;
}

// With seeds on the command line, only those kernels run.
bool wanted(u64 seed, char** argv) {
  for (char** word = argv + 1; *word; ++word)
    if (std::strtoull(*word, nullptr, 10) == seed) return true;
  return !argv[1];
}

void run(char** argv, u64 seed, void (*kernel)(const u8*, u8*, int, u32), size_t output_bytes,
         std::initializer_list<Launch> launches) {
  if (!wanted(seed, argv)) return;
  for (auto [grid, block] : launches) {
    u64 salt = scramble(seed << 32 | block.x << 20 | block.y << 10 | block.z);
    u8* input = random_buffer(INPUT_BYTES, salt);
    u8* output = random_buffer(output_bytes, ~salt);
    kernel<<<grid, block>>>(input, output, salt >> 61, salt);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    std::printf("%llu %ux%ux%u %016llx\n", seed, block.x, block.y, block.z,
                hash_buffer(output, output_bytes));
    check(cudaFree(input));
    check(cudaFree(output));
  }
}
