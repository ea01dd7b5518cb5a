// The device and its memory.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "framework.h"

namespace twin {
namespace {

constexpr NSUInteger working_set_bytes = 4ul << 30, longest_buffer = 3ul << 30;

NSUInteger allocated_bytes = 0;

// The GPU's addresses are none of the host's, are never used twice, and have gaps between them.
uint64_t next_address = 0x15ull << 48;

struct ResidencySetDescriptor : Object {
  ResidencySetDescriptor() : Object(class_named("MTLResidencySetDescriptor")) {}
};

void check_options(NSUInteger options) {
  expect((options & 0xff) == 0, "the double has only buffers that are shared and cached");
  expect(options >> 8 <= 2, "a buffer's options have an unknown bit");
}

struct DeviceWithMemory : Device {
  Object* name() { return autorelease(new String("Model of an Apple GPU")); }
  uint64_t registryID() { return 0x1000004d2; }
  NSUInteger maxThreadgroupMemoryLength() { return most_threadgroup_bytes; }
  NSUInteger maxBufferLength() { return longest_buffer; }
  uint64_t recommendedMaxWorkingSetSize() { return working_set_bytes; }
  NSUInteger currentAllocatedSize() { return allocated_bytes; }

  // An M1 is of the families Apple1 to Apple7, Mac2, Metal3 and, since macOS 26, Metal4.
  bool supportsFamily(NSInteger family) {
    if (family == 2002 || family == 5001) return true;
    return !plays("intel") && ((family > 1000 && family <= 1007) || (family == 5002 && !plays("macos15")));
  }

  Object* newResidencySet(ResidencySetDescriptor* descriptor, Object**) {
    expect(descriptor, "a residency set has no descriptor");
    return new ResidencySet;
  }

  Object* newBuffer(NSUInteger length, NSUInteger options) {
    check_options(options);
    expect(length, "a buffer has no length");
    if (length > longest_buffer) return nullptr;
    void* memory =
        mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? nullptr : new Buffer(static_cast<char*>(memory), length, true);
  }

  Object* newBufferNoCopy(void* memory, NSUInteger length, NSUInteger options, Object* deallocator) {
    check_options(options);
    expect(!deallocator, "the double cannot call a block");
    expect(length && (uintptr_t(memory) | length) % getpagesize() == 0,
           "borrowed memory is not made of whole pages");
    return length > longest_buffer ? nullptr : new Buffer(static_cast<char*>(memory), length, false);
  }
};

}  // namespace

Buffer::Buffer(char* host, NSUInteger length, bool owns_memory)
    : Object(class_named("MTLBuffer")),
      host(host),
      length(length),
      owns_memory(owns_memory),
      address(next_address) {
  next_address += (length + (2 << 20)) >> 20 << 20;
  allocated_bytes += length;
}

void Buffer::dealloc() {
  allocated_bytes -= length;
  if (owns_memory) munmap(host, length);
}

EXPORT Object* MTLCreateSystemDefaultDevice() {
  const std::lock_guard lock(world());
  return plays("headless") ? nullptr : new DeviceWithMemory;
}

void define_device() {
  using D = DeviceWithMemory;
  class_named("MTLDevice")
      ->method<&D::name>("name")
      .method<&D::registryID>("registryID")
      .method<&D::supportsFamily>("supportsFamily:")
      .method<&D::maxThreadgroupMemoryLength>("maxThreadgroupMemoryLength")
      .method<&D::maxBufferLength>("maxBufferLength")
      .method<&D::recommendedMaxWorkingSetSize>("recommendedMaxWorkingSetSize")
      .method<&D::currentAllocatedSize>("currentAllocatedSize")
      .method<&D::newBuffer>("newBufferWithLength:options:")
      .method<&D::newBufferNoCopy>("newBufferWithBytesNoCopy:length:options:deallocator:");
  class_named("MTLBuffer")->method<&Buffer::contents>("contents").method<&Buffer::gpuAddress>("gpuAddress");
  if (plays("macos14")) return;
  class_named("MTLDevice")->method<&D::newResidencySet>("newResidencySetWithDescriptor:error:");
  class_named("MTLResidencySetDescriptor")->instantiable<ResidencySetDescriptor>();
  class_named("MTLResidencySet")
      ->method<&ResidencySet::addAllocation>("addAllocation:")
      .method<&ResidencySet::removeAllocation>("removeAllocation:")
      .method<&ResidencySet::commit>("commit")
      .method<&ResidencySet::requestResidency>("requestResidency");
}

}  // namespace twin
