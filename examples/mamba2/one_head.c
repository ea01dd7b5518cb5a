/* Haskell cannot pass a struct by value, so this fills in the launch, for one sequence with one head. */
#include "mamba2.h"

int step_one_head(int head, int size, const uint8_t* x, float dt, float a, const uint8_t* b, const uint8_t* c,
                  float* state, float* y) {
  const heddle_launch launch = {{1, 1, 1}, {32, 1, 1}, 0};
  const float d = 0;
  return mamba2_step_fp8(launch, 1, 1, 1, head, size, x, head, &dt, 1, &a, 1, b, size, c, size, &d, 1, 1, 1,
                         1, state, (size_t)head * size, y, head);
}
