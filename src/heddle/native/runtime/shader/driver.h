// What a graphics API must offer to be a CUDA device. shader/ does the rest, for Vulkan and Metal alike.
//
// A driver has one queue, and runs every command after the one before has ended and its writes are visible.
// It reports errors by fail(), with a line that says what to do, except where a null result is allowed.
#pragma once

#include <memory>
#include <vector>

#include "device.h"
#include "shader_abi.h"

namespace heddle::shader {

struct Properties {
  const char* target;  // "vulkan" or "metal", as in HEDDLE_TARGETS
  char name[256];
  char driver[256];  // its name and version, for HEDDLE_SHADER_DIAG
  unsigned char uuid[16];
  uint32_t features;  // of HeddleShaderFeature. make_device() takes out those that are withheld.
  bool is_integrated;
  bool has_watchdog;         // The system ends a command buffer that runs for some seconds.
  uint32_t multiprocessors;  // an estimate will do
  uint32_t group_threads;    // the most in a workgroup
  uint32_t group_bytes;      // the most workgroup memory
  uint32_t groups[3];        // the most workgroups in one dispatch
  uint64_t memory_bytes;
  uint64_t largest_buffer;
  uint64_t import_alignment;  // of both ends of imported memory; 0 if there is no importing
};

// Any command may use any buffer, and a kernel may reach it, from its making until it is destroyed. That
// happens only after the commands that use it have ended.
class Buffer {
 public:
  virtual ~Buffer() = default;

  uint64_t address = 0;  // the device's own; a multiple of 256
  char* host = nullptr;  // where the host sees it, coherently. May be null for Placement::device.
};

enum class Placement { device, host };

struct PipelineSource {
  const char* kernel;  // its mangled name, for messages
  const unsigned char*
      code;  // the joined pieces; aligned to 4, and followed by a zero that `bytes` leaves out
  size_t bytes;
  uint32_t features;  // that chose them
  uint32_t constants[HEDDLE_CONSTANT_COUNT];
};

class Pipeline {
 public:
  virtual ~Pipeline() = default;
};

// Bytes to copy, by their offsets in two buffers. There is no alignment, and `bytes` is not 0.
struct Span {
  uint64_t from, to, bytes;
};

// A command buffer, used once. One is recorded at a time, by one thread at a time, and it is submitted before
// the next is begun. It is destroyed, by any thread, after wait() has returned true or failed.
class Commands {
 public:
  static constexpr unsigned most_timestamps = 64;

  virtual ~Commands() = default;
  virtual void dispatch(Pipeline&, const HeddleShaderLaunch&, dim3 groups) = 0;
  // The buffers may be the same. No span's destination overlaps another's, or any source.
  virtual void copy(Buffer& to, Buffer& from, const Span* spans, size_t count) = 0;
  virtual void fill(Buffer&, uint64_t offset, uint64_t bytes, uint8_t value) = 0;  // both are multiples of 4
  // Notes the time at which all earlier commands have ended. Slots are used in order, from 0.
  virtual void timestamp(unsigned slot) = 0;

  // Does not wait. The commands see what the host has written so far.
  virtual void submit() = 0;
  // Whether they have ended, so that the host sees their writes. A timeout of 0 only asks. Several threads
  // may wait at once, while another records. It fails, silently, if the device is lost or the work has
  // faulted: with cudaErrorIllegalAddress, cudaErrorLaunchTimeout, cudaErrorMemoryAllocation or else
  // cudaErrorLaunchFailure. So may submit().
  virtual bool wait(uint64_t timeout_ns) = 0;
  virtual uint64_t nanoseconds_at(unsigned slot) = 0;  // once they have ended; from any origin
};

// Every method may be called from any thread, and from several at once.
class Driver {
 public:
  virtual ~Driver() = default;

  // Comes before all that follows. Until then, only `properties` is used. Fails if the device cannot be had.
  virtual void open() = 0;
  // Comes when all that the driver made has been destroyed, after a loss. open() may follow.
  virtual void close() = 0;

  // Both give null, silently, if they cannot. Contents start undefined, and as they were, respectively.
  virtual std::unique_ptr<Buffer> allocate(uint64_t bytes, Placement) = 0;
  virtual std::unique_ptr<Buffer> import(char* host, uint64_t bytes) = 0;
  // `features` is a subset of the device's.
  virtual std::unique_ptr<Pipeline> compile(const PipelineSource&) = 0;
  virtual std::unique_ptr<Commands> begin() = 0;
  // Asked whenever a plan might use HEDDLE_MATRICES, for a driver that must try them first.
  virtual bool trusts_matrices() { return true; }

  Properties properties = {};
};

// The CUDA device on a driver. Neither is ever destroyed.
Device* make_device(Driver&);

// For a driver that keeps compiled code: files in Heddle's cache folder, under the name of the target. One
// that is missing or damaged reads as empty, and a failure to write is ignored.
std::vector<unsigned char> read_cached(const char* target, uint64_t key);
void write_cached(const char* target, uint64_t key, const void* data, size_t bytes);
uint64_t hash(const void* data, size_t bytes, uint64_t seed = 0);

}  // namespace heddle::shader
