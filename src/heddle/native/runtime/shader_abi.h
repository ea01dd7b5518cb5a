// What kernels that were lowered to shaders and the runtime agree on, for Vulkan and Metal alike.
// backend/shader/abi.py mirrors it, and a test holds the two together. docs/shaders.md gives the reasons.
#pragma once

#include <stdint.h>

// A kernel's code is a list of pieces, each for the devices that have some features and lack others. The
// runtime joins those that apply.
enum HeddleShaderFeature : uint32_t {
  HEDDLE_WARPS = 1,  // the pipeline has full subgroups of 32, with shuffles and ballots, that reconverge
  HEDDLE_FLOAT64 = 2,
  HEDDLE_FUSED_32 = 4,  // a multiply-add rounds once
  HEDDLE_FUSED_64 = 8,
  HEDDLE_DIVISION_32 = 16,  // quotients and square roots are correctly rounded
  HEDDLE_DIVISION_64 = 32,
  HEDDLE_ATOMIC_64 = 64,       // on integers, in buffers and in workgroup memory
  HEDDLE_FLOAT_ATOMICS = 128,  // addition of floats, in both
  HEDDLE_CLOCK = 256,
  HEDDLE_DENORMAL_CONTROL = 512,        // a shader may ask to keep denormal floats
  HEDDLE_MAXIMAL_RECONVERGENCE = 1024,  // a shader may ask for that
  HEDDLE_SPILLED = 2048,                // of a launch: its shared memory lies in HeddleShaderLaunch::scratch
  HEDDLE_MATRICES = 4096,         // a unit that adds products of halves to floats, 16 x 16 x 16 for each warp
  HEDDLE_NARROW_MATRICES = 8192,  // but that unit is 8 x 8 x 8, and subgroups are 8 wide
  HEDDLE_SHORT_CUTS = 16384,  // flaws: it mistreats some values that all lanes share, and misrounds doubles
  HEDDLE_SIMD_MATRICES = 32768,  // a subgroup multiplies 8 x 8 floats in its registers, in Apple's lane map
};

// Specialisation constants in Vulkan and function constants in Metal, each of 32 bits. A workgroup has one
// dimension.
enum HeddleShaderConstant : uint32_t {
  HEDDLE_GROUP_THREADS,  // the block's; with HEDDLE_WARPS, only the last subgroup may be short
  HEDDLE_BLOCK_X,
  HEDDLE_BLOCK_Y,
  HEDDLE_BLOCK_Z,
  HEDDLE_DYNAMIC_BYTES,
  // round_up(dynamic_offset + DYNAMIC_BYTES, 16), and if exchange_bytes is not 0, also
  // HEDDLE_TALLY_BYTES + round_up(exchange_bytes * GROUP_THREADS, 16)
  HEDDLE_BLOCK_BYTES,
  HEDDLE_GROUP_BYTES,  // of workgroup memory: BLOCK_BYTES, but 16 if that is 0 or the launch is spilled
  HEDDLE_CONSTANT_COUNT,
};
enum { HEDDLE_TALLY_BYTES = 16 };

enum HeddleShaderKernelFlags : uint32_t {
  HEDDLE_PARAMETERS_IN_MEMORY = 1,  // it reads HeddleShaderLaunch::memory
  HEDDLE_REPORTS = 2,               // it may write a message or a fault
};

// A program's pointers are addresses of the host, whether or not the host can read them. Address space is
// cut into windows of 4 GiB, each with at most one of the device's buffers, and a kernel adds the window's
// distance to get the device's own address. It looks that up for a pointer as it first sees it, before any
// indexing, so a buffer keeps HEDDLE_WINDOW_MARGIN from the ends of its windows. The lowest windows stand for
// shared and local memory.
enum : uint64_t { HEDDLE_WINDOWS = 1 << 16, HEDDLE_WINDOW_BITS = 32, HEDDLE_WINDOW_MARGIN = 1 << 30 };
enum { HEDDLE_SHARED_WINDOW = 1, HEDDLE_LOCAL_WINDOW = 2 };
enum { HEDDLE_LOCKS = 1024 };

// One for each device, in its own memory.
struct HeddleShaderState {
  uint64_t distances[HEDDLE_WINDOWS];
  uint64_t report;               // the device's address of the HeddleShaderReport
  uint32_t locks[HEDDLE_LOCKS];  // zeros; for atomics of 64 bits where there are none
};

enum HeddleShaderFault : uint32_t { HEDDLE_NO_FAULT, HEDDLE_FAULT_TRAP, HEDDLE_FAULT_ASSERT };
enum HeddleShaderMessageKind : uint32_t { HEDDLE_MESSAGE_PRINT = 1, HEDDLE_MESSAGE_ASSERT };

// In memory that the host can read. Messages follow it, end to end. A thread adds its message's size to
// `used` if that is below `capacity`, and writes the message if it fits, or else only a `bytes` of 0.
struct HeddleShaderReport {
  HeddleShaderFault fault;
  uint32_t used;
  uint32_t capacity;  // a multiple of 8
  uint32_t padding;
};

struct HeddleShaderMessage {
  uint32_t bytes;  // a multiple of 8, this header included
  HeddleShaderMessageKind kind;
};

// Strings are program's pointers, to device memory. The packed arguments follow, if there are any.
struct HeddlePrintMessage {
  HeddleShaderMessage header;
  uint64_t format;
};

struct HeddleAssertMessage {
  HeddleShaderMessage header;
  uint64_t expression, file, function;
  uint32_t line, block[3], thread[3], padding;
};

// Push constants in Vulkan, and buffer 0 in Metal. A grid may take several dispatches.
struct HeddleShaderLaunch {
  uint64_t state;      // the device's address of the HeddleShaderState
  uint64_t variables;  // a program's pointer to the module's first segment
  uint64_t memory;     // a program's pointer to a copy of all parameters, aligned to 256
  // The device's address of BLOCK_BYTES for each workgroup of a spilled dispatch, which has only a width.
  uint64_t scratch;
  uint32_t grid_x;
  uint16_t grid_y, grid_z;
  uint32_t first_x;  // the block that is this dispatch's workgroup 0
  uint16_t first_y, first_z;
  unsigned char parameters[80];  // the first ones
};
