// The objects of the Metal double that more than one file knows. Constants are written out where they are
// used, apart from the driver's, so that a wrong one there is caught.
#pragma once

#include <set>

#include "gpu.h"
#include "objc.h"

namespace twin {

constexpr NSUInteger most_threads = 1024, most_threadgroup_bytes = 32 << 10;

struct Buffer : Object {
  Buffer(char* host, NSUInteger length, bool owns_memory);
  void dealloc() override;
  void* contents() { return host; }
  uint64_t gpuAddress() { return address; }

  char* const host;
  const NSUInteger length;
  const bool owns_memory;
  uint64_t address;
};

struct ResidencySet : Object {
  ResidencySet() : Object(class_named("MTLResidencySet")) {}
  void dealloc() override { staged.clear(), resident.clear(); }
  void addAllocation(Buffer* buffer) { staged[buffer->address] = buffer; }
  void removeAllocation(Buffer* buffer) { staged.erase(buffer->address); }
  void commit() { resident = staged; }
  void requestResidency() {}

  std::map<uint64_t, Ref<Buffer>> staged, resident;
};

struct PipelineState : Object {
  PipelineState() : Object(class_named("MTLComputePipelineState")) {}
  NSUInteger maxTotalThreadsPerThreadgroup() { return threads; }
  NSUInteger threadExecutionWidth() { return 32; }

  void (*entry)();
  NSUInteger threads;
  bool has_whole_simdgroups;
};

// Its methods are with the objects that they make.
struct Device : Object {
  Device() : Object(class_named("MTLDevice")) {}
};

}  // namespace twin
