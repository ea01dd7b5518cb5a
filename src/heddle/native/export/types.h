#ifndef HEDDLE_EXPORTED_TYPES_1
#define HEDDLE_EXPORTED_TYPES_1

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* After a launch error nothing has run. After a kernel error the outputs are partly written. */
typedef enum { HEDDLE_OK, HEDDLE_LAUNCH_ERROR, HEDDLE_KERNEL_ERROR, HEDDLE_DEVICE_ERROR } heddle_status;

typedef struct {
  uint32_t grid[3], block[3], shared_bytes;
} heddle_launch;

/* A thread for each element. */
static inline heddle_launch heddle_for_elements(size_t count) {
  const size_t blocks = count / 256 + (count % 256 != 0);
  const heddle_launch launch = {{blocks > UINT32_MAX ? UINT32_MAX : (uint32_t)blocks, 1, 1}, {256, 1, 1}, 0};
  return launch;
}

#endif
