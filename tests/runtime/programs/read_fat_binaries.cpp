// Reads every part of each fat binary in a file, where each follows its size. Prints how many were not
// refused.
#include <stdio.h>
#include <string.h>

#include "fat_binary.h"
#include "support/failure.h"

static volatile size_t sink;

static void read_all(const std::vector<unsigned char>& bytes) {
  const heddle::FatBinary binary(bytes.data(), bytes.size());
  binary.verify();
  for (const auto& kernel : binary.kernels()) sink = strlen(kernel.name);
  for (const auto& image : binary.ptx()) sink = strlen(image.text);
  sink = heddle::crc32(binary.cpu().shared_object, binary.cpu().bytes);
  for (const auto& image : binary.shaders("vulkan")) {
    for (const auto& segment : image.segments) sink = heddle::crc32(segment.data.begin, segment.data.size);
    for (const auto& kernel : image.kernels) {
      for (const auto& piece : kernel.pieces) sink = heddle::crc32(piece.code.begin, piece.code.size);
    }
  }
  for (const auto& recovery : binary.recoveries()) sink = binary.library(recovery.library).size();
  for (const auto& step : binary.plan("plan").steps) sink = strlen(step.name);
}

int main(int, char** arguments) {
  FILE* file = fopen(arguments[1], "rb");
  int sound = 0;
  for (uint32_t size; fread(&size, sizeof size, 1, file);) {
    std::vector<unsigned char> bytes(size);
    if (fread(bytes.data(), 1, size, file) != size) return 1;
    sound += heddle::succeeds([&] { read_all(bytes); });
  }
  printf("%d\n", sound);
  return fclose(file);
}
