// The module "random".
#include "draws.h"

namespace heddle::random {

#define KERNEL(name, draw)                                                            \
  extern "C" __global__ void __launch_bounds__(block_threads) name(Drawing drawing) { \
    draw(drawing, uint64_t(blockIdx.x) * block_threads + threadIdx.x);                \
  }
HEDDLE_RANDOM_KERNELS(KERNEL)

}  // namespace heddle::random
