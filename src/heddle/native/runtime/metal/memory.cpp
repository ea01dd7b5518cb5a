#include "metal/memory.h"

#include <unistd.h>

#include "metal/messages.h"
#include "support/arithmetic.h"

namespace heddle::metal {
namespace {

// A fence orders all passes, so Metal need not track which of them use a buffer.
constexpr uint64_t buffer_options = MTLResourceStorageModeShared | MTLResourceHazardTrackingModeUntracked;

}  // namespace

Buffer::Buffer(Memory& memory, Owned buffer) : handle(std::move(buffer)), memory_(memory) {
  address = MTLBuffer::gpuAddress(handle);
  host = static_cast<char*>(MTLBuffer::contents(handle));
  memory_.stage_and_commit(MTLResidencySet::addAllocation, handle);
}

Buffer::~Buffer() { memory_.stage_and_commit(MTLResidencySet::removeAllocation, handle); }

Memory::Memory(Id device) : device_(device) {
  const Pool pool;
  Id error = nullptr;
  residency_set_ =
      Owned(MTLDevice::newResidencySet(device, Owned::instance_of("MTLResidencySetDescriptor"), &error));
  if (!residency_set_) {
    fail(cudaErrorInitializationError, "Metal cannot keep memory resident (%s); set HEDDLE_DEVICE=cpu",
         description_of(error));
  }
  MTLResidencySet::requestResidency(residency_set_);
}

std::unique_ptr<Buffer> Memory::allocate(uint64_t bytes) {
  const Pool pool;
  if (!has_room_for(bytes)) return nullptr;
  // Metal may pack smaller buffers into one page, at an alignment that it does not promise.
  return adopt(
      Owned(MTLDevice::newBuffer(device_, round_up(greater(bytes, 1), getpagesize()), buffer_options)));
}

std::unique_ptr<Buffer> Memory::import(char* host, uint64_t bytes) {
  const Pool pool;
  if (!has_room_for(bytes)) return nullptr;
  return adopt(Owned(MTLDevice::newBufferNoCopy(device_, host, bytes, buffer_options, nullptr)));
}

// Metal grants more than it can keep resident, and then fails the work that comes later.
bool Memory::has_room_for(uint64_t bytes) const {
  return bytes <= MTLDevice::maxBufferLength(device_) &&
         MTLDevice::currentAllocatedSize(device_) + bytes <= MTLDevice::recommendedMaxWorkingSetSize(device_);
}

std::unique_ptr<Buffer> Memory::adopt(Owned handle) {
  return handle ? std::make_unique<Buffer>(*this, std::move(handle)) : nullptr;
}

void Memory::stage_and_commit(const Message<void(Id)>& change, Id buffer) {
  const Pool pool;
  const Lock lock(mutex_);
  change(residency_set_, buffer);
  MTLResidencySet::commit(residency_set_);
}

}  // namespace heddle::metal
