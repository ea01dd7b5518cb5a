#include "metal/tile_trial.h"

#include <string.h>

#include "metal/pipelines.h"
#include "metal/queue.h"

namespace heddle::metal {
namespace {

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc23-extensions"
// clang-format off
alignas(4) constexpr unsigned char trial_source[] = {
#embed "tiles.metal"
    ,
#embed "tile_trial.metal"
    , 0};
// clang-format on
#pragma clang diagnostic pop

constexpr unsigned rows = 64, columns = 64, depth = 32, turns = 2;

union Image {
  uint16_t factors[rows + columns][40];
  float sums[rows][128];
};

// Whole numbers without a pattern, whose sums are exact as floats in any order, but not as halves.
int factor(unsigned line, unsigned step) { return int((line * depth + step) * 2654435761u >> 24) - 100; }

uint16_t as_half(float whole) {
  uint32_t bits;
  memcpy(&bits, &whole, sizeof bits);
  return whole ? (bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - ((127 - 15) << 10)) : 0;
}

bool has_right_sums(const Image& image) {
  for (unsigned row = 0; row < rows; row++) {
    for (unsigned column = 0; column < columns; column++) {
      int sum = 0;
      for (unsigned step = 0; step < depth; step++) sum += factor(row, step) * factor(rows + column, step);
      if (image.sums[row][column] != float(int(turns) * sum)) return false;
    }
  }
  return true;
}

// It has a queue of its own, since the device's may be recording, and must not be hurt by a fault.
bool run_trial(Id device, Memory& memory) {
  const QuietReports quiet;
  shader::PipelineSource source = {"trial of matmul2d", trial_source, sizeof trial_source - 1, 0, {}};
  source.constants[HEDDLE_GROUP_THREADS] = rows;
  source.constants[HEDDLE_GROUP_BYTES] = sizeof(Image);
  const auto pipeline = Compiler(device).compile(source);
  const auto buffer = memory.allocate(sizeof(Image));
  require(buffer != nullptr, cudaErrorMemoryAllocation);

  Image& image = *reinterpret_cast<Image*>(buffer->host);
  memset(&image, 0xff, sizeof image);
  for (unsigned line = 0; line < rows + columns; line++)
    for (unsigned step = 0; step < depth; step++) image.factors[line][step] = as_half(factor(line, step));

  Queue queue(device, memory);
  const auto commands = queue.begin();
  HeddleShaderLaunch launch = {};
  launch.state = buffer->address;
  commands->dispatch(*pipeline, launch, 1);
  commands->submit();
  commands->wait(UINT64_MAX);
  return has_right_sums(image);
}

}  // namespace

bool tiles_work(Id device, Memory& memory) {
  const Pool pool;
  const char* trouble = "gives wrong sums";
  try {
    if (run_trial(device, memory)) return true;
  } catch (const Failure& failure) {
    trouble = failure.code == cudaErrorInvalidKernelImage ? "does not compile" : "does not run";
  }
  report("Metal's matmul2d %s here, so matrix products take slower kernels; please report it", trouble);
  return false;
}

}  // namespace heddle::metal
